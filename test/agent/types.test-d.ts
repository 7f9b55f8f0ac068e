import { type } from 'arktype';
import type { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { expectTypeOf, test } from 'vitest';
import { z } from 'zod';

declare const client: ResponsesClient;

test('arguments and values are inferred for every function of a tool', () => {
  defineTool({
    name: 'read',
    parameters: z.object({ path: z.string(), limit: z.number().default(9) }),
    needsApproval: (args) => expectTypeOf(args).toEqualTypeOf<{ path: string; limit: number }>(),
    execute: async ({ path }) => ({ lines: [path] }),
    output: { render: (_, value) => expectTypeOf(value).toEqualTypeOf<{ lines: string[] }>() },
    presentCall: ({ path }) => ({ card: 'generic', kind: 'read', title: path }),
  });
  defineTool({ name: 'ark', parameters: type({ n: 'number' }), execute: ({ n }) => expectTypeOf(n).toBeNumber() });
  defineTool({ type: 'custom', name: 'sql', execute: (text) => expectTypeOf(text).toBeString() });
});

test('a completed turn with a schema has its value', async () => {
  const thread = new Thread(client, { model: 'm', tools: [{ type: 'web_search' }], vendor_field: 1 });
  const result = await thread.send('Hi', { schema: z.object({ n: z.number() }) }).final();
  expectTypeOf(result.output_parsed).toEqualTypeOf<{ n: number } | undefined>();
  if (result.status === 'completed') expectTypeOf(result.output_parsed).toEqualTypeOf<{ n: number }>();
  expectTypeOf(await thread.send('Hi').final()).not.toHaveProperty('output_parsed');
});

test('events narrow by type', async () => {
  for await (const event of new Thread(client, { model: 'm' }).send('Hi')) {
    if (event.type === 'tool.result') expectTypeOf(event.isError).toBeBoolean();
    if (event.type === 'response.output_text.delta') expectTypeOf(event.delta).toBeString();
  }
});
