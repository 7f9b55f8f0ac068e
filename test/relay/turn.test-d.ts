import type { ResponsesClient } from 'responses-client';
import { defineTool, Thread, type ToolContext, type Turn, threadTool } from 'responses-client/agent';
import { readTurn, type ToolEntry } from 'responses-client/page';
import { chatTurn, LiveTurns, relayTurn } from 'responses-client/relay';
import { expectTypeOf, test } from 'vitest';
import { z } from 'zod';

interface App {
  user: string;
}
declare const client: ResponsesClient, thread: Thread<App>, response: Response;
declare function save(thread: Thread<App>): Promise<void>;
const whoAmI = defineTool({ name: 'who', execute: (_, { context }: ToolContext<App>) => context.user });

test("onEnd gets a typed turn's value, and the thread with its context", () => {
  relayTurn(thread.send('Hi', { schema: z.object({ n: z.number() }) }), {
    onEnd({ result }) {
      if (result?.status === 'completed') expectTypeOf(result.output_parsed).toEqualTypeOf<{ n: number }>();
    },
  });
  relayTurn(thread.send('Hi'), { onEnd: (end) => save(end.thread) });
  relayTurn(chatTurn(thread, {}), { onEnd: (end) => save(end.thread) });
  new LiveTurns().start({ owner: 'a', id: 'b' }, async () => thread.send('Hi'), { onEnd: (end) => save(end.thread) });
  expectTypeOf(thread.send('Hi')).toExtend<Turn>();
});

test('a reader has the type of the answer, and entries for what waits', async () => {
  const turn = readTurn<{ tags: string[] }>(response);
  for await (const partial of turn.partials())
    expectTypeOf(partial.tags).toEqualTypeOf<readonly string[] | undefined>();
  expectTypeOf((await turn.final()).pending).toEqualTypeOf<ToolEntry[]>();
});

test("a sub-agent needs its tools' context from its parent", () => {
  const helper = threadTool({ name: 'helper', client, options: { model: 'm', tools: [whoAmI] } });
  new Thread(client, { model: 'm', tools: [helper], context: { user: 'a' } });
  // @ts-expect-error The context has no user.
  new Thread(client, { model: 'm', tools: [helper], context: { id: 1 } });
});

test('a sub-agent with a context of its own needs none from its parent', () => {
  const options = { model: 'm', tools: [whoAmI], context: { user: 'robot' } };
  new Thread(client, { model: 'm', tools: [threadTool({ name: 'helper', client, options })], context: { id: 1 } });
  const guarded = threadTool({
    name: 'helper',
    client,
    options,
    needsApproval: (_, { context }: ToolContext<{ id: number }>) => context.id > 1,
  });
  new Thread(client, { model: 'm', tools: [guarded], context: { id: 1 } });
  // @ts-expect-error needsApproval gets the parent's context, which has no id.
  new Thread(client, { model: 'm', tools: [guarded], context: { user: 'a' } });
  // @ts-expect-error Its own context has no user.
  threadTool({ name: 'helper', client, options: { model: 'm', tools: [whoAmI], context: { id: 1 } } });
});

test("output.render gets a generator's result", () => {
  defineTool({
    name: 'returns',
    async *execute() {
      yield 'working';
      return { pages: 3 };
    },
    output: { render: (_, value) => expectTypeOf(value).toEqualTypeOf<{ pages: number }>() },
  });
  defineTool({
    name: 'yields',
    parameters: z.object({ count: z.number() }),
    *execute({ count }) {
      yield { count };
    },
    output: { render: (_, value) => expectTypeOf(value).toEqualTypeOf<{ count: number }>() },
  });
});
