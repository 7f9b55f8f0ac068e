import { decodeArguments, invalidArgumentsResult } from '../../answer/tool-mode.ts';
import type { PresentableCall } from '../../cards/present.ts';
import { callView, resultView } from '../../cards/present.ts';
import type { JsonValue, ToolCard, ToolResult } from '../../cards/types.ts';
import type { ToolOutcome } from '../../client/middleware/types.ts';
import { messageOf, ResponsesError, usageError } from '../../errors.ts';
import type { Call, NamedCall } from '../../protocol/calls.ts';
import { argumentsOf, nameOf, parseArguments } from '../../protocol/calls.ts';
import type { CustomTool, FunctionTool } from '../../protocol/tools.ts';
import { formatIssues } from '../../schema/json-value.ts';
import type { PartialReader } from '../../schema/partial/partial-reader.ts';
import { createPartialReader } from '../../schema/partial/partial-reader.ts';
import type { Decoded, PreparedSchema } from '../../schema/prepare.ts';
import { errorText, outputItem, resultText } from '../history/calls.ts';
import type { CallResult } from '../history/steps.ts';
import type { Ready, Settled, ToolContext, ToolHandler, Waiting } from './handler.ts';
import { failedCall } from './handler.ts';
import type { ToolOptions } from './tool-options.ts';
import { toolMeta, toolOutput } from './tool-output.ts';

/** Runs the calls of a function or a custom tool from `defineTool()`. */
export class NamedToolHandler implements ToolHandler<NamedCall> {
  readonly definitions: readonly [FunctionTool | CustomTool];
  readonly #behaviour: ToolOptions<unknown, unknown>;
  /** Absent for a custom tool. */
  readonly #schema: PreparedSchema | undefined;

  constructor(
    definition: FunctionTool | CustomTool,
    behaviour: ToolOptions<unknown, unknown>,
    schema?: PreparedSchema,
  ) {
    this.definitions = [definition];
    this.#behaviour = behaviour;
    this.#schema = schema;
  }

  /** A thread declares no namespaces, so the one that a tool search gives a call says nothing. */
  owns(call: Call): call is NamedCall {
    const [{ type, name }] = this.definitions;
    return call.type === (type === 'custom' ? 'custom_tool_call' : 'function_call') && call.name === name;
  }

  async prepare(
    call: NamedCall,
    context: ToolContext,
    { approved }: { approved: boolean },
  ): Promise<Settled | Waiting | Ready> {
    const text = argumentsOf(call);
    const decoded: Decoded<unknown> = this.#schema ? await decodeArguments(text, this.#schema) : { value: text };
    if (decoded.issues) {
      const message = `The model's arguments for ${call.name} do not match its schema. ${formatIssues(decoded.issues, 5)}.`;
      const error = new ResponsesError(message, { kind: 'invalid_output', code: 'invalid_arguments', ...decoded });
      return failedCall(call, invalidArgumentsResult(decoded), error);
    }
    const args = decoded.value;
    const { needsApproval: rule = false } = this.#behaviour;
    if (!approved && (typeof rule === 'function' ? await rule(args, context) : rule)) return { state: 'waiting' };
    return {
      state: 'ready',
      run: async (running) => this.#outcome(args, await this.#behaviour.execute(args, running)),
      resultItem: (output) => outputItem(call, output),
    };
  }

  card(call: NamedCall, result: CallResult | undefined): ToolCard {
    const schema = this.#schema;
    return namedCard(call, result, {
      presenters: this.#behaviour,
      decode: (text) => (schema ? schema.decodeSync(parseArguments(text)) : { value: text }),
    });
  }

  partialReader(): PartialReader {
    return this.#schema?.partialReader() ?? createPartialReader();
  }

  #outcome(args: unknown, value: unknown): ToolOutcome & { meta?: JsonValue } {
    const { output: parts } = this.#behaviour;
    try {
      const output = toolOutput(parts?.render ? synchronous(parts.render(args, value)) : value);
      return { output, isError: false, meta: toolMeta(synchronous(parts?.presentationMeta?.(args, value))) };
    } catch (error) {
      return {
        output: errorText(`The tool ran, but its result cannot be used. ${messageOf(error)}`),
        isError: true,
        error,
      };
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
  throw usageError('output.render and output.presentationMeta cannot be async. Do the waiting in execute.');
}
