import type { ResponsesClient } from 'responses-client';
import { defineTool, Thread, type ToolContext } from 'responses-client/agent';
import { expectTypeOf, test } from 'vitest';
import { z } from 'zod';

declare const client: ResponsesClient;

test('each built-in tool has its own arguments and result', () => {
  defineTool({
    type: 'shell',
    needsApproval: ({ commands }) => commands.length > 1,
    async execute({ commands, timeout_ms }) {
      expectTypeOf(timeout_ms).toEqualTypeOf<number | null>();
      return commands.map((stdout) => ({ stdout, stderr: '', outcome: { type: 'exit', exit_code: 0 } }));
    },
  });
  defineTool({
    type: 'shell',
    async *execute() {
      yield 'building';
      return [{ stdout: '', stderr: '', outcome: { type: 'timeout' } }];
    },
  });
  // @ts-expect-error A command needs an outcome.
  defineTool({ type: 'shell', execute: () => [{ stdout: '', stderr: '' }] });
  defineTool({
    type: 'apply_patch',
    execute(operation) {
      if (operation.type !== 'delete_file') expectTypeOf(operation.diff).toBeString();
    },
  });
  defineTool({ type: 'tool_search', execute: ({ query }) => [query] });
  defineTool({ type: 'tool_search', parameters: z.object({ goal: z.string() }), execute: ({ goal }) => [goal] });
  expectTypeOf(defineTool({ name: 'plain', execute() {} }).definition.name).toEqualTypeOf<string>();
});

test("a thread's context is checked against built-in tools and the members of a namespace", () => {
  const execute = (_: unknown, { context }: ToolContext<{ user: string }>) => context.user;
  const patch = defineTool({ type: 'apply_patch', execute });
  const member = defineTool({ name: 'who', execute });
  new Thread(client, {
    model: 'm',
    tools: [{ type: 'namespace', name: 'n', tools: [member] }, patch],
    context: { user: '' },
  });
  // @ts-expect-error The tool needs a user.
  new Thread(client, { model: 'm', tools: [patch], context: { id: 1 } });
  // @ts-expect-error So does the member.
  new Thread(client, { model: 'm', tools: [{ type: 'namespace', name: 'n', tools: [member] }], context: { id: 1 } });
});
