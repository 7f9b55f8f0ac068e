import { excerpt, messageOf, ResponsesError, usageError } from '../errors.ts';
import { formatIssues } from '../schema/json-value.ts';
import { decodeArguments, invalidArgumentsResult } from '../schema/tool-mode.ts';
import { onAbort, startTimer } from '../transport/abort.ts';
import { argumentsOf, callAt, errorResult, isNamedCall, type NamedCall, outputItem } from './calls.ts';
import { callCard } from './cards.ts';
import type { DefinedTool, ToolContext } from './define-tool.ts';
import type { ToolCallEvent, ToolResultEvent } from './events.ts';
import { isHalfWritten } from './record.ts';
import { type CallRecord, type CallResult, itemKey, jsonCopy, type ResponseStep } from './steps.ts';
import { toolMeta, toolOutput } from './tool-output.ts';
import type { Toolbox } from './toolbox.ts';

export interface RunnerSettings {
  toolbox: Toolbox;
  concurrency: number;
  timeoutMs: number;
  signal: AbortSignal;
}

interface Outcome {
  result: CallResult;
  error?: unknown;
}

export const CUT_OFF = 'The response was cut off before it was whole, so this call did not run.';

/** Enough for a compiler's complaint, without letting a runaway message fill the context. */
const MAX_ERROR_LENGTH = 16_384;

/** Gives the calls of one response their results. */
export class CallRunner {
  readonly #step: ResponseStep;
  readonly #settings: RunnerSettings;

  constructor(step: ResponseStep, settings: RunnerSettings) {
    this.#step = step;
    this.#settings = settings;
  }

