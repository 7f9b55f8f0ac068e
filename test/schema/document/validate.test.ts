import Ajv from 'ajv/dist/2020';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { plainValidator } from '../../../src/schema/document/validate.ts';
import { formatIssues } from '../../../src/schema/json-value.ts';
import { fuzz } from '../../support/fuzz.ts';

const validate = (schema, value) => plainValidator(schema)(value);
const passes = (schema, value) => validate(schema, value).issues === undefined;
const object = (properties, rest) => ({ type: 'object', properties, ...rest });
const string = { type: 'string' };

const key = fc.constantFrom('a', 'b', 'ab');
const { value, schema } = fc.letrec((tie) => {
  const inner = tie('schema');
  const list = fc.array(inner, { minLength: 1, maxLength: 3 });
  const named = fc.dictionary(key, inner, { noNullPrototype: true });
  const keywords = {
    type: fc.constantFrom('string', 'integer', 'number', 'null', 'object', 'array'),
    ...{ const: tie('value'), required: fc.uniqueArray(key), minimum: fc.nat(2), pattern: fc.constant('^a') },
    ...{ properties: named, patternProperties: named, additionalProperties: inner, propertyNames: inner },
    ...{ dependentSchemas: named, maxProperties: fc.nat(2), uniqueItems: fc.boolean(), minContains: fc.nat(2) },
    ...{ items: inner, contains: inner, maxContains: fc.nat(2), anyOf: list, oneOf: list, allOf: list, not: inner },
    // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
    ...{ if: inner, then: inner, else: inner },
  };
  const keyword = fc.oneof(...Object.entries(keywords).map(([name, of]) => fc.tuple(fc.constant(name), of)));
  return {
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, true, 0, 1, 1.5, '', 'a', 'b', '1'),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { noNullPrototype: true }),
    ),
    schema: fc.oneof({ maxDepth: 3, depthIdentifier: 'schema' }, fc.constantFrom(true, false, string), {
      arbitrary: fc.array(keyword, { minLength: 1, maxLength: 3 }).map(Object.fromEntries),
      weight: 4,
    }),
  };
});
const ajv = new Ajv({ strict: false, allErrors: true });

fuzz(
  'it agrees with Ajv, and gives a reason for every rejection',
  fc.property(schema, fc.array(value, { minLength: 10 }), (inner, values) => {
    const document = { $ref: '#/$defs/it', $defs: { it: inner } };
    const theirs = ajv.compile(document);
    ajv.removeSchema(document);
    for (const each of values) expect((validate(document, each).issues?.length ?? 0) === 0).toBe(theirs(each));
  }),
  400,
);

test.each([
  [{ prefixItems: [string], items: false }, ['a'], ['a', 1]],
  [{ items: [string], additionalItems: { type: 'number' } }, ['a', 1], ['a', 'b']],
  [{ allOf: [{ prefixItems: [string] }], contains: { const: 1 }, unevaluatedItems: false }, ['a', 1], ['a', 1, 2]],
  [{ anyOf: [object({ a: string }), object({ b: string })], unevaluatedProperties: false }, { a: '' }, { a: '', b: 1 }],
  [
    { uniqueItems: true },
    [1, '1', [1], { 0: 1 }],
    [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ],
  ],
  [{ pattern: '^[\\w-.]+$' }, 'a-b.c', 'a b'],
  [{ pattern: '^{.*}$' }, '{a}', 'a'],
  [{ pattern: '^\\p{L}\\-.$' }, 'é-😀', '1-a'],
  [{ patternProperties: { '^x\\-': string } }, { 'x-a': '' }, { 'x-a': 1 }],
  [{ format: 'url' }, `http://${'a'.repeat(60)}:8080?q=1`, `${'a'.repeat(60)}.com`],
  [{ format: 'url' }, 'http://192.168.1.5/', 'http://a b/'],
])('%j takes %j and not %j', (schema, good, bad) => {
  expect([passes(schema, good), passes(schema, bad)]).toEqual([true, false]);
});

test.each(['\\Aa\\Z', '^[[:alpha:]]+$', '^a{,3}$', '^\\p{L}[\\w-.]$', '(?i)a'])(
  '%s is refused rather than misread',
  (pattern) => {
    for (const schema of [{ pattern }, { patternProperties: { [pattern]: string } }]) {
      expect(() => plainValidator(schema)).toThrow(/pattern that JavaScript cannot run/);
    }
  },
);

// These would not end if the work doubled with each level, or grew with the square of the length.
describe('large values', () => {
  const group = (op) =>
    object({ args: { type: 'array', items: { $ref: '#' } }, op: { const: op } }, { required: ['op'] });
  const nested = (leaf) => Array.from({ length: 120 }).reduce((inner) => ({ args: [inner], op: 'or' }), leaf);

  test.each(['anyOf', 'oneOf'])('a recursive %s is judged, and only the fault itself is reported', (keyword) => {
    const schema = { [keyword]: [group('and'), group('or'), { ...string, minLength: 1 }] };
    expect(passes(schema, nested('leaf'))).toBe(true);
    expect(validate(schema, nested('')).issues).toEqual([
      { path: Array(120).fill(['args', 0]).flat(), message: expect.stringMatching(/too short/) },
    ]);
  });

  test('a fault that is reached in many ways is reported once', () => {
    expect(validate({ allOf: [group('or'), group('or')] }, nested(1)).issues).toHaveLength(1);
  });

  test('a repeat is found at the end of a long list', () => {
    const items = Array.from({ length: 100_000 }, (_, id) => ({ id }));
    expect(validate({ uniqueItems: true }, [...items, { id: 99_999 }]).issues[0].message).toMatch(/99999 and 100000/);
  });
});

test('a value that is equally far from several options hears what each wants', () => {
  const { issues } = validate({ anyOf: [string, { type: 'null' }] }, 1);
  expect(formatIssues(issues)).toMatch(/none of the options.*"string".*"null"/);
});

describe('defaults', () => {
  const size = { type: 'integer', default: 3 };

  test.each([
    [{ type: 'array', items: object({ size }) }, [{}, { size: 1 }], [{ size: 3 }, { size: 1 }]],
    [object({ a: { $ref: '#/$defs/size' } }, { $defs: { size } }), {}, { a: 3 }],
    [object({ a: { type: ['string', 'null'], default: 'x' } }), { a: null }, { a: null }],
    [object({ a: object({ size }) }), {}, {}],
    [{ anyOf: [object({ is: { const: 'a' }, size }), object({ is: { const: 'b' } })] }, { is: 'b' }, { is: 'b' }],
    [object({ a: { ...string, default: null }, size }), {}, { size: 3 }],
    [object({ a: string, size }, { maxProperties: 1 }), { a: 'x' }, { a: 'x' }],
  ])('%j makes %j into %j', (schema, given, value) => {
    expect(validate(schema, given)).toStrictEqual({ value });
  });

  test('each value gets a copy of its own', () => {
    const validator = plainValidator(object({ tags: { type: 'array', default: [] } }));
    validator({}).value.tags.push('changed');
    expect(validator({}).value).toEqual({ tags: [] });
  });
});
