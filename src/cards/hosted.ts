import type { InputItem } from '../protocol/items.ts';
import { isTyped } from '../protocol/schemas/fields.ts';
import { hostedCallView, hostedResultView } from './hosted-views.ts';
import { soundView } from './present.ts';
import type { ToolCard } from './types.ts';
import { isCallView, isResultView } from './view-schemas.ts';

/** The card of a built-in tool's call. */
export interface HostedCard extends ToolCard {
  /** The call that it draws. */
  item: InputItem;
}

const IRREGULAR_OUTPUTS = new Map([
  ['mcp_approval_request', 'mcp_approval_response'],
  ['tool_search_call', 'tool_search_output'],
]);

function isBuiltInCall(item: unknown): item is { type: string } {
  if (!isTyped(item) || item.type === 'function_call' || item.type === 'custom_tool_call') return false;
  return /_call$|^(program|mcp_list_tools|mcp_approval_request)$/.test(item.type);
}

/**
 * The card of one built-in tool's call, finished or still streaming; `undefined` for any other item. Shell and patch
 * calls have their result in a second item: pass it as `output`. Never throws.
 */
export function hostedCard(item: InputItem, output?: InputItem): ToolCard | undefined {
  if (!isBuiltInCall(item)) return undefined;
  // An item's incidental fields are kept as they were sent, so these views get the same scrutiny as a user's.
  const call = soundView(isCallView, () => hostedCallView(item)) ?? { card: 'generic', title: item.type };
  let pending = false;
  const result = soundView(isResultView, () => {
    const view = hostedResultView(item, output);
    pending = view === undefined;
    return view;
  });
  return pending ? { call } : { call, result: result ?? { card: 'generic' } };
}

/** The cards of the built-in tools' calls in a response's `output` or a history, in order, each with its result. */
export function hostedCards(items: readonly InputItem[]): HostedCard[] {
  const calls: { item: InputItem; output?: InputItem }[] = [];
  // Some servers reuse a call_id in every response, so a result belongs to the latest call that has it.
  const latest = new Map<string, (typeof calls)[number]>();
  for (const item of items) {
    if (isBuiltInCall(item)) {
      const call = { item };
      calls.push(call);
      const outputType = IRREGULAR_OUTPUTS.get(item.type) ?? `${item.type}_output`;
      for (const id of idsOf(item)) latest.set(`${outputType} ${id}`, call);
    } else {
      const [id] = idsOf(item);
      const call = id === undefined ? undefined : latest.get(`${item.type} ${id}`);
      if (call) call.output = item;
    }
  }
  return calls.flatMap(({ item, output }) => {
    const card = hostedCard(item, output);
    return card ? [{ item, ...card }] : [];
  });
}

/** What can tie a result to its call, best first. A local shell's result quotes the call in its `id`. */
function idsOf(item: unknown): string[] {
  if (!isTyped(item)) return [];
  const quoted = item.type === 'mcp_approval_response' ? item.approval_request_id : item.call_id;
  return [quoted, item.id].filter((id): id is string => typeof id === 'string' && id !== '');
}
