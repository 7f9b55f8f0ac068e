import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { call, result, user, wire } from './support.ts';

const errorFor = async (body, options) => (await wire(scriptedServer(['OK'], options)).create(body)).error;

describe('strict schemas', () => {
  const object = (properties, more) => ({
    type: 'object',
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
    ...more,
  });
  const string = { type: 'string' };
  const nested = (levels) => (levels ? object({ a: nested(levels - 1) }) : string);
  const names = (count, width = 0) => Array.from({ length: count }, (_, index) => `${index}`.padEnd(width, '_'));
  const wide = (count, width) => object(Object.fromEntries(names(count, width).map((name) => [name, string])));
  const format = (schema, strict = true) => ({ text: { format: { type: 'json_schema', name: 'a', strict, schema } } });

  test.each([
    ['an array root', { type: 'array', items: string }, /type: "object"/],
    ['a union root', object({}, { anyOf: [object({})] }), /top level/],
    ['an optional key', object({ a: string }, { required: [] }), /Missing 'a'/],
    ['a required key that is not there', object({}, { required: ['a'] }), /Extra required key 'a'/],
    ['an open map', object({ a: { type: 'object' } }), /context=\('properties', 'a'\), 'additionalProperties'/],
    ['an open nullable object', object({ a: { type: ['object', 'null'] } }), /additionalProperties/],
    ['oneOf within items', object({ a: { type: 'array', items: { oneOf: [string] } } }), /'oneOf' is not permitted/],
    ['allOf within $defs', object({}, { $defs: { a: { allOf: [string] } } }), /'allOf'/],
    ['uniqueItems', object({ a: { type: 'array', items: string, uniqueItems: true } }), /'uniqueItems'/],
    ['an array of anything', object({ a: { type: 'array' } }), /missing items/],
    ['an untyped branch', object({ a: { anyOf: [string, {}] } }), /'type' key/],
    ['an unknown format', object({ a: { ...string, format: 'uri' } }), /'uri'/],
    ['lookaround', object({ a: { ...string, pattern: '^(?!a)' } }), /lookaround/],
    ['a keyword beside $ref', object({ a: { $ref: '#', description: 'A' } }), /\$ref cannot/],
    ['a dangling $ref', object({ a: { $ref: '#/$defs/b' } }), /reference/],
    ['a malformed $ref', object({ a: { $ref: '#/%' } }), /reference/],
    ['11 levels', nested(11), /10 levels/],
    ['5,001 properties', wide(5001), /5001 properties/],
    ['long names', wide(121, 1000), /121000 characters/],
    ['1,001 enum values', object({ a: { ...string, enum: names(1001) } }), /1001 enum values/],
    ['a long, large enum', object({ a: { ...string, enum: names(251, 60) } }), /15000/],
  ])('%s is refused, but only when strict', async (_, schema, message) => {
    expect(await errorFor(format(schema))).toEqual({
      type: 'invalid_request_error',
      code: 'invalid_json_schema',
      param: 'text.format.schema',
      message: expect.stringMatching(message),
    });
    expect(await errorFor(format(schema, false))).toBeNull();
  });

  test.each([
    ['properties named like keywords', object({ not: string, content: string, oneOf: string })],
    ['recursion', object({ a: { anyOf: [{ $ref: '#' }, { $ref: '#/$defs/b~1c' }] } }, { $defs: { 'b/c': string } })],
    ['text that only looks like lookaround', object({ a: { ...string, pattern: '\\(?=[(?!]' } })],
    ['10 levels', nested(10)],
    ['5,000 properties', wide(5000)],
  ])('%s passes', async (_, schema) => {
    expect(await errorFor(format(schema))).toBeNull();
  });

  test('a function is checked inside a namespace too', async () => {
    const tool = { type: 'function', name: 'f', strict: true, parameters: { type: 'object' } };
    expect(await errorFor({ tools: [{ type: 'namespace', name: 'n', tools: [tool] }] })).toMatchObject({
      code: 'invalid_function_parameters',
      param: 'tools[0].tools[0].parameters',
    });
  });
});

