import { type } from 'arktype';
import type { ResponsesClient, Schema } from 'responses-client';
import { defineTool, type FunctionToolOptions, Thread, type ToolContext } from 'responses-client/agent';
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

test("a thread's context is checked against its tools", () => {
  interface Shop {
    user: string;
  }
  const orders = defineTool({ name: 'orders', execute: (_, { context }: ToolContext<Shop>) => context.user });
  const clock = defineTool({ name: 'clock', execute: () => 'Noon' });
  const thread = new Thread(client, {
    tools: [orders, clock, { type: 'web_search' }],
    context: { user: 'u1', plan: 'pro' },
    prepareStep: ({ context }) => void expectTypeOf(context.plan).toEqualTypeOf<string>(),
  });
  // @ts-expect-error: the context has no user.
  thread.send('Hi', { context: { plan: 'pro' } });
  // @ts-expect-error: the tool needs a user.
  new Thread(client, { tools: [orders], context: { name: 'u1' } });
  // @ts-expect-error: the tool needs another context.
  new Thread<{ id: number }>(client, { tools: [orders] });
  new Thread(client, { tools: [orders] }).send('Hi', { context: { user: 'u1' } });
  const plain: Thread = new Thread(client, { tools: [clock], prepareStep() {} });
  const turn = plain.send('Hi', { schema: z.object({ city: z.string() }) });
  expectTypeOf(turn.partials()).toEqualTypeOf<AsyncIterableIterator<{ readonly city?: string }>>();
});

test('a mistake in a tool is reported where it is, and the rest keeps its types', () => {
  defineTool({
    name: 'find',
    parameters: z.object({ id: z.string() }),
    // @ts-expect-error: it is a boolean or a function.
    needsApproval: 'always',
    execute: ({ id }) => expectTypeOf(id).toBeString(),
  });
  // @ts-expect-error: a shell gives a list of runs.
  defineTool({ type: 'shell', execute: () => 'output' });
  // @ts-expect-error: only a function has parameters.
  defineTool({ type: 'custom', name: 'sql', parameters: z.object({}), execute: () => 1 });
});

test('only a function or a custom tool is known to have a name', () => {
  expectTypeOf(defineTool({ name: 'clock', execute: () => 1 }).definition.name).toBeString();
  expectTypeOf(defineTool({ type: 'custom', name: 'sql', execute: () => 1 }).definition.name).toBeString();
  expectTypeOf(defineTool({ type: 'shell', execute: () => [] }).definition.name).toEqualTypeOf<string | undefined>();
});

test('a helper can pass on the options of any tool', () => {
  const define = <S extends Schema, Value>(options: FunctionToolOptions<S, Value>) => defineTool(options);
  expectTypeOf(define({ name: 'clock', execute: () => 1 }).definition.name).toBeString();
});

test("a sub-agent's progress needs no cast", async () => {
  for await (const event of new Thread(client, { model: 'm' }).send('Hi')) {
    if (event.type !== 'tool.progress') continue;
    if (event.subAgent?.type === 'text') expectTypeOf(event.subAgent.text).toBeString();
  }
});
