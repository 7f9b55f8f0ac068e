import { ResponsesClient } from 'responses-client';
import { defineTool } from 'responses-client/agent';
import { createBridge } from 'responses-client/bridge';
import { describe, expect, inject, test } from 'vitest';
import { z } from 'zod';
import { STRING_FORMATS } from '../support/string-formats.ts';

const ask = { model: 'tiny', input: 'Write it.', max_output_tokens: 200, reasoning: { effort: 'none' } };
const holding = (a) => (a['~standard'] ? z.object({ a }) : { type: 'object', properties: { a }, required: ['a'] });

const OTHERS = {
  'a huge maxItems': z.array(z.string()).max(5000),
  'the bounds of a 64-bit integer': { type: 'integer', minimum: -(2 ** 63), maximum: 2 ** 63 },
  'a constant': z.literal('only'),
  'an optional and nullable key': z.object({ b: z.string().nullish() }),
  'an enum with a quote': z.enum(['13"', 'Paris']),
  'a repeated escape': z.string().regex(/^a\.{2}$/),
  'needless escapes': { type: 'string', pattern: '^[\\w\\-.]{3}\\/\\d$' },
};
/** The tiny model knows no format and reads no description. It gets these right because a grammar holds it to them. */
const HELD = [...Object.keys(OTHERS), ...'date datetime time guid nanoid ulid xid ksuid e164 regex'.split(' ')];

// llama.cpp compiles the schema of an answer only on its Chat endpoint, and that of a tool on both.
describe.each([
  ['ollama', false],
  ['llama.cpp', true],
])('%s', (server, bridged) => {
  const connect = (fetch) => new ResponsesClient({ baseURL: inject(server), maxRetries: 0, fetch });

  test.each(Object.entries({ ...STRING_FORMATS, ...OTHERS }))(
    'compiles %s, in an answer and in a tool',
    async (name, a) => {
      const schema = holding(a);
      const client = connect(bridged ? createBridge({ baseURL: inject(server) }) : undefined);
      const outcome = await client.parse({ ...ask, schema }).catch((error) => error);
      expect(
        HELD.includes(name) ? [undefined] : [undefined, 'invalid_output', 'incomplete'],
        outcome.message,
      ).toContain(outcome.kind);
      expect((outcome.partial ?? outcome).output_text).toMatch(/^\{\s*"a":/);

      const { definition } = defineTool({ name: 'get_weather', parameters: schema, execute() {} });
      const { usage } = await connect().create({ ...ask, tools: [definition] });
      expect(usage.output_tokens).toBeGreaterThan(0);
    },
  );
});
