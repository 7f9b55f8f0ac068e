import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { createPartialReader } from '../../src/schema/partial-reader.ts';
import { prepareSchema } from '../../src/schema/prepare.ts';

function partialsOf(deltas, reader = createPartialReader()) {
  return [...[...deltas].map((delta) => reader.push(delta)), reader.end()].filter((value) => value !== undefined);
}

function split(text, sizes) {
  const pieces = [];
  for (let at = 0; at < text.length; at += pieces.at(-1).length) {
    pieces.push(text.slice(at, at + sizes[pieces.length % sizes.length]));
  }
  return pieces;
}

// Texts, not values: JSON.stringify never writes exponents in capitals, optional escapes, spaces or repeated keys.
const space = fc.constantFrom('', '', ' ', '\n\t', '\r\n');
const spaced = (text) => fc.tuple(space, text, space).map((parts) => parts.join(''));
const stringText = fc.oneof(
  fc.string({ unit: 'binary' }).map((value) => JSON.stringify(value)),
  fc
    .array(fc.constantFrom('a', '😀', '\\ud83d', '\\uDE00', '\\u00e9', '\\/', '\\\\', '\\"', '\\n', '\ud83d'))
    .map((parts) => `"${parts.join('')}"`),
  fc.constantFrom('"__proto__"', '"constructor"', '"a"', '"0"'),
);
const jsonText = fc.letrec((tie) => ({
  value: spaced(
    fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('true', 'false', 'null', '-0', '1E+2', '1e999', '0.10', '[ ]', '{ }'),
      fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
      stringText,
      fc.array(tie('value'), { maxLength: 5 }).map((items) => `[${items.join(',')}]`),
      fc
        .array(fc.tuple(spaced(stringText), tie('value')), { maxLength: 5 })
        .map((entries) => `{${entries.map((entry) => entry.join(':')).join(',')}}`),
    ),
  ),
})).value;
const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 });

describe('reading JSON in pieces', () => {
  test('for any text and any split, the last partial equals JSON.parse', () => {
    const property = fc.property(jsonText, sizes, (text, cuts) => {
      expect(partialsOf(split(text, cuts)).at(-1)).toEqual(JSON.parse(text));
    });
    fc.assert(property, { numRuns: 1000 });
  });

  test('a value never changes once it has been returned', () => {
    const property = fc.property(jsonText, sizes, (text, cuts) => {
      const reader = createPartialReader();
      const seen = split(text, cuts).map((delta) => {
        const value = reader.push(delta);
        return [value, JSON.stringify(value)];
      });
      for (const [value, then] of seen) expect(JSON.stringify(value)).toBe(then);
    });
    fc.assert(property, { numRuns: 300 });
  });

  test('strings grow, while numbers, literals and keys appear whole', () => {
    expect(partialsOf('{"ab":"xy","n":-12.5,"t":true}')).toEqual([
      {},
      { ab: '' },
      { ab: 'x' },
      { ab: 'xy' },
      { ab: 'xy', n: -12.5 },
      { ab: 'xy', n: -12.5, t: true },
    ]);
  });

  test('half an escape or half a surrogate pair is never shown', () => {
    expect(partialsOf('"\\u00e9\\ud83d\\ude00😀"'.split(''))).toEqual(['', 'é', 'é😀', 'é😀😀']);
  });

  test('a number that the text cuts off is never shown', () => {
    expect(partialsOf('[1,23').at(-1)).toEqual([1]);
  });

  test('__proto__ is an ordinary key', () => {
    const partials = partialsOf('{"__proto__":{"admin":true},"a":1}');
    for (const partial of partials) expect(Object.getPrototypeOf(partial)).toBe(Object.prototype);
    expect(Object.keys(partials.at(-1))).toEqual(['__proto__', 'a']);
  });

  test.each([
    ['Sure! {"a":1}', undefined],
    ['[1,]', [1]],
    ['[1,01,2]', [1]],
    ['{"a":1,}', { a: 1 }],
    ['{"a":"b\\x","c":1}', { a: 'b' }],
    ['["a\nb"]', ['a']],
    ['[1} ,2]', [1]],
    ['{"a":1} {"b":2}', { a: 1 }],
  ])('reading stops where %j stops being JSON', (text, last) => {
    expect(partialsOf(text).at(-1)).toEqual(last);
  });

  test('nesting past 256 levels is a limit error', () => {
    expect(partialsOf(['['.repeat(256)])).toHaveLength(1);
    expect(() => partialsOf(['['.repeat(257)])).toThrow(expect.objectContaining({ kind: 'limit' }));
  });

  test.each([
    ['list', (count) => Array.from({ length: count }, (_, id) => ({ id }))],
    ['object', (count) => Object.fromEntries(Array.from({ length: count }, (_, id) => [`key${id}`, id]))],
  ])('the members copied for a long %s stay in proportion to its text', (_, make) => {
    const text = JSON.stringify(make(10_000));
    const partials = partialsOf(split(text, [4]));
    const copied = partials.reduce((sum, partial) => sum + Object.keys(partial).length, 0);
    expect(copied).toBeLessThan(4 * text.length);
    expect(partials.at(-1)).toEqual(make(10_000));
  });

  test('a long string is shown at every delta', () => {
    const deltas = ['{"text":"', ...Array(5000).fill('abcd')];
    expect(partialsOf(deltas)).toHaveLength(deltas.length);
  });
});

describe('partials of a schema', () => {
  const read = (schema, text) => partialsOf(text, prepareSchema(schema).partialReader());

  test('the root is unwrapped and the nulls of optional keys are absent', () => {
    const schema = z.array(z.object({ a: z.string().optional(), b: z.string().nullable() }));
    expect(read(schema, '{"value":[{"a":null,"b":null}]}')).toEqual([[], [{}], [{ b: null }]]);
  });

  test('an enum value appears only when whole', () => {
    expect(read(z.object({ unit: z.enum(['celsius', 'kelvin']) }), '{"unit":"kelvin"}')).toEqual([
      {},
      { unit: 'kelvin' },
    ]);
  });

  test('a discriminator decides what a null means', () => {
    const schema = z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('optional'), note: z.string().optional() }),
      z.object({ kind: z.literal('nullable'), note: z.string().nullable() }),
    ]);
    expect(read(schema, '{"value":{"kind":"optional","note":null}}').at(-1)).toStrictEqual({ kind: 'optional' });
    expect(read(schema, '{"value":{"kind":"nullable","note":null}}').at(-1)).toEqual({ kind: 'nullable', note: null });
  });

  test('finished parts are the same objects from one partial to the next', () => {
    const partials = read(z.array(z.object({ a: z.string() })), '{"value":[{"a":"x"},{"a":"yz"}]}');
    expect(partials.at(-1)[0]).toBe(partials.at(-2)[0]);
  });
});
