import { readStream } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { loopback, sse } from '../support/loopback.ts';
import {
  added,
  collect,
  completed,
  created,
  delta,
  done,
  frames,
  message,
  numbered,
  textEvents,
} from '../support/wire.ts';

const call = (text) => ({ type: 'function_call', id: 'fc_1', call_id: 'c1', name: 'weather', arguments: text });
const argumentsDelta = (text) => ({ type: 'response.function_call_arguments.delta', output_index: 0, delta: text });
const city = z.object({ city: z.string() });

/** Sends every event but the one at `index`, and that one only after the client has given up waiting for it. */
const holdingBack = (events, index) => async (response) => {
  response.writeHead(200).write(frames(events.slice(0, -1).toSpliced(index, 1)));
  await new Promise((resolve) => setTimeout(resolve, 200));
  response.end(frames([events[index], events.at(-1)]));
};

async function lastArguments(reply) {
  const { client } = await loopback(reply, sse(textEvents(['Done.'])));
  const tools = [defineTool({ name: 'weather', parameters: city, execute: () => 'Sunny' })];
  const events = await collect(new Thread(client(), { model: 'm', tools }).send('Hi'));
  return events.findLast(({ type }) => type === 'tool.arguments').partial;
}

describe('a delta that arrives after the whole value is not shown again', () => {
  test('in text()', async () => {
    const { client } = await loopback(holdingBack(textEvents(['Pay ', '100', ' now']), 5));
    expect((await collect(client().stream({ input: 'Hi' }).text())).join('')).toBe('Pay 100 now');
  });

  test('in partials()', async () => {
    const { client } = await loopback(holdingBack(textEvents(['{"city":"Pa', 'ris"}']), 4));
    const partials = await collect(client().parseStream({ input: 'Hi', schema: city }).partials());
    expect(partials).toEqual([{ city: 'Pa' }, { city: 'Paris' }]);
  });

  test("in a tool's arguments", async () => {
    const whole = call('{"city":"Paris"}');
    const deltas = ['{"city":"Pa', 'ris"}'].map(argumentsDelta);
    const events = numbered([created(), added(call(''), 0), ...deltas, done(whole, 0), completed([whole])]);
    expect(await lastArguments(holdingBack(events, 3))).toEqual({ city: 'Paris' });
  });
});

test("a tool's arguments start afresh when the finished ones are spelt differently", async () => {
  const whole = call('{ "city": "Paris" }');
  const events = [created(), added(call(''), 0), argumentsDelta('{"city":"Par'), done(whole, 0), completed([whole])];
  expect(await lastArguments(sse(events))).toEqual({ city: 'Paris' });
});

test("text() and partials() follow a delta under another server's name for it", async () => {
  const renamed = textEvents(['{"city":"Pa', 'ris"}']).map((event) =>
    'delta' in event ? { ...event, type: 'response.content_part.delta' } : event,
  );
  expect(await collect(readStream(frames(renamed)).text())).toEqual(['{"city":"Pa', 'ris"}']);
  const { client } = await loopback(sse(renamed));
  expect(await collect(client().parseStream({ input: 'Hi', schema: city }).partials())).toHaveLength(2);
});

test('text() shows nothing twice when the terminal event lists the messages in another order', async () => {
  const [short, long] = [message('Yes', 'msg_1'), message('Yes, at noon', 'msg_2')];
  const written = [short, long].flatMap((item) => [delta(item.content[0].text, { item_id: item.id }), done(item)]);
  const stream = readStream(frames([created(), ...written, completed([long, short])]));
  expect(await collect(stream.text())).toEqual(['Yes', 'Yes, at noon']);
});
