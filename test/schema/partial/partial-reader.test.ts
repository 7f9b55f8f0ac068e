import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { prepareSchema } from '../../../src/schema/prepare.ts';
import { partialsOf, split } from '../pieces.ts';

describe('reading JSON in pieces', () => {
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
