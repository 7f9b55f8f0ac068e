const holding = (a) => ({ type: 'object', properties: { a, free: { type: 'object' } } });
const string = { type: 'string' };

/** Schemas that strict mode cannot take and that some server rejects as they are, each with arguments that fit it. */
export const AWKWARD_SCHEMAS = {
  'no properties': [{ type: 'object' }, { any: 1 }],
  'a schema that is true': [holding(true), { a: [1] }],
  'a schema that is false': [holding(false), {}],
  'a key with only words': [holding({ description: 'Anything' }), { a: 1 }],
  'an array without items': [holding({ type: 'array' }), { a: [1, 'b'] }],
  'a tuple': [holding({ type: 'array', prefixItems: [string], items: { type: 'number' } }), { a: ['a', 1] }],
  'a shorthand in a pattern': [holding({ type: 'string', pattern: '^(?:\\d+)\\s$' }), { a: '1 ' }],
  'a pattern without anchors': [holding({ type: 'string', pattern: 'a' }), { a: 'a' }],
  "Python's pattern": [holding({ type: 'string', pattern: '(?P<x>a)\\Z' }), { a: 'a' }],
  'keys by pattern': [
    holding({ type: 'object', patternProperties: { '^x': string }, additionalProperties: false }),
    { a: { x1: 'a' } },
  ],
  'a huge maxLength': [holding({ type: 'string', maxLength: 65_536 }), { a: 'a' }],
  'a huge maxItems': [holding({ type: 'array', items: string, maxItems: 50_000 }), { a: [] }],
  '64-bit bounds': [holding({ type: 'integer', minimum: -(2 ** 63), maximum: 2 ** 63 }), { a: 1 }],
  'an unknown type': [holding({ type: 'int' }), { a: 1 }],
  "draft 3's required": [holding({ type: 'object', properties: {}, required: true }), { a: { b: 1 } }],
  'an empty enum': [holding({ type: 'string', enum: [] }), { a: 'a' }],
  'a reference to another file': [holding({ $ref: 'other.json#/a' }), { a: 1 }],
  'a reference to a sibling': [holding({ $ref: '#/properties/free' }), { a: { b: 1 } }],
  recursion: [holding({ type: 'array', items: { $ref: '#' } }), { a: [{ a: [] }] }],
  'options that overlap': [holding({ oneOf: [{ type: 'number' }, { type: 'integer' }] }), { a: 1 }],
  'a reference at the root': [{ $ref: '#/definitions/A', definitions: { A: holding(string) } }, { a: 'a' }],
  'options at the root': [{ type: 'object', oneOf: [holding(string), holding({ type: 'number' })] }, { a: 1 }],
};
