import type { PresentableCall } from '../../cards/present.ts';
import { callView, resultView } from '../../cards/present.ts';
import type { ToolCard, ToolResult } from '../../cards/types.ts';
import { ResponsesError } from '../../errors.ts';
import type { Call, NamedCall } from '../../protocol/calls.ts';
import { argumentsOf, isNamedCall, nameOf } from '../../protocol/calls.ts';
import type { CustomTool, FunctionTool } from '../../protocol/tools.ts';
import type { PartialReader } from '../../schema/partial/partial-reader.ts';
import { outputItem, resultText } from '../history/calls.ts';
import type { CallResult } from '../history/steps.ts';
import type { CallInput } from './call-input.ts';
import type { Done, Failure, Ready, ToolContext, ToolHandler, Waiting } from './handler.ts';
import { thrownBy } from './handler.ts';
import type { ToolOptions } from './tool-options.ts';
import { toolMeta, toolOutput, UNUSABLE_RESULT, unusableResult } from './tool-output.ts';

/** Runs the calls of a function or a custom tool from `defineTool()`. */
export class NamedToolHandler implements ToolHandler<NamedCall> {
  readonly definitions: readonly [FunctionTool | CustomTool];
  readonly #behaviour: ToolOptions<unknown, unknown>;
  readonly #input: CallInput;

  constructor(definition: FunctionTool | CustomTool, behaviour: ToolOptions<unknown, unknown>, input: CallInput) {
    this.definitions = [definition];
    this.#behaviour = behaviour;
    this.#input = input;
  }

  /**
   * Some servers call a custom tool as a function. A thread declares no namespaces, so the one that a tool search gives
   * a call says nothing.
   */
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
      run: async (running) => this.#split(args, await this.#behaviour.execute(args, running)),
      resultItem: (output) => outputItem(call, output),
    };
  }

  card(call: NamedCall, result: CallResult | undefined): ToolCard {
    return namedCard(call, result, { presenters: this.#behaviour, decode: () => this.#input.readNow(call) });
  }

  partialReader(): PartialReader {
    return this.#input.partialReader();
  }

  /** Splits the value of `execute` between the model and the card. */
  #split(args: unknown, value: unknown): Done | Failure {
    const { name, output: parts } = this.#behaviour;
    try {
      const output = toolOutput(parts?.render ? synchronous(parts.render(args, value)) : value);
      return { state: 'done', output, meta: toolMeta(synchronous(parts?.presentationMeta?.(args, value))) };
    } catch (error) {
      // Our own complaints about a value say nothing of what it holds.
      const isOurs = error instanceof ResponsesError && error.code === UNUSABLE_RESULT;
      const failure = thrownBy(name, error, isOurs ? error.message : '');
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
  const presentable = { name: nameOf(call), arguments: argumentsOf(call), ...tool };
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
