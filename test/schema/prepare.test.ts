import { scope, type } from 'arktype';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { prepareSchema } from '../../src/schema/prepare.ts';
import { partialsOf } from './pieces.ts';
import { strictViolations } from './strict-rules.ts';

function sent(schema) {
  const { jsonSchema } = prepareSchema(schema);
  expect(strictViolations(jsonSchema)).toEqual([]);
  return jsonSchema;
}
const decode = (schema, wire) => prepareSchema(schema).decode(wire);
const pathsOf = async (schema, wire) => (await decode(schema, wire)).issues?.map(({ path }) => path);
const usage = (message) => expect.objectContaining({ kind: 'usage', message: expect.stringMatching(message) });
const object = (properties, rest) => ({ type: 'object', properties, ...rest });
const string = { type: 'string' };

describe.each([
  ['zod', z.object({ a: z.string().optional(), b: z.string().nullable(), c: z.string().nullish() })],
  ['ArkType', type({ 'a?': 'string', b: 'string | null', 'c?': 'string | null' })],
  [
    'JSON Schema',
    object({ a: string, b: { type: ['string', 'null'] }, c: { ...string, nullable: true } }, { required: ['b'] }),
  ],
])('optional keys in %s', (_, schema) => {
  test('are sent as required and nullable', () => {
    const nullable = { anyOf: [string, { type: 'null' }] };
    expect(sent(schema).properties).toEqual({
      a: nullable,
      b: nullable,
      c: {
        anyOf: [...nullable.anyOf, expect.objectContaining({ required: ['leave_out'] })],
        description: expect.stringContaining('{"leave_out":true}'),
      },
    });
  });

  test('can be left out when they are nullable too, and only then', async () => {
    const marker = { leave_out: true };
    expect(await decode(schema, { a: null, b: null, c: marker })).toStrictEqual({ value: { b: null } });
    expect((await pathsOf(schema, { a: null, b: marker, c: null }))[0]).toEqual(['b']);
  });

  test("decode from strict mode's encoding after the schema has gone over to strict: false", async () => {
    const { decode } = prepareSchema(schema, { strict: false });
    expect(await decode({ a: null, b: null, c: null })).toStrictEqual({ value: { b: null, c: null } });
  });

  test('come back absent, unless null is a value of theirs', async () => {
    expect(await decode(schema, { a: null, b: null, c: null })).toStrictEqual({ value: { b: null, c: null } });
  });

  test('may be left out by a server that enforces nothing', async () => {
    expect(await decode(schema, { b: 'x' })).toStrictEqual({ value: { b: 'x' } });
  });

  test('are reported with their paths when wrong', async () => {
    expect(await pathsOf(schema, { a: 1, b: 'x', c: null })).toStrictEqual([['a']]);
  });
});

