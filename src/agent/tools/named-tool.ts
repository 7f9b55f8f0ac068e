import type { PresentableCall } from '../../cards/present.ts';
import { callView, presentedResult, resultView } from '../../cards/present.ts';
import type { ToolCard, ToolResult, ToolResultView } from '../../cards/types.ts';
import type { Call, NamedCall } from '../../protocol/calls.ts';
import { argumentsOf, isNamedCall, nameOf } from '../../protocol/calls.ts';
import { dottedName, namespaceOf } from '../../protocol/namespaces.ts';
import type { CustomTool, FunctionTool } from '../../protocol/tools.ts';
import type { PartialReader } from '../../schema/partial/partial-reader.ts';
import { outputItem, resultText } from '../history/calls.ts';
import type { CallResult } from '../history/steps.ts';
import type { CallInput } from './call-input.ts';
import { resultOf } from './execute.ts';
import type { Done, Failure, Host, Ready, ToolContext, ToolHandler, Waiting } from './handler.ts';
import { thrownBy } from './handler.ts';
import type { ToolOptions } from './tool-options.ts';
import { isError, isUnusableResult, isWebResponse, toolMeta, toolOutput, unusableResult } from './tool-output.ts';
import { contentOf, failureOf } from './web-response.ts';

/** A tool's options. It has no `execute` if a subclass does the work. */
export type Behaviour = Partial<ToolOptions<unknown, unknown>> & { name: string };

/** Runs the calls of a function or a custom tool from `defineTool()`. */
export class NamedToolHandler implements ToolHandler<NamedCall> {
  readonly definitions: readonly [FunctionTool | CustomTool];
  readonly privateProgress: boolean;
  readonly #behaviour: Behaviour;
  readonly #input: CallInput;

  constructor(definition: FunctionTool | CustomTool, behaviour: Behaviour, input: CallInput) {
    this.definitions = [definition];
    this.privateProgress = behaviour.privateProgress ?? false;
    this.#behaviour = behaviour;
    this.#input = input;
  }

  /** Some servers call a custom tool as a function. Namespaces are for the `Toolbox` to tell apart. */
  owns(call: Call): call is NamedCall {
    const [{ type, name }] = this.definitions;
    return isNamedCall(call) && call.name === name && (type === 'custom' || call.type === 'function_call');
  }

  async prepare(
    call: NamedCall,
    context: ToolContext,
    { approved }: { approved: boolean },
  ): Promise<Failure | Waiting | Ready> {
    const input = await this.#input.read(call);
    if ('state' in input) return input;
    const args = input.value;
    const { needsApproval: rule = false } = this.#behaviour;
    if (!approved && (typeof rule === 'function' ? await rule(args, context) : rule)) return { state: 'waiting' };
    return {
      state: 'ready',
      run: (running, host) => this.run(args, running, host),
      resultItem: (output) => outputItem(call, output),
    };
  }

  card(call: NamedCall, result: CallResult | undefined): ToolCard {
    return namedCard(call, result, { presenters: this.#behaviour, decode: () => this.#input.readNow(call) });
  }

  presentedResult(call: NamedCall, result: CallResult): ToolResultView | undefined {
    const tool = { presenters: this.#behaviour, decode: () => this.#input.readNow(call) };
    return presentedResult({ name: nameOf(call), arguments: argumentsOf(call), ...tool }, toolResult(result));
  }

  partialReader(): PartialReader {
    return this.#input.partialReader();
  }

  protected async run(args: unknown, context: ToolContext, _host: Host): ReturnType<Ready['run']> {
    return this.#split(args, await resultOf(this.#behaviour.execute?.(args, context), context), context.signal);
  }

  /** Splits the value of `execute` between the model and the card. */
  async #split(args: unknown, value: unknown, signal: AbortSignal): Promise<Done | Failure> {
    const { name, output: parts } = this.#behaviour;
    try {
      const shown = parts?.render ? synchronous(parts.render(args, value)) : value;
      // An error that is returned says the same as one that is thrown.
      if (isError(shown)) return thrownBy(name, shown);
      if (isWebResponse(shown) && !shown.ok) return thrownBy(name, await failureOf(shown, signal));
      const output = toolOutput(isWebResponse(shown) ? await contentOf(shown, signal) : shown);
      return { state: 'done', output, meta: toolMeta(synchronous(parts?.presentationMeta?.(args, value))) };
    } catch (error) {
      const failure = thrownBy(name, error, isUnusableResult(error) ? error.message : '');
      return { ...failure, reason: `The tool ran, but its result cannot be used. ${failure.reason}`.trimEnd() };
    }
  }
}

/** The card of a function or custom call. Without presenters it is the generic one. */
export function namedCard(
  call: NamedCall,
  result: CallResult | undefined,
  tool?: Pick<PresentableCall, 'presenters' | 'decode'>,
): ToolCard {
  // Whoever approves a call has to see which of two tools with one name it is for.
  const name = dottedName({ name: nameOf(call), namespace: namespaceOf(call) });
  const presentable = { name, arguments: argumentsOf(call), ...tool };
  return { call: callView(presentable), ...(result && { result: resultView(presentable, toolResult(result)) }) };
}

function toolResult({ item, isError = false, meta }: CallResult): ToolResult {
  const text = resultText('output' in item ? item.output : undefined);
  return { content: [{ type: 'text', text }], isError, ...(meta !== undefined && { meta }) };
}

function synchronous(value: unknown): unknown {
  if (!(value instanceof Promise)) return value;
  value.catch(() => {});
  throw unusableResult('output.render and output.presentationMeta cannot be async. Do the waiting in execute.');
}
