import fc from 'fast-check';
import { readStream } from 'responses-client';
import { relay } from 'responses-client/relay';
import { expect, test } from 'vitest';
import { bodyOf, containersOf, damagedEvents, expectRefusal } from '../support/damage.ts';
import { fuzz } from '../support/fuzz.ts';
import { completed, delta, done, failure } from '../support/wire.ts';

fuzz(
  'a damaged stream is relayed without its unknown fields, and a failure stays a failure',
  fc.asyncProperty(damagedEvents, async (events) => {
    for (const container of containersOf(events)) container.instructions = 'SECRET';
    const errors = [];
    const wire = await relay(readStream(bodyOf(events)), { onError: (error) => errors.push(error) }).text();
    errors.forEach(expectRefusal);
    expect(wire).not.toContain('SECRET');
    const outcome = await readStream(wire).final().catch(expectRefusal);
    expect(outcome instanceof Error).toBe(errors.length > 0);
  }),
);

test('an item too deep to write out fails in the browser, after the text before it', async () => {
  const item = { type: 'tool_search_call', arguments: '(deep)' };
  const wire = await relay(readStream(bodyOf([delta('a'), done(item, 1), completed()]))).text();
  expect(await failure(readStream(wire).final())).toMatchObject({ kind: 'limit', partial: { output_text: 'a' } });
});