describe('conversion', () => {
  test.each([
    z.object({ size: z.number().default(3) }),
    type({ size: 'number = 3' }),
    object({ size: { type: 'number', default: 3 } }),
  ])('a null for a defaulted key gives the default', async (schema) => {
    expect(sent(schema).properties.size.description).toBe('(default: 3)');
    expect(await decode(schema, { size: null })).toEqual({ value: { size: 3 } });
  });

  test('a null for a required key is reported as a null, not as a missing key', async () => {
    expect((await decode(z.object({ a: z.string() }), { a: null })).issues[0].message).toMatch(/received null/);
  });

  test('a nested discriminated union is sent as anyOf, never oneOf', () => {
    const pet = z.discriminatedUnion('is', [z.object({ is: z.literal('cat') }), z.object({ is: z.literal('dog') })]);
    const options = sent(z.object({ pets: z.array(pet) })).properties.pets.items.anyOf;
    expect(options.map(({ properties }) => properties.is)).toEqual([
      { ...string, enum: ['cat'] },
      { ...string, enum: ['dog'] },
    ]);
  });

  test('a union with no discriminator is told apart by its keys and by what they hold', async () => {
    const schema = z.union([
      z.object({ id: z.object({ n: z.number() }), note: z.string().optional() }),
      z.object({ id: z.object({ n: z.string() }), note: z.string().nullable() }),
    ]);
    expect(await decode(schema, { value: { id: { n: 1 }, note: null } })).toStrictEqual({ value: { id: { n: 1 } } });
    expect((await decode(schema, { value: { id: { n: 'a' }, note: null } })).value.note).toBeNull();
  });

  test.each([
    [z.number().max(5), 1, z.number().min(6), 7],
    [z.email(), 'a@example.com', z.url(), 'https://example.com'],
    [z.array(z.string()).max(1), ['x'], z.array(z.string()).min(2), ['x', 'y']],
  ])('options that differ only by a constraint are told apart: %#', async (first, a, second, b) => {
    const schema = z.union([
      z.object({ id: first, note: z.string().optional() }),
      z.object({ id: second, note: z.string().nullable() }),
    ]);
    expect(await decode(schema, { value: { id: a, note: null } })).toStrictEqual({ value: { id: a } });
    expect(await decode(schema, { value: { id: b, note: null } })).toStrictEqual({ value: { id: b, note: null } });
  });

  test('a coerced date travels as a string', async () => {
    const schema = z.object({ at: z.coerce.date(), until: z.coerce.date().min(0).describe('End').optional() });
    const dateTime = { ...string, format: 'date-time' };
    expect(sent(schema).properties).toEqual({
      at: dateTime,
      until: { anyOf: [dateTime, { type: 'null' }], description: 'End' },
    });
    expect(await decode(schema, { at: '1970-01-01T00:00:01Z', until: null })).toEqual({
      value: { at: new Date(1000) },
    });
  });

  test("OpenAPI's nullable references and boolean bounds keep their meaning", async () => {
    const price = { type: 'number', minimum: 0, exclusiveMinimum: true, maximum: 1, exclusiveMaximum: false };
    const a = { nullable: true, allOf: [{ $ref: '#/$defs/price' }] };
    const schema = object({ a }, { required: ['a'], $defs: { price } });
    expect(sent(schema).$defs.price).toEqual({ type: 'number', exclusiveMinimum: 0, maximum: 1 });
    for (const a of [null, 0.5, 1]) expect(await decode(schema, { a })).toEqual({ value: { a } });
    expect((await pathsOf(schema, { a: 0 }))[0]).toEqual(['a']);
  });

  test.each([
    [z.array(z.number()), [1]],
    [z.enum(['yes', 'no']), 'no'],
    [z.object({ value: z.number() }).nullable(), { value: 1 }],
    [z.string().nullable(), null],
    [type('number | boolean'), false],
  ])('a root that is not an object travels under a key', async (schema, value) => {
    expect(sent(schema).required).toEqual(['value']);
    expect(await decode(schema, { value })).toEqual({ value });
  });

  test('a bare value is accepted where a wrapped one was asked for', async () => {
    expect(await decode(z.array(z.number()), [1])).toEqual({ value: [1] });
  });

  test('recursion is kept, whether to the root or inside a wrapped one', async () => {
    const node = scope({ node: { 'children?': 'node[]' } }).export().node;
    const { $defs, ...root } = sent(node);
    expect(root.properties.children.anyOf[0].items).toEqual({ $ref: `#/$defs/${Object.keys($defs)}` });
    expect(Object.values($defs)).toEqual([root]);
    expect(await decode(node, { children: [{ children: null }] })).toStrictEqual({ value: { children: [{}] } });

    const nested = z.array(z.union([z.number(), z.lazy(() => nested)]));
    expect(sent(nested).$defs.root.items.anyOf[1]).toEqual({ $ref: '#/$defs/root' });
  });

  test('draft 7 definitions, described references and awkward names are followed', () => {
    const schema = object(
      { a: { description: 'First', allOf: [{ $ref: '#/definitions/a~1b' }] }, b: { $ref: '#/definitions/a%20b' } },
      { required: ['a', 'b'], definitions: { 'a/b': string, 'a b': { type: 'number' } } },
    );
    const { properties, $defs } = sent(schema);
    expect(properties.a).toEqual({ anyOf: [{ $ref: '#/$defs/a_b' }], description: 'First' });
    expect(Object.values($defs)).toEqual([string, { type: 'number' }]);
  });

  test('allOf is merged, and keys beside a union go to each option', async () => {
    const schema = {
      allOf: [object({ a: string }), object({ a: { maxLength: 2 }, b: string })],
      oneOf: [{ required: ['a'] }, { required: ['b'] }],
    };
    expect(sent(schema).properties.value.anyOf[0].properties.a).toEqual({ ...string, description: '(maxLength: 2)' });
    expect(await decode(schema, { value: { a: null, b: 'x' } })).toStrictEqual({ value: { b: 'x' } });
    expect((await decode(schema, { value: { a: 'x', b: 'x' } })).issues[0].message).toMatch(/exactly one/);
  });

  test('a record over fixed keys is an object', async () => {
    const schema = z.partialRecord(z.enum(['a', 'b']), z.number());
    expect(sent(schema).required).toEqual(['a', 'b']);
    expect(await decode(schema, { a: 1, b: null })).toStrictEqual({ value: { a: 1 } });
  });

  test("a tuple's order is described, and enforced locally", async () => {
    const schema = z.object({ pair: z.tuple([z.string(), z.number()]) });
    expect(sent(schema).properties.pair).toMatchObject({
      maxItems: 2,
      description: '(items in order: string; number)',
    });
    expect(await pathsOf(schema, { pair: [1, 1] })).toEqual([['pair', 0]]);
  });

  test('a keyword that is null counts as absent', async () => {
    const schema = object({ a: { ...string, enum: null } }, { required: null });
    expect(await decode(schema, { a: 'x' })).toEqual({ value: { a: 'x' } });
  });

  test('an object with no keys is fine', () => {
    expect(sent(z.object({}))).toEqual(object({}, { required: [], additionalProperties: false }));
  });

  test('a schema is converted once, and never changed', () => {
    const input = vi.fn(() => Object.freeze(object(Object.freeze({ a: Object.freeze({ ...string }) }))));
    const schema = {
      '~standard': { version: 1, vendor: 'test', validate: (value) => ({ value }), jsonSchema: { input } },
    };
    expect(prepareSchema(schema).jsonSchema).toBe(prepareSchema(schema).jsonSchema);
    expect(input).toHaveBeenCalledOnce();
  });

  test('a plain schema that was edited is converted again', async () => {
    const schema = object({ a: { enum: ['x'] } }, { required: ['a'] });
    expect(await pathsOf(schema, { a: 'y' })).toEqual([['a']]);
    schema.properties.a.enum.push('y');
    expect(sent(schema).properties.a.enum).toEqual(['x', 'y']);
    expect(await decode(schema, { a: 'y' })).toEqual({ value: { a: 'y' } });
  });

  test.each([
    z.array(z.object({ constructor: z.string().optional(), toString: z.string().optional() })),
    z.array(z.object({ constructor: z.string().optional(), toString: z.string().optional() })).refine(async () => true),
    type({ 'constructor?': 'string', 'toString?': 'string' }).array(),
    { type: 'array', items: object({ constructor: string, toString: string }) },
  ])('an optional key that every object inherits can be left out: %#', async (schema) => {
    for (const strict of [true, false]) {
      const { value } = await prepareSchema(schema, { strict }).decode({
        value: [{ constructor: null }, { toString: 'x' }],
      });
      expect(JSON.stringify(value)).toBe('[{},{"toString":"x"}]');
      expect(Object.getPrototypeOf(value[0])).toBe(Object.prototype);
    }
  });

  test("the marker for an absent key is never one of the key's own values", async () => {
    const schema = z.object({ a: z.object({ leave_out: z.boolean() }).nullish(), b: z.object({}).nullish() });
    const own = { a: { leave_out: true }, b: {} };
    expect(await decode(schema, own)).toStrictEqual({ value: own });
    expect(await decode(schema, { a: { leave_out_: true }, b: { leave_out: true } })).toStrictEqual({ value: {} });
  });

  test('no partial shows the marker, or the empty object that it starts as', () => {
    const schema = z.object({ a: z.object({ n: z.number() }).nullish(), b: z.object({}).nullish() });
    const partials = partialsOf('{"a":{"leave_out":true},"b":{}}', prepareSchema(schema).partialReader());
    expect(partials).toStrictEqual([{}, { b: {} }]);
  });

  test.each([
    z.object({ a: z.object({}) }),
    z.object({ a: z.looseObject({ b: z.string() }) }),
    z.object({ a: z.object({ b: z.string() }).catchall(z.never()) }),
    z.object({ a: z.record(z.union([z.literal('b'), z.literal('c')]), z.string()) }),
    object({ a: object({ b: string }, { additionalProperties: true }) }),
    object({ a: object({}, { additionalProperties: false }) }),
    object({}),
  ])('an object that does not ask for further keys is no map: %#', (schema) => {
    expect(sent(schema).type).toBe('object');
  });

  test('a key named __proto__ survives', async () => {
    const schema = JSON.parse('{"type":"object","properties":{"__proto__":{"type":"number"}}}');
    expect(sent(schema).required).toEqual(['__proto__']);
    expect(JSON.stringify(await decode(schema, JSON.parse('{"__proto__":1}')))).toBe('{"value":{"__proto__":1}}');
  });
});

