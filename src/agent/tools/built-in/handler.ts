import type { Presenters, ToolCard, ToolResultView } from '../../../cards/types.ts';
import { asFunctionCall } from '../../../protocol/built-ins-as-functions.ts';
import type { Call } from '../../../protocol/calls.ts';
import type { ApplyPatchCall, FunctionCall, InputItem, ShellCall, ToolSearchCall } from '../../../protocol/items.ts';
import type { Tool } from '../../../protocol/tools.ts';
import type { PartialReader } from '../../../schema/partial/partial-reader.ts';
import { outputItem, resultText } from '../../history/calls.ts';
import type { CallResult } from '../../history/steps.ts';
import type { CallInput } from '../call-input.ts';
import type { Failure, Ready, ToolContext, ToolHandler, Waiting } from '../handler.ts';
import { NamedToolHandler, namedCard } from '../named-tool.ts';
import type { ToolOptions } from '../tool-options.ts';

type NativeCall = ShellCall | ApplyPatchCall | ToolSearchCall;

/** What sets one built-in tool apart. Its text is what the model reads when the tool is called as a function. */
export interface BuiltIn<Args, Native extends NativeCall> {
  /** The API's type for the tool, and the name of its function. */
  name: string;
  inOrder: boolean;
  input: CallInput;
  /** Our own card, for whatever the application's presenters leave. */
  presenters: Presenters<Args>;
  /** The text for the value of `execute`, or an `Error` if the value reports a failure. Throws for a wrong value. */
  textOf(args: Args, value: unknown): unknown;
  /** The native result for a text. A middleware may have replaced `original`, which is absent if the tool never ran. */
  resultItem(call: Native, text: string, original: string | undefined): InputItem;
  /** The text of a native result. */
  readResult(result: CallResult): string;
}

/**
 * Runs a built-in tool as the function that stands for it, so that it has all that a function has. It takes calls of
 * either form however it was declared, since a history or a server can change the form, and answers each in its own.
 */
export class BuiltInHandler<Args, Native extends NativeCall> implements ToolHandler<Native | FunctionCall> {
  readonly definitions: readonly Tool[];
  readonly inOrder: boolean;
  readonly privateProgress: boolean;
  readonly #tool: BuiltIn<Args, Native>;
  readonly #behaviour: ToolOptions<Args, unknown>;
  readonly #function: NamedToolHandler;

  constructor(definition: Tool, tool: BuiltIn<Args, Native>, options: Omit<ToolOptions<Args, unknown>, 'name'>) {
    const { name, input } = tool;
    this.#tool = tool;
    // Their progress is nearly always the output so far, which a page may not see unasked.
    const { privateProgress = true } = options;
    this.#behaviour = { ...options, name, privateProgress, output: { ...options.output, render: tool.textOf } };
    // Its functions only ever get what `input` has produced.
    const behaviour = this.#behaviour as ToolOptions<unknown, unknown>;
    this.#function = new NamedToolHandler({ type: 'function', name }, behaviour, input);
    this.definitions = [definition];
    this.inOrder = tool.inOrder;
    this.privateProgress = this.#function.privateProgress;
  }

  owns(call: Call): call is Native | FunctionCall {
    return call.type === `${this.#tool.name}_call` || this.#function.owns(call);
  }

  async prepare(
    call: Native | FunctionCall,
    context: ToolContext,
    status: { approved: boolean },
  ): Promise<Failure | Waiting | Ready> {
    const prepared = await this.#function.prepare(functionCallOf(call), context, status);
    if (prepared.state !== 'ready' || call.type === 'function_call') return prepared;
    let original: string | undefined;
    return {
      state: 'ready',
      async run(...given) {
        const ran = await prepared.run(...given);
        if (ran.state === 'done') original = resultText(ran.output);
        return ran;
      },
      resultItem: (output) => this.#tool.resultItem(call, resultText(output), original),
    };
  }

  card(call: Native | FunctionCall, result: CallResult | undefined): ToolCard {
    const { presenters: ours, input } = this.#tool;
    const theirs = this.#behaviour;
    // As in the constructor, the arguments come from `input`.
    const presenters = {
      presentCall: (args: Args) => theirs.presentCall?.(args) ?? ours.presentCall?.(args),
      presentResult: (args: Args, shown) => theirs.presentResult?.(args, shown) ?? ours.presentResult?.(args, shown),
    } satisfies Presenters<Args> as Presenters;
    const asFunction = functionCallOf(call);
    const decode = (): ReturnType<CallInput['readNow']> => input.readNow(asFunction);
    return namedCard(asFunction, result && this.#functionResultOf(call, result), { presenters, decode });
  }

  presentedResult(call: Native | FunctionCall, result: CallResult): ToolResultView | undefined {
    return this.#function.presentedResult(functionCallOf(call), this.#functionResultOf(call, result));
  }

  partialReader(): PartialReader {
    return this.#function.partialReader();
  }

  #functionResultOf(call: Native | FunctionCall, result: CallResult): CallResult {
    if (call.type === 'function_call') return result;
    return { ...result, item: outputItem(functionCallOf(call), this.#tool.readResult(result)) };
  }
}

function functionCallOf(call: NativeCall | FunctionCall): FunctionCall {
  return call.type === 'function_call' ? call : asFunctionCall(call);
}