test.each([
  [{ max_tokens: 5 }, 'max_tokens', 'unknown_parameter'],
  [{ max_output_tokens: 15 }, 'max_output_tokens', 'integer_below_min_value'],
  [{ temperature: 3 }, 'temperature', 'decimal_above_max_value'],
  [{ tools: [{ type: 'function', function: { name: 'f' } }] }, 'tools[0].name', 'missing_required_parameter'],
  [{ tools: [{ type: 'function', name: 'a b' }] }, 'tools[0].name', 'invalid_value'],
  [{ input: 'Hi', text: { format: { type: 'json_object' } } }, 'input', null],
  [{ previous_response_id: 'a', conversation: 'b' }, null, 'mutually_exclusive_parameters'],
  [{ input: user('Hi') }, 'input', 'invalid_type'],
  [{ input: [{ ...call('a'), parsed_arguments: {} }, result('a')] }, 'input[0].parsed_arguments', 'unknown_parameter'],
  [{ input: [{ ...call('a'), id: 'mine' }, result('a')] }, 'input[0].id', 'invalid_value'],
  [{ input: [call('a'), { ...result('a'), output: {} }] }, 'input[1].output', 'invalid_type'],
  [{ input: [call('a'.repeat(65))] }, 'input[0].call_id', 'string_above_max_length'],
  [{ input: [{ type: 'reasoning', summary: [], status: null }] }, 'input[0].status', 'unknown_parameter'],
  [{ input: [{ type: 'reasoning', summary: [], content: [{}] }] }, 'input[0].content', 'array_above_max_length'],
  [{ input: [{ type: 'shell_call', created_by: 'x' }] }, 'input[0].created_by', 'unknown_parameter'],
  [{ input: [{ role: 'assistant', content: [{ type: 'input_text' }] }] }, 'input[0].content[0]', 'invalid_value'],
])('%j is refused by name', async (body, param, code) => {
  expect(await errorFor(body)).toMatchObject({ param, code });
});

test('a refused request uses up no reply, and strict: false refuses nothing', async () => {
  const { create } = wire(scriptedServer(['First']));
  await create({ input: [call('a')] });
  expect((await create({ input: 'Hi' })).output[0].content[0].text).toBe('First');
  expect(await errorFor({ input: [call('a')], made_up: 1 }, { strict: false })).toBeNull();
});

describe('history', () => {
  async function replay(edit, body = { store: false }) {
    const { create, send } = wire(scriptedServer([[reply.reasoning('Hm.'), reply.functionCall('f')], 'OK']));
    const [thought, made] = (await create({ input: 'Hi', ...body })).output;
    const response = await send('POST', '/responses', { input: edit(thought, made, result(made.call_id)), ...body });
    const { error } = await response.json();
    return error ? `${response.status} ${error.code} ${error.message}` : 'accepted';
  }

  test.each([
    ['the whole history', (r, c, o) => [user('Hi'), r, c, o], /^accepted/],
    ['a call with neither its id nor its reasoning', (_, c, o) => [{ ...c, id: undefined }, o], /^accepted/],
    ['a call_id used again in a later step', (r, c, o) => [r, c, o, call(c.call_id), o], /^accepted/],
    ['a call without its result', (r, c) => [r, c, user('Well?')], /No tool output found for function call call_1/],
    ['a result without its call', (_r, _c, o) => [o], /No tool call found for function call output/],
    ['a result before its call', (r, c, o) => [o, r, c], /No tool call found/],
    ['two results', (r, c, o) => [r, c, o, o], /No tool call found/],
    ['reasoning without what followed', (r) => [r, user('Well?')], /^400 null .*required following item/],
    ['a call without its reasoning', (_, c, o) => [c, o], /required 'reasoning' item: 'rs_1'/],
    ['a bare reasoning id', (r, c, o) => [{ ...r, encrypted_content: null }, c, o], /^404 .*not persisted/],
    ['a reference', (r, c, o) => [{ id: r.id }, c, o], /^404/],
    ['altered ciphertext', (r, c, o) => [{ ...r, encrypted_content: 'x' }, c, o], /invalid_encrypted_content/],
    ['a history sent twice', (r, c, o) => [r, c, o, r, c, o], /Duplicate item/],
  ])('%s', async (_, edit, outcome) => {
    expect(await replay(edit)).toMatch(outcome);
  });

  test('stored items can be referred to', async () => {
    expect(await replay((r, c, o) => [{ id: r.id }, { type: 'item_reference', id: c.id }, o], {})).toBe('accepted');
  });

  test('a history is good on a new server of its dialect, and its ciphertext on no other', async () => {
    const script = () => [reply.reasoning('Hm.'), 'Hello'];
    const turn = (dialect, input) =>
      wire(scriptedServer(script, { dialect })).create({ input, include: ['reasoning.encrypted_content'] });
    const { output } = await turn('openai', 'Hi');
    expect((await turn('openai', output)).output).toMatchObject([{ id: 'rs_2' }, { id: 'msg_2' }]);
    expect((await turn('openai', (await turn('copilot', 'Hi')).output)).error.code).toBe('invalid_encrypted_content');
  });
});

test('two calls that share a call_id need a result each', async () => {
  const { error } = await wire(scriptedServer(['Hi'])).create({ input: [call('a'), call('a'), result('a')] });
  expect(error.message).toContain('No tool output found');
});
