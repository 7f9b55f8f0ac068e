import type { InputItem } from '../protocol/items.ts';
import { isObject } from '../protocol/json.ts';
import { callOf, resultOf } from './hosted-views.ts';
import { soundView } from './present.ts';
import type { ToolCard } from './types.ts';
import { isCallView, isResultView } from './view-schemas.ts';

/** The card of a built-in tool's call. */
export interface HostedCard extends ToolCard {
  /** The call that it draws. */
  item: InputItem;
}

/** For the calls whose result is an item of its own: that item's type. */
const OUTPUT_TYPES = new Map<unknown, string>([
  ['shell_call', 'shell_call_output'],
  ['local_shell_call', 'local_shell_call_output'],
  ['apply_patch_call', 'apply_patch_call_output'],
]);

/**
 * The card of one built-in tool's call, finished or still streaming; `undefined` for any other item. Shell and patch
 * calls have their result in a second item: pass it as `output`. Never throws.
 */
export function hostedCard(item: InputItem, output?: InputItem): ToolCard | undefined {
  const present = callOf(item);
  if (!present) return undefined;
  // Items reach us with their incidental fields unchecked, so these views get the same scrutiny as a user's.
  const call = soundView(isCallView, present) ?? { card: 'generic', title: String(item.type) };
  const presentResult = resultOf(item, output);
  if (!presentResult) return { call };
  return { call, result: soundView(isResultView, presentResult) ?? { card: 'generic' } };
}

/** The cards of the built-in tools' calls in a response's `output` or a history, in order, each with its result. */
export function hostedCards(items: readonly InputItem[]): HostedCard[] {
  const outputs = new Map<InputItem, InputItem>();
  // Some servers reuse a call_id in every response, so a result belongs to the latest call that has it.
  const latestCalls = new Map<string, InputItem>();
  for (const item of items) {
    if (!isObject(item)) continue;
    const outputType = OUTPUT_TYPES.get(item.type);
    const ids = [item.call_id, item.id].filter((id) => typeof id === 'string');
    if (outputType) {
      for (const id of ids) latestCalls.set(`${outputType} ${id}`, item);
    } else {
      const call = latestCalls.get(`${item.type} ${ids[0]}`);
      if (call) outputs.set(call, item);
    }
  }
  return items.flatMap((item) => {
    const card = hostedCard(item, outputs.get(item));
    return card ? [{ item, ...card }] : [];
  });
}
