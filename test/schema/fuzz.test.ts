import fc from 'fast-check';
import { ResponsesError } from 'responses-client';
import { describe, expect } from 'vitest';
import { tryParseJson } from '../../src/core/json.ts';
import { hasLongNumber } from '../../src/core/long-numbers.ts';
import { createPartialReader } from '../../src/schema/partial/partial-reader.ts';
import { prepareSchema } from '../../src/schema/prepare.ts';
import { fuzz } from '../support/fuzz.ts';
import { partialsOf, split } from './pieces.ts';
import { strictViolations } from './strict-rules.ts';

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
      fc.constantFrom('true', 'false', 'null', '-0', '1E+2', '1e99', '0.10', '[ ]', '{ }'),
      fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value.toExponential()),
      stringText,
      fc.array(tie('value'), { maxLength: 5 }).map((items) => `[${items.join(',')}]`),
      fc
        .array(fc.tuple(spaced(stringText), tie('value')), { maxLength: 5 })
        .map((entries) => `{${entries.map((entry) => entry.join(':')).join(',')}}`),
    ),
  ),
})).value;
const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 });

describe('partial JSON', () => {
  fuzz(
    'for any text and any split, the last partial equals JSON.parse',
    fc.property(jsonText, sizes, (text, cuts) => {
      expect(partialsOf(split(text, cuts)).at(-1)).toEqual(JSON.parse(text));
    }),
    1000,
  );

  const insertion = fc.constantFrom(
    '',
    ...'"\\{}[],:-e0\n',
    '\\u12',
    'tru',
    '['.repeat(300),
    '{"__proto__":'.repeat(300),
  );
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(2), insertion), { maxLength: 3 });
  const damaged = (text, [place, cut, added]) =>
    text.slice(0, place % text.length) + added + text.slice((place % text.length) + cut);

  fuzz(
    'damaged text reads the same however it is split, and a value never changes once returned',
    fc.property(jsonText, damage, sizes, (sound, edits, cuts) => {
      const text = edits.reduce(damaged, sound);
      const reader = createPartialReader();
      let seen;
      try {
        seen = split(text, cuts).map((delta) => [reader.push(delta) ?? reader.value, JSON.stringify(reader.value)]);
      } catch (error) {
        return void expect(error.kind).toBe('limit');
      }
      reader.end();
      for (const [value, then] of seen) expect(JSON.stringify(value)).toBe(then);
      expect(reader.value).toEqual(partialsOf([text]).at(-1));
      if (tryParseJson(text) !== undefined && !hasLongNumber(text)) expect(reader.value).toEqual(JSON.parse(text));
    }),
  );
});

describe('schema conversion', () => {
  const TYPES = ['string', 'number', 'integer', 'boolean', 'null', 'object', 'array'];
  const key = fc.constantFrom('a', 'b', 'value', '__proto__', 'constructor', 'type', '$ref', 'a/b', '%ff', '');
  const scalar = fc.constantFrom(null, true, false, 0, -1, 1.5, 2 ** 53, '', 'a', '(', '\ud800');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      scalar,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value')),
    ),
  }));
  const $ref = fc.constantFrom(
    ...['#', '#/$defs/a', '#/$defs/b', '#/$defs/__proto__', '#/$defs/%ff', '#/$defs/a~1b', '#/$defs'],
    ...['#/properties/a', '#/anyOf/0', '#/anyOf/4294967296', '#/type', '#anchor', 'other.json'],
  );
  const { schema } = fc.letrec((tie) => {
    const inner = tie('schema');
    const list = fc.array(inner, { maxLength: 3 });
    const named = fc.dictionary(key, inner, { maxKeys: 3 });
    const type = fc.constantFrom(...TYPES);
    const keywords = {
      ...{ type: fc.oneof(type, fc.subarray(TYPES)), enum: fc.array(scalar), const: scalar, required: fc.array(key) },
      ...{ $ref, $id: fc.constantFrom('a', 'http://[', '#a'), $anchor: fc.constant('anchor'), nullable: fc.boolean() },
      ...{ properties: named, patternProperties: named, additionalProperties: inner, propertyNames: inner },
      ...{ items: inner, prefixItems: list, contains: inner, anyOf: list, oneOf: list, allOf: list, not: inner },
      ...{ minimum: fc.integer(), exclusiveMinimum: fc.boolean(), maxItems: fc.nat(), maxLength: fc.nat(2) },
      ...{ pattern: fc.constantFrom('^a', '(?=a)', '\\-', '('), format: fc.constantFrom('date', 'uri', 'constructor') },
      ...{ description: fc.string(), default: value },
    };
    const keyword = fc.oneof(
      ...Object.entries(keywords).map(([name, sound]) =>
        fc.tuple(fc.constant(name), fc.oneof({ arbitrary: sound, weight: 4 }, { arbitrary: value, weight: 1 })),
      ),
    );
    const base = fc.oneof(
      fc.record({ type: fc.constant('object'), properties: named, required: fc.array(key, { maxLength: 1 }) }),
      fc.record({ type: fc.constant('array'), items: inner }),
      fc.record({ anyOf: list }),
      fc.record({ $ref }),
      fc.record({ type }),
    );
    const mixed = fc.tuple(base, fc.array(keyword, { maxLength: 2 }));
    return {
      schema: fc.oneof(
        { maxDepth: 3, depthIdentifier: 'schema' },
        fc.record({ type: fc.constantFrom(...TYPES.slice(0, 5)) }),
        { arbitrary: mixed.map(([sound, extras]) => ({ ...sound, ...Object.fromEntries(extras) })), weight: 2 },
      ),
    };
  });
  const nested = (inner, levels) => Array.from({ length: levels }).reduce((items) => ({ type: 'array', items }), inner);
  const document = fc
    .tuple(schema, fc.record({ a: schema, b: schema }), fc.constantFrom(...Array(20).fill(0), 280, 10_000))
    .map(([root, $defs, levels]) => ({ ...nested(root, levels), $defs }));

  fuzz(
    'any document is refused as a usage error, or converts and judges any answer',
    fc.asyncProperty(document, fc.boolean(), fc.array(value, { maxLength: 4 }), async (given, strict, answers) => {
      let prepared;
      try {
        prepared = prepareSchema(given, { strict });
      } catch (error) {
        expect(error).toBeInstanceOf(ResponsesError);
        expect([error.kind, String(error.cause)]).toEqual(['usage', expect.not.stringMatching(/TypeError|RangeError/)]);
        return;
      }
      if (strict) expect(strictViolations(prepared.jsonSchema)).toEqual([]);
      for (const answer of answers) {
        partialsOf(JSON.stringify(answer), prepared.partialReader());
        // A cause would mean that the schema failed only after its answer had been paid for.
        expect((await prepared.decode(answer)).cause).toBeUndefined();
      }
    }),
  );
});
