import { functionTool } from 'responses-client';
import { defineTool } from 'responses-client/agent';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { prepareSchema } from '../../src/schema/prepare.ts';
import { setup } from '../agent/setup.ts';

const lax = (schema) => prepareSchema(schema, { strict: false });
const holding = (a) => ({ type: 'object', properties: { a } });
const sent = (a) => lax(a instanceof z.ZodType ? z.object({ a }) : holding(a)).jsonSchema.properties.a;
const UNSAFE = { type: 'string', pattern: '^(?:a|.)\\s$' };
const IN_WORDS = { type: 'string', description: `(pattern: ${JSON.stringify(UNSAFE.pattern)})` };

describe('without strict mode', () => {
  test.each([
    [z.iso.date(), { type: 'string', format: 'date' }],
    [z.string().regex(/^(?:a|b)\d$/), { type: 'string', pattern: '^(a|b)[0-9]$' }],
    [z.string().regex(/^a$/i).describe('A.'), { type: 'string', description: 'A. (pattern: /^a$/i)' }],
    [z.iso.datetime({ precision: -1 }), { type: 'string', description: expect.stringContaining('YYYY-MM-DDTHH:MMZ') }],
    [UNSAFE, IN_WORDS],
    [
      { type: 'integer', minimum: 0, maximum: 2 ** 63 },
      { type: 'integer', minimum: 0, description: `(maximum: ${2 ** 63})` },
    ],
    [
      { type: 'string', minLength: 1, maxLength: 65_535 },
      { type: 'string', minLength: 1, description: '(maxLength: 65535)' },
    ],
    [
      { type: 'array', items: UNSAFE, maxItems: 5000 },
      { type: 'array', items: IN_WORDS, description: '(maxItems: 5000)' },
    ],
  ])('a constraint that a grammar cannot hold is respelt or put in words: %#', (schema, expected) => {
    expect(sent(schema)).toEqual(expected);
  });

  test.each([
    { type: 'string', format: 'uri', minLength: 2, default: 'ab', pattern: '^[a-z]+$' },
    { type: 'object', properties: { pattern: { type: 'string' } }, examples: [UNSAFE] },
    { type: 'string', not: UNSAFE },
    { if: holding(UNSAFE), else: { type: 'null' } },
    { oneOf: [{ type: 'string' }, { type: 'number', maximum: 1e30 }] },
  ])('anything else is sent as it is: %j', (schema) => {
    expect(sent(schema)).toEqual(schema);
  });

  test('options that only their patterns told apart may overlap', () => {
    expect(sent({ oneOf: [UNSAFE, { type: 'string' }] })).toEqual({ anyOf: [IN_WORDS, { type: 'string' }] });
  });

  test.each([
    [z.object({ a: z.iso.date() }), '2024-02-29', '2023-02-29'],
    [holding(UNSAFE), 'a ', 'ab'],
    [holding({ oneOf: [UNSAFE, { type: 'string' }] }), 'ab', 'a '],
    [holding({ type: 'string', maxLength: 2000 }), 'a', 'a'.repeat(2001)],
  ])('the schema as it was written still decides: %#', async (schema, good, bad) => {
    expect(await lax(schema).decode({ a: good })).toEqual({ value: { a: good } });
    expect((await lax(schema).decode({ a: bad })).issues).not.toHaveLength(0);
  });

  test("no request has zod's pattern for a date", async () => {
    const schema = z.record(z.string(), z.iso.date());
    const tool = { name: 'book', parameters: schema, strict: false };
    const tools = [defineTool({ ...tool, execute() {} })];
    const { thread, client, server } = setup(['{}', '{"value":[]}', 'Fine'], { tools });
    await thread.send('When?', { schema, strict: false }).final();
    await client.parse({ model: 'test', input: 'When?', schema: z.array(z.iso.date()), strict: false });
    await client.create({ model: 'test', input: 'When?', tools: [functionTool(tool)] });
    const texts = server.requests.map(({ body }) => JSON.stringify(body));
    expect(texts.map((text) => [text.includes('"format":"date"'), text.includes('pattern')])).toEqual(
      Array(3).fill([true, false]),
    );
  });
});