describe('local validation', () => {
  test.each([
    [{ ...string, minLength: 3 }, '(minLength: 3)', 'abc', 'ab'],
    [{ ...string, format: 'uri' }, '(format: "uri")', 'https://example.com', 'no uri'],
    [{ ...string, pattern: '^(?!x)' }, '(pattern: "^(?!x)")', 'a', 'x'],
    [{ ...string, not: { const: 'x' }, description: 'A name' }, 'A name (not: {"const":"x"})', 'a', 'x'],
    [{ ...string, pattern: '^\\p{Lu}$' }, '(pattern: "^\\\\p{Lu}$")', 'É', 'é'],
    [{ ...string, format: 'email', pattern: '^a@[a-z.]+$' }, '(pattern: "^a@[a-z.]+$")', 'a@b.co', 'b@b.co'],
    [{ enum: ['13"', 'a\nb', 'c'] }, '(enum: ["13\\"","a\\nb","c"])', '13"', '13'],
    [{ type: 'array', items: string, maxItems: 5000 }, '(maxItems: 5000)', [], Array(5001).fill('')],
    [{ type: 'integer', minimum: 2 ** 63 }, '(minimum: 9223372036854776000)', 1e19, 1],
    [{ type: 'array', items: string, uniqueItems: true }, '(uniqueItems: true)', ['a'], ['a', 'a']],
  ])('%j moves into the description and still holds', async (a, description, good, bad) => {
    const schema = object({ a }, { required: ['a'] });
    const { type, format, items, ...rest } = sent(schema).properties.a;
    expect(rest).toEqual({ description });
    expect(await decode(schema, { a: good })).toEqual({ value: { a: good } });
    expect(await pathsOf(schema, { a: bad })).toEqual([['a']]);
  });

  test('constraints that strict mode takes are sent', () => {
    expect(sent(z.object({ n: z.int().min(1), list: z.array(z.string().regex(/^a+$/)).max(2) })).properties).toEqual({
      n: { type: 'integer', minimum: 1 },
      list: { type: 'array', items: { ...string, pattern: '^a+$' }, maxItems: 2 },
    });
  });

  test('plain JSON Schema lists every issue, with numbers for indexes', async () => {
    const schema = object({ 'a/b': { type: 'array', items: string }, 0: string }, { additionalProperties: false });
    expect(await pathsOf(schema, { 'a/b': ['x', 1], 0: 1, extra: 1 })).toEqual([['0'], ['a/b', 1], ['extra']]);
  });

  test("draft 7's dependencies hold in both their forms", async () => {
    const dependencies = { a: ['b'], b: { $ref: '#/definitions/hasA' } };
    const schema = object({ a: string, b: string }, { dependencies, definitions: { hasA: { required: ['a'] } } });
    expect(await decode(schema, { a: 'x', b: 'y' })).toEqual({ value: { a: 'x', b: 'y' } });
    for (const wire of [{ a: 'x' }, { b: 'y' }]) expect((await decode(schema, wire)).issues[0].message).toMatch(/"a"/);
  });

  test('a pattern with needless escapes works', async () => {
    const schema = { ...string, pattern: '^\\d\\-\\d$' };
    expect(await decode(schema, { value: '1-2' })).toEqual({ value: '1-2' });
    expect(await pathsOf(schema, { value: '12' })).toEqual([[]]);
  });

  test('example data is not mistaken for keywords', async () => {
    const schema = object({ pattern: string }, { examples: [{ pattern: '*.ts', $ref: 'x' }] });
    expect(await decode(schema, { pattern: '*.md' })).toEqual({ value: { pattern: '*.md' } });
  });

  test('transforms and refinements run', async () => {
    const schema = z.object({ at: z.iso.date().transform((day) => new Date(day)), n: z.number().refine((n) => n > 1) });
    expect(await decode(schema, { at: '2020-01-02', n: 2 })).toEqual({ value: { at: new Date('2020-01-02'), n: 2 } });
    expect(await pathsOf(schema, { at: '2020-01-02', n: 1 })).toEqual([['n']]);
  });

  test('asynchronous validation is awaited, and has no synchronous result', async () => {
    const prepared = prepareSchema(z.string().refine(async (name) => name === 'free'));
    expect(prepared.decodeSync({ value: 'free' })).toBeUndefined();
    expect(await prepared.decode({ value: 'free' })).toEqual({ value: 'free' });
  });

  test('a validator that throws gives an issue with the cause', async () => {
    const schema = z.string().transform((text) => JSON.parse(text));
    expect(await decode(schema, { value: '{' })).toMatchObject({
      issues: [{ path: [] }],
      cause: expect.any(SyntaxError),
    });
  });

  test('an asynchronous refinement that throws runs once, and leaves no rejection unhandled', async () => {
    const lookUp = vi.fn(async () => Promise.reject(new Error('Database down')));
    expect((await decode(z.string().refine(lookUp), { value: 'a' })).cause.message).toBe('Database down');
    expect(lookUp).toHaveBeenCalledOnce();
  });

  test('a synchronous decoding leaves no rejection unhandled either', async () => {
    const schema = z.string().refine(async () => Promise.reject(new Error('Database down')));
    expect(prepareSchema(schema).decodeSync({ value: 'a' })).toBeUndefined();
    await new Promise((resolve) => setTimeout(resolve));
  });

  test('a value too deep to validate is an issue, not a stack overflow', async () => {
    const deep = JSON.parse(`${'['.repeat(50_000)}${']'.repeat(50_000)}`);
    expect((await decode({ type: 'array', items: { $ref: '#' } }, deep)).issues[0].message).toMatch(/256 levels/);
  });

  test('a validator can have its JSON Schema beside it', async () => {
    const schema = {
      validator: mini.object({ a: mini._default(mini.string(), 'x') }),
      jsonSchema: object({ a: string }),
    };
    expect(await decode(schema, { a: null })).toEqual({ value: { a: 'x' } });
  });
});

