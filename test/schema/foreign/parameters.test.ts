import Ajv from 'ajv';
import fc from 'fast-check';
import { functionTool } from 'responses-client';
import { foreignParameters } from 'responses-client/agent';
import { expect, test } from 'vitest';
import { forEachSchema } from '../../../src/schema/document/walk.ts';
import { AWKWARD_SCHEMAS } from '../../support/awkward-schemas.ts';

const ajv = new Ajv({ strictTypes: false });
const string = { type: 'string' };
const object = (properties, more) => ({ type: 'object', properties, ...more });
const toolOf = (schema) => functionTool({ name: 't', ...foreignParameters(schema) });
const read = (schema, args) => toolOf(schema).parse({ name: 't', arguments: JSON.stringify(args) });

test.each([
  ['no arguments', true, object({})],
  ['an optional key', true, object({ a: string })],
  ['a required key that may be null', true, object({ a: { type: ['string', 'null'] } }, { required: ['a'] })],
  [
    'an open definition that nothing uses',
    true,
    object({ a: string }, { $defs: { b: { additionalProperties: true } } }),
  ],
  ['a pattern that JavaScript cannot run', true, object({ a: { type: 'string', pattern: '(?P<x>a)\\Z' } })],
  ['an optional key that may be null', false, object({ a: { anyOf: [string, { type: 'null' }] } })],
  ["the same in OpenAPI's words", false, object({ a: { type: 'string', nullable: true } })],
  ['other keys beside the listed ones', false, object({ a: object({ b: string }, { additionalProperties: true }) })],
  ['a map with empty properties', false, object({ a: object({}) })],
  [
    'keys that a condition brings in',
    false,
    object({ a: string }, { if: { required: ['a'] }, else: object({ b: string }) }),
  ],
  ['too large an enum', false, object({ a: { enum: Array.from({ length: 1001 }, (_, n) => n) } })],
])('with %s, strict is %s', (_, strict, schema) => {
  expect(toolOf(schema).strict).toBe(strict);
});

test.each([
  ['strict', {}],
  ['lax', { additionalProperties: true }],
])('a %s tool drops the nulls that mean "absent", fills in no default, and checks types', async (_, more) => {
  const schema = object(
    { a: { ...string, default: 'x' }, list: { type: 'array', items: object({ b: string }) } },
    more,
  );
  const before = structuredClone(schema);
  expect(await read(schema, { a: null, list: [{ b: null }] })).toEqual({ list: [{}] });
  expect(toolOf(schema).parameters.properties.a.description).toBe('(default: "x")');
  await expect(read(schema, { a: 1 })).rejects.toMatchObject({ issues: [{ path: ['a'] }] });
  await expect(read(schema, [])).rejects.toMatchObject({ code: 'invalid_arguments' });
  expect(schema).toEqual(before);
});

test('null and absence stay apart where they can differ', async () => {
  const schema = object({ a: { type: ['string', 'null'] }, b: { type: ['string', 'null'] } });
  expect(await read(schema, { a: null })).toEqual({ a: null });
});

test("a pattern and a format are the owner's to check", async () => {
  const args = { a: `${'a'.repeat(100)}!`, b: 'no dashes' };
  const schema = object({ a: { ...string, pattern: '^(a+)+$' }, b: { ...string, format: 'uuid' } });
  expect(await read(schema, args)).toEqual(args);
});

test.each(Object.entries(AWKWARD_SCHEMAS))(
  '%s is sent in plain keywords, and can be called',
  async (_, [schema, args]) => {
    const { parameters } = toolOf(schema);
    expect(parameters).toMatchObject({ type: 'object', properties: {} });
    expect(Object.keys(parameters).join()).not.toMatch(/Of|\$ref/);
    forEachSchema(parameters, (part) => {
      expect(Object.keys(part).join()).not.toMatch(/pattern|max|oneOf|prefixItems/);
      expect(part.type === 'array' && !part.items).toBe(false);
      expect(Object.values(part.properties ?? {}).filter((property) => typeof property !== 'object')).toEqual([]);
    });
    expect(ajv.validate(parameters, args)).toBe(true);
    expect(await read(schema, args)).toEqual(args);
  },
);

test('what is not sent as a keyword is said in words, and unused definitions go', () => {
  const a = { ...string, description: 'An id.', pattern: '^\\d+$' };
  const schema = object({ a, b: true }, { anyOf: [{ required: ['a'] }, { required: ['b'] }], $defs: { c: string } });
  expect(toolOf(schema).parameters).toEqual({
    ...object({ a: { ...string, description: 'An id. (pattern: "^\\\\d+$")' }, b: {} }),
    description: '(anyOf: [{"required":["a"]},{"required":["b"]}])',
  });
});

test('any document gives a valid schema or a usage error', () => {
  const keywords =
    'type properties items required enum const anyOf oneOf allOf $ref additionalProperties minimum minItems multipleOf nullable description __proto__ a';
  const { document } = fc.letrec((tie) => ({
    document: fc.dictionary(fc.constantFrom(...keywords.split(' ')), tie('value'), { maxKeys: 4 }),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, true, false, 0, -1, 1.5, 'object', 'array', 'string', '#', '#/properties/a', '#/%ff'),
      tie('document'),
      fc.array(tie('value'), { maxLength: 2 }),
    ),
  }));
  fc.assert(
    fc.property(document, (schema) => {
      let tool;
      try {
        tool = toolOf(schema);
      } catch (error) {
        return void expect(error.message).toMatch(/leads back to itself/);
      }
      if (!tool.strict) expect(ajv.validateSchema(tool.parameters), ajv.errorsText()).toBe(true);
    }),
    { numRuns: 2000 },
  );
});
