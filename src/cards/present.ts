import { tryParseJson } from '../core/json.ts';
import { hasLongNumber } from '../core/long-numbers.ts';
import { MAX_JSON_DEPTH, nestsDeeperThan } from '../schema/json-value.ts';
import type {
  GenericCallView,
  GenericResultView,
  Presenters,
  ToolCallView,
  ToolResult,
  ToolResultView,
} from './types.ts';
import { isCallView, isResultView } from './view-schemas.ts';

/** A stored call, with what is known today about its tool. */
export interface PresentableCall<Args = unknown> {
  name: string;
  /** As the model wrote them: JSON text, or a custom tool's free text. */
  arguments: string;
  /** Absent for an unknown tool. */
  presenters?: Presenters<Args> | undefined;
  /** Parses and validates `arguments`. May throw; anything without a `value` key gives the generic card. */
  decode?: ((rawArguments: string) => { value: Args } | { issues: unknown } | undefined) | undefined;
}

/** The view of a call: its presenter's, or else the generic card. Never throws. */
export function callView<Args>(call: PresentableCall<Args>): ToolCallView {
  const view = soundView(isCallView, () => {
    const args = call.presenters?.presentCall && argumentsOf(call);
    return args && call.presenters?.presentCall?.(args.value);
  });
  return view ?? genericCallView(call.name, call.arguments);
}

/** The view of a result: its presenter's, or else the generic card. `call` is undefined if it is lost. Never throws. */
export function resultView<Args>(call: PresentableCall<Args> | undefined, result: ToolResult): ToolResultView {
  return presentedResult(call, result) ?? { card: 'generic', content: result.content.map((block) => ({ ...block })) };
}

/** The view that a tool's own presenter makes of a result, if it makes a sound one. Never throws. */
export function presentedResult<Args>(
  call: PresentableCall<Args> | undefined,
  result: ToolResult,
): ToolResultView | undefined {
  return soundView(isResultView, () => {
    const args = call?.presenters?.presentResult && argumentsOf(call);
    // A copy, so that a presenter cannot change what is saved.
    return args && call?.presenters?.presentResult?.(args.value, structuredClone(result));
  });
}

export function genericCallView(title: string, rawArguments: string): GenericCallView {
  if (rawArguments === '') return { card: 'generic', title };
  // Parsing would round a long id, and the card would then show another one than the call has.
  const parsed = hasLongNumber(rawArguments) ? undefined : tryParseJson(rawArguments);
  // A view has to survive `JSON.stringify`, which recurses.
  const usable = parsed !== undefined && parsed !== null && !nestsDeeperThan(MAX_JSON_DEPTH, parsed);
  return { card: 'generic', title, rawInput: usable ? parsed : rawArguments };
}

export function textView(text: string | null | undefined): GenericResultView {
  return { card: 'generic', content: text ? [{ type: 'text', text }] : [] };
}

export function errorView(reason: string): GenericResultView {
  return textView(`Error: ${reason}`);
}

function argumentsOf<Args>(call: PresentableCall<Args>): { value: Args } | undefined {
  const decoded = call.decode?.(call.arguments);
  return decoded && 'value' in decoded ? decoded : undefined;
}

/** What `present` returns, as plain JSON with no `undefined` keys, provided that it is a well-formed view. */
export function soundView<View>(isView: (value: unknown) => value is View, present: () => unknown): View | undefined {
  try {
    const returned = present();
    if (!returned) return undefined;
    // An async presenter's rejection would otherwise end the process.
    Promise.resolve(returned).catch(() => {});
    const view: unknown = JSON.parse(JSON.stringify(returned));
    return isView(view) ? view : undefined;
  } catch {
    return undefined;
  }
}
