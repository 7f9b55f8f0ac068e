import fc from 'fast-check';
import { expect, test } from 'vitest';
import { patchBetween, patched } from '../../src/transcript/patch.ts';

const overTheWire = (before, after) => JSON.parse(JSON.stringify(patchBetween(before, after, { characters: 0 })));
const json = fc.json({ maxDepth: 3 }).map((text) => JSON.parse(JSON.stringify(JSON.parse(text))));

test('a patch turns any value into any other, and leaves the first as it was', () => {
  fc.assert(
    fc.property(json, json, (before, after) => {
      const copy = structuredClone(before);
      expect(patched(before, overTheWire(before, after))).toEqual(after);
      expect(before).toEqual(copy);
    }),
  );
});

test('a patch holds only what has grown, and its result shares the rest', () => {
  const first = { name: 'a' };
  const [before, after] = [{ rows: [first, { name: 'b' }] }, { rows: [first, { name: 'bc' }, 1] }];
  expect(overTheWire(before, after)).toEqual({ rows: { 1: { name: 'c' }, 2: [1] } });
  expect(patched(before, overTheWire(before, after)).rows[0]).toBe(first);
});

test('a member called __proto__ stays a member', () => {
  const after = JSON.parse('{"__proto__":{"admin":true},"constructor":"x"}');
  const result = patched({}, overTheWire({}, after));
  expect([JSON.stringify(result), result.admin]).toEqual([JSON.stringify(after), undefined]);
});