describe('schemas that cannot be sent', () => {
  const nest = (levels) => (levels === 0 ? string : object({ a: nest(levels - 1) }));
  const containingItself = (node = object({})) => Object.assign(node.properties, { next: node }).next;
  const names = (count, length = 1) => Array.from({ length: count }, (_, index) => String(index).padEnd(length, '_'));
  const wide = (keys) => object(Object.fromEntries(keys.map((key) => [key, string])));

  test.each([
    [z.object({ rows: z.array(z.record(z.string(), z.number())) }), /\$\.rows\[\*\] is a map.*\{ key, value \}/],
    [z.object({ a: z.object({ when: z.date() }) }), /\$\.a\.when has no JSON type.*transform/],
    [type({ when: 'Date' }), /\$\.when has no JSON type/],
    [z.object({ extra: z.unknown() }), /\$\.extra has no JSON type.*strict: false/],
    [object({ a: { type: 'object' } }), /\$\.a is a map/],
    [object({ a: object({}) }), /\$\.a is a map/],
    [object({ a: string }, { patternProperties: { '^x-': string } }), /\$ is a map/],
    [z.object({ a: z.string() }).catchall(z.number()), /\$ is a map/],
    [z.object({ a: z.string() }).catchall(z.any()), /\$ is a map/],
    [z.looseObject({ a: z.string() }).and(z.record(z.string(), z.string())), /\$ is a map/],
    [z.object({ a: z.string() }).and(z.record(z.string(), z.string())), /\$ is a map/],
    [object({ a: { type: 'text' } }), /\$\.a has the type "text"/],
    [object({ a: 'string' }), /\$\.a is not JSON Schema/],
    [object({ a: { $ref: 'other.json' } }), /"other\.json", which is not part of it/],
    [object({ a: { ...string, pattern: '(?P<a>x)' } }), /pattern that JavaScript cannot run/],
    [{ allOf: [{ $ref: '#' }, string] }, /too large or too deep/],
    [object({ a: { ...string, required: true } }), /"required": true\. Make it a list/],
    [object({ a: { anyOf: [string, { $ref: '#/properties/a' }] } }), /leads back to itself/],
    [object({ a: { ...string, not: 'x' } }), /"x" where a schema belongs/],
    [containingItself(), /contains itself.*\$ref/],
    [{ name: z.string() }, /validator under "name".*z\.object/],
    [mini.string(), /\{ validator, jsonSchema \}/],
    [{ jsonSchema: string }, /Standard Schema validator/],
    [z.never(), /allows no value/],
    [undefined, /schema is missing/],
    [nest(11), /\$(\.a){10} is nested past.*10 levels/],
    [wide(names(5001)), /5000 properties/],
    [wide(names(121, 1000)), /120000 characters/],
    [object({ a: { enum: names(600) }, b: { enum: names(401) } }), /\$\.b .*1000 enum values/],
    [object({ a: { enum: names(251, 60) } }), /\$\.a .*15000 characters/],
  ])('case %# is a usage error that says what to change', (schema, message) => {
    expect(() => prepareSchema(schema)).toThrow(usage(message));
  });

  test('a schema right at the limits is sent', () => {
    for (const schema of [nest(10), wide(names(5000)), { enum: names(1000) }]) expect(sent(schema).type).toBe('object');
  });

  test('strict: false sends a map as it is, and still validates', async () => {
    const prepared = prepareSchema(z.record(z.string(), z.number()), { strict: false });
    expect(prepared).toMatchObject({ strict: false, jsonSchema: { additionalProperties: { type: 'number' } } });
    expect((await prepared.decode({ a: null })).issues[0].path).toEqual(['a']);
  });

  test('strict: false still wraps a root that is not an object, references included', async () => {
    const prepared = prepareSchema({ type: 'array', items: { $ref: '#' } }, { strict: false });
    expect(prepared.jsonSchema.properties.value.items).toEqual({ $ref: '#/properties/value' });
    expect(await prepared.decode({ value: [[]] })).toEqual({ value: [[]] });
  });
});
