import * as z from 'zod/mini';
import type { ToolCallView, ToolResultView } from './types.ts';

/** Stops at the first bad member. `z.array` reports every one, which overflows the stack on a long enough list. */
function listOf<Member>(member: z.ZodMiniType<Member>): z.ZodMiniType<Member[]> {
  return z.custom<Member[]>((value) => Array.isArray(value) && value.every((entry) => z.validate(member, entry)));
}

const maybeText = (): z.ZodMiniType<string | undefined> => z.optional(z.string());
const content = () => z.optional(listOf(z.object({ type: z.literal('text'), text: z.string() })));
const diffs = () => listOf(z.object({ path: z.string(), oldText: z.nullable(z.string()), newText: z.string() }));

function callSchema(): z.ZodMiniType<ToolCallView> {
  const title = z.string();
  const locations = z.optional(listOf(z.object({ path: z.string(), line: z.optional(z.number()) })));
  const kind = z.optional(z.enum(['read', 'edit', 'delete', 'move', 'search', 'execute', 'fetch', 'other']));
  return z.union([
    z.object({ card: z.literal('generic'), title, kind, content: content(), locations }),
    z.object({ card: z.literal('terminal'), title, description: maybeText(), cwd: maybeText() }),
    z.object({ card: z.literal('diff'), title, diffs: diffs(), locations }),
  ]);
}

function resultSchema(): z.ZodMiniType<ToolResultView> {
  const title = maybeText();
  const absent = z.optional(z.never());
  const terminal = { card: z.literal('terminal'), title, output: maybeText() };
  const search = { card: z.literal('search'), title, truncated: z.boolean(), total: z.number() };
  const web = { card: z.literal('web'), title, truncated: z.boolean() };
  const matches = listOf(z.object({ lineNumber: z.number(), line: z.string() }));
  const source = z.object({ url: z.string(), title, snippet: maybeText(), publishedAt: maybeText() });
  return z.union([
    z.object({ card: z.literal('generic'), title, content: content() }),
    z.object({ ...terminal, exitCode: z.optional(z.number()), signal: absent }),
    z.object({ ...terminal, exitCode: absent, signal: z.string() }),
    z.object({ card: z.literal('diff'), title, diffs: diffs() }),
    z.object({ ...search, shape: z.literal('matches'), files: listOf(z.object({ path: z.string(), matches })) }),
    z.object({ ...search, shape: z.literal('paths'), paths: listOf(z.string()) }),
    z.object({
      card: z.literal('read'),
      title,
      path: z.string(),
      offset: z.number(),
      lines: listOf(z.object({ number: z.number(), text: z.string() })),
      totalLines: z.number(),
      lang: maybeText(),
      content: content(),
    }),
    z.object({ ...web, kind: z.literal('search'), sources: listOf(source), answer: maybeText() }),
    z.object({ ...web, kind: z.literal('fetch'), url: z.string(), statusCode: z.number() }),
  ]);
}

let calls: z.ZodMiniType<ToolCallView> | undefined;
let results: z.ZodMiniType<ToolResultView> | undefined;

export function isCallView(value: unknown): value is ToolCallView {
  calls ??= callSchema();
  return z.validate(calls, value);
}

export function isResultView(value: unknown): value is ToolResultView {
  results ??= resultSchema();
  return z.validate(results, value);
}
