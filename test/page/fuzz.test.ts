import fc from 'fast-check';
import { ResponsesError, readTurn } from 'responses-client/page';
import { expect } from 'vitest';
import { fuzz } from '../support/fuzz.ts';

const key = fc.constantFrom('a', 'b', '__proto__');
const junk = fc.jsonValue({ maxDepth: 2 });
const or = (value) => fc.oneof({ weight: 6, arbitrary: value }, { weight: 1, arbitrary: junk });
const frame = (type, fields) => fc.record({ type: fc.constant(type), ...fields });
const entry = frame('message', { key: or(key), role: fc.constant('assistant'), text: or(fc.string()) });
const update = fc.oneof(
  frame('entry', { entry: or(entry) }),
  fc.tuple(or(fc.nat(2)), or(fc.string())),
  frame('order', { keys: or(fc.array(key)) }),
  frame('tool.progress', { key: or(key), data: junk }),
  frame('partial', { patch: junk }),
  frame('error', { error: or(fc.constant({ kind: 'failed', message: 'No.' })) }),
  junk,
);
const end = frame('end', { status: fc.constant('completed'), text: fc.constant(''), pending: or(fc.array(key)) });
const loops = fc.constantFrom(Symbol.asyncIterator, 'text', 'partials');

fuzz(
  'whatever frames come, the reader ends in a result or a ResponsesError, and in a result only after an end frame',
  fc.asyncProperty(fc.array(update), fc.option(end), loops, async (updates, ending, loop) => {
    const frames = [{ type: 'turn', version: 1 }, ...updates, ...(ending ? [ending] : [])];
    const body = frames.map((each) => `data: ${JSON.stringify(each)}\n\n`).join('');
    const turn = readTurn(new Response(body, { headers: { 'content-type': 'text/event-stream' } }));
    const read = async () => {
      for await (const _ of turn[loop]());
    };
    const [looped, final] = await Promise.allSettled([read(), turn.final()]);
    for (const { status, reason } of [looped, final])
      if (status === 'rejected') expect(reason).toBeInstanceOf(ResponsesError);
    if (!ending) expect(final.status).toBe('rejected');
    expect(Object.keys(Object.prototype)).toEqual([]);
  }),
);
