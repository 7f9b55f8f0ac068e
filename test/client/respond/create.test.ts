import { expect, test } from 'vitest';
import { loopback } from '../../support/loopback.ts';
import { frames, message, responseOf, textEvents } from '../../support/wire.ts';

const BODIES = { events: frames(textEvents(['Hel', 'lo'])), JSON: JSON.stringify(responseOf([message('Hello')])) };

test.each([
  ['events', 'application/json'],
  ['JSON', 'text/event-stream'],
])('%s under the content type %s give the same answer to create() and stream()', async (format, type) => {
  const { client } = await loopback((response) => {
    response.writeHead(200, { 'content-type': type }).write('\n \n');
    // A stream of events is whole at its terminal event, so the server need not end it.
    setTimeout(() => response[format === 'JSON' ? 'end' : 'write'](BODIES[format]), 5);
  });
  expect((await client().create({ input: 'Hi' })).output_text).toBe('Hello');
  expect((await client().stream({ input: 'Hi' }).final()).output_text).toBe('Hello');
});
