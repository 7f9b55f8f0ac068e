import { expect, test } from 'vitest';
import { z } from 'zod';
import { prepareSchema } from '../../src/schema/prepare.ts';
import { portablePattern } from '../../src/schema/strict/portable-pattern.ts';
import { STRING_FORMATS } from '../support/string-formats.ts';
import { strictViolations } from './strict-rules.ts';

const sent = (a, options) => prepareSchema(z.object({ a }), options).jsonSchema.properties.a;

test.each(Object.entries(STRING_FORMATS))('%s is sent in a form that every server takes, and is not lost', (_, a) => {
  expect(strictViolations(prepareSchema(z.object({ a })).jsonSchema)).toEqual([]);
  const { format, pattern, description } = sent(a);
  expect(format ?? pattern ?? description).toBeDefined();
});

test.each([
  [z.iso.date(), { format: 'date' }],
  [z.string().date().describe('Day'), { format: 'date', description: 'Day' }],
  [z.ipv6(), { format: 'ipv6' }],
  [z.iso.datetime(), { format: 'date-time', description: '(YYYY-MM-DDTHH:MM:SSZ, in UTC and with no offset)' }],
  [z.iso.datetime({ offset: true }), { format: 'date-time', description: expect.stringMatching(/Z or an offset/) }],
  [z.iso.datetime({ local: true }), { description: '(YYYY-MM-DDTHH:MM:SS, then Z or nothing)' }],
  [z.iso.datetime({ precision: 6 }), { description: expect.stringMatching(/exactly .*:SS\.ssssssZ/) }],
  [z.uuidv7(), { format: 'uuid', description: expect.stringMatching(/V is 7/) }],
  [z.email({ pattern: /^[a-z]+@x\.org$/ }), { format: 'email', description: '(pattern: "^[a-z]+@x\\\\.org$")' }],
  [z.httpUrl(), { description: expect.stringMatching(/"uri", scheme: \/\^https\?\$\//) }],
  [z.e164(), { pattern: '^\\+[1-9][0-9]{6,14}$', description: '(format: "e164")' }],
  [z.string().regex(/^[a-z]+$/i), { description: '(pattern: /^[a-z]+$/i)' }],
  [
    z
      .string()
      .regex(/^[a-z]+$/i)
      .describe('Name')
      .max(9),
    { description: expect.stringMatching(/maxLength: 9, pattern: \/\^\[a-z\]\+\$\/i/) },
  ],
  [
    z
      .string()
      .regex(/^a/i)
      .regex(/^[a-zA-Z]+$/),
    { pattern: '^[a-zA-Z]+$', description: '(pattern: /^a/i)' },
  ],
  [z.stringFormat('date', /^[0-9]{8}$/), { format: 'date', description: '(pattern: "^[0-9]{8}$")' }],
])('what the local check demands beyond the keywords is described: %#', (a, expected) => {
  expect(sent(a)).toEqual({ type: 'string', ...expected });
});

test('the words are kept through wrappers and shared definitions', () => {
  const name = z.string().regex(/^[a-z]+$/i);
  for (const a of [name.optional(), name.nullable(), name.default('x'), name.meta({ id: 'name' }).describe('Who')]) {
    const text = JSON.stringify(prepareSchema(z.object({ a })).jsonSchema);
    expect(text).toContain('/^[a-z]+$/i');
    expect(text).not.toMatch(/"pattern"|x-demands/);
  }
});

test('with strict: false, a string has only patterns that every server compiles', () => {
  for (const a of Object.values(STRING_FORMATS)) {
    const schema = sent(a, { strict: false });
    const patterns = [schema, ...(schema.allOf ?? [])].flatMap(({ pattern }) => pattern ?? []);
    expect(patterns.map(portablePattern)).toEqual(patterns);
    expect(schema).not.toHaveProperty('x-demands');
  }
});

test('with strict: false, an object goes as zod writes it', () => {
  for (const a of [z.object({}), z.object({}).catchall(z.any()), z.literal('a')]) {
    expect(sent(a, { strict: false })).toEqual(z.toJSONSchema(z.object({ a }), { io: 'input' }).properties.a);
  }
});
