import { resultsByCall } from '../protocol/calls.ts';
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
  const results = resultsByCall(items);
  return items.flatMap((item) => {
    const card = hostedCard(item, results.get(item));
    return card ? [{ item, ...card }] : [];
  });
}