  callEvent(record: CallRecord): ToolCallEvent {
    return { type: 'tool.call', ...callCard(this.#step, record, this.#settings.toolbox) };
  }

  /** Closes a call with an error, without running it. */
  refuse(record: CallRecord, reason: string): ToolResultEvent {
    return this.settle(record, { result: errorResult(callAt(this.#step, record), reason) });
  }

  settle(record: CallRecord, { result, ...cause }: Outcome): ToolResultEvent {
    delete record.pending;
    record.result = result;
    const { item, isError = false } = result;
    const hasOutput = item.type === 'function_call_output' || item.type === 'custom_tool_call_output';
    return {
      type: 'tool.result',
      ...callCard(this.#step, record, this.#settings.toolbox),
      ...(hasOutput && { output: jsonCopy(item.output) }),
      isError,
      ...cause,
    };
  }

  /**
   * Runs calls side by side, and yields their results as they come. Each is recorded the moment that it is known,
   * whether or not anyone takes its event. A call that needs approval, and has none, is left pending.
   */
  async *run(records: readonly CallRecord[], { approved }: { approved: boolean }): AsyncGenerator<ToolResultEvent> {
    const { concurrency, signal } = this.#settings;
    const queue = records.values();
    const events: ToolResultEvent[] = [];
    let wake = (): void => {};
    const work = async (): Promise<void> => {
      for (const record of queue) {
        if (signal.aborted) return;
        const outcome = await this.#handle(record, approved);
        // Work that was done after an abort still counts, unless a later turn has closed the call.
        if (record.result || (signal.aborted && (!outcome || outcome.result.isError))) continue;
        if (outcome) events.push(this.settle(record, outcome));
        else record.pending = true;
        wake();
      }
    };

    let finished = false;
    const workers = Promise.all(Array.from({ length: Math.min(concurrency, records.length) }, work));
    const finish = (): void => {
      finished = true;
      wake();
    };
    workers.then(finish, finish);
    while (!finished || events.length > 0) {
      if (events.length > 0) yield* events.splice(0);
      else await new Promise<void>((resolve) => (wake = resolve));
    }
    await workers;
  }

  /** `undefined` for a call that has to wait. */
  async #handle(record: CallRecord, approved: boolean): Promise<Outcome | undefined> {
    const { toolbox, signal } = this.#settings;
    const call = callAt(this.#step, record);
    const fail = (reason: string, error: unknown): Outcome => ({ result: errorResult(call, reason), error });

    if (isHalfWritten(call)) {
      const reason = 'The arguments stop midway and are not valid JSON, so the call did not run. Send them whole.';
      return fail(reason, new ResponsesError(reason, { kind: 'incomplete' }));
    }
    if (call.type === 'mcp_approval_request') {
      const item = { type: 'mcp_approval_response', approval_request_id: call.id, approve: true } as const;
      return approved ? { result: { item } } : undefined;
    }
    if (!isNamedCall(call)) {
      const error = usageError(`A thread cannot run a ${call.type}. Offer the same power through defineTool().`);
      return fail('This tool is not available here.', error);
    }
    const tool = toolbox.find(call);
    if (!tool) {
      const reason = `There is no tool named "${excerpt(String(call.name), 80)}". The tools are: ${toolbox.names.join(', ') || 'none'}.`;
      return fail(reason, new ResponsesError(reason, { kind: 'invalid_output', code: 'unknown_tool' }));
    }
    const decoded = tool.schema ? await decodeArguments(argumentsOf(call), tool.schema) : { value: argumentsOf(call) };
    if ('issues' in decoded && decoded.issues) {
      const message = `The model's arguments for ${call.name} do not match its schema. ${formatIssues(decoded.issues, 5)}.`;
      const error = new ResponsesError(message, { kind: 'invalid_output', code: 'invalid_arguments', ...decoded });
      return fail(invalidArgumentsResult(decoded), error);
    }

    const context = { signal, callId: call.call_id, key: itemKey(this.#step.key, record.index) };
    try {
      const { needsApproval } = tool.behaviour;
      const asks =
        !approved &&
        (typeof needsApproval === 'function' ? await needsApproval(decoded.value, context) : needsApproval);
      if (asks || signal.aborted) return undefined;
      return resultOf(call, tool, decoded.value, await this.#execute(tool, decoded.value, context));
    } catch (thrown) {
      return fail(describe(thrown), thrown);
    }
  }

  async #execute({ behaviour }: DefinedTool, args: unknown, context: ToolContext): Promise<unknown> {
    const { signal, timeoutMs } = this.#settings;
    const controller = new AbortController();
    const stopListening = onAbort(signal, () => controller.abort(signal.reason));
    let expire: (error: ResponsesError) => void;
    const expiry = new Promise<never>((_, reject) => (expire = reject));
    const timer = startTimer(timeoutMs, () => {
      const message = `${behaviour.name} timed out after ${timeoutMs} ms. It may or may not have taken effect.`;
      const error = new ResponsesError(message, { kind: 'timeout' });
      expire(error);
      controller.abort(error);
    });
    controller.signal.addEventListener('abort', () => clearTimeout(timer));
    try {
      return await Promise.race([expiry, behaviour.execute(args, { ...context, signal: controller.signal })]);
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }
}

function resultOf(call: NamedCall, { behaviour: { output } }: DefinedTool, args: unknown, value: unknown): Outcome {
  try {
    const item = outputItem(call, toolOutput(output?.render ? synchronous(output.render(args, value)) : value));
    const meta = toolMeta(synchronous(output?.presentationMeta?.(args, value)));
    return { result: { item, ...(meta !== undefined && { meta }) } };
  } catch (error) {
    return { result: errorResult(call, `The tool ran, but its result cannot be used. ${messageOf(error)}`), error };
  }
}

function synchronous(value: unknown): unknown {
  if (!(value instanceof Promise)) return value;
  value.catch(() => {});
  throw usageError('output.render and output.presentationMeta cannot be async. Do the waiting in execute.');
}

function describe(thrown: unknown): string {
  try {
    const said = typeof thrown === 'object' && thrown && 'message' in thrown ? thrown.message : thrown;
    const text = typeof said === 'object' ? JSON.stringify(said) : String(said);
    return text.slice(0, MAX_ERROR_LENGTH) || 'The tool failed.';
  } catch {
    return 'The tool failed.';
  }
}
