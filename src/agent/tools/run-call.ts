import { decodeArguments, invalidArgumentsResult } from '../../answer/tool-mode.ts';
import { onAbort, startTimer } from '../../core/abort.ts';
import { excerpt, messageOf, ResponsesError, usageError } from '../../errors.ts';
import type { Call, NamedCall } from '../../protocol/calls.ts';
import { argumentsOf, isNamedCall, nameOf } from '../../protocol/calls.ts';
import { formatIssues } from '../../schema/json-value.ts';
import { errorResult, isHalfWritten, outputItem } from '../history/calls.ts';
import type { CallResult } from '../history/steps.ts';
import type { DefinedTool, ToolContext } from './define-tool.ts';
import { toolMeta, toolOutput } from './tool-output.ts';
import type { Toolbox } from './toolbox.ts';

export interface CallSettings {
  toolbox: Toolbox;
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Outcome {
  result: CallResult;
  /** The cause of an error result, for the application. */
  error?: unknown;
}

/** Enough for a compiler's complaint, without letting a runaway message fill the context. */
const MAX_ERROR_LENGTH = 16_384;

/** Checks one call and runs it. Gives `undefined` for a call that has to wait. Never rejects. */
export async function runCall(
  call: Call,
  { key, approved }: { key: string; approved: boolean },
  { toolbox, timeoutMs, signal }: CallSettings,
): Promise<Outcome | undefined> {
  if (isHalfWritten(call)) {
    const reason = 'The arguments stop midway and are not valid JSON, so the call did not run. Send them whole.';
    return failure(call, reason, new ResponsesError(reason, { kind: 'incomplete' }));
  }
  if (call.type === 'mcp_approval_request') {
    const item = { type: 'mcp_approval_response', approval_request_id: call.id, approve: true } as const;
    return approved ? { result: { item } } : undefined;
  }
  if (!isNamedCall(call)) {
    const error = usageError(`A thread cannot run a ${call.type}. Offer the same power through defineTool().`);
    return failure(call, 'This tool is not available here.', error);
  }
  const tool = toolbox.find(call);
  if (!tool) {
    const reason = `There is no tool named "${excerpt(nameOf(call), 80)}". The tools are: ${toolbox.names.join(', ') || 'none'}.`;
    return failure(call, reason, new ResponsesError(reason, { kind: 'invalid_output', code: 'unknown_tool' }));
  }
  const decoded = tool.schema ? await decodeArguments(argumentsOf(call), tool.schema) : { value: argumentsOf(call) };
  if ('issues' in decoded && decoded.issues) {
    const message = `The model's arguments for ${call.name} do not match its schema. ${formatIssues(decoded.issues, 5)}.`;
    const error = new ResponsesError(message, { kind: 'invalid_output', code: 'invalid_arguments', ...decoded });
    return failure(call, invalidArgumentsResult(decoded), error);
  }

  const args = decoded.value;
  const context = { signal, callId: call.call_id, key };
  try {
    const waits = !approved && (await needsApproval(tool, args, context));
    if (waits || signal.aborted) return undefined;
    return resultOf(call, tool, args, await execute(tool, args, context, timeoutMs));
  } catch (thrown) {
    return failure(call, describe(thrown), thrown);
  }
}

function failure(call: Call, reason: string, error: unknown): Outcome {
  return { result: errorResult(call, reason), error };
}

function needsApproval({ behaviour }: DefinedTool, args: unknown, context: ToolContext): boolean | Promise<boolean> {
  const { needsApproval: rule = false } = behaviour;
  return typeof rule === 'function' ? rule(args, context) : rule;
}

/** The tool gets a signal of its own, which also aborts when its time is up. */
async function execute(
  { behaviour }: DefinedTool,
  args: unknown,
  context: ToolContext,
  timeoutMs: number,
): Promise<unknown> {
  const controller = new AbortController();
  const stopListening = onAbort(context.signal, () => controller.abort(context.signal.reason));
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

function resultOf(call: NamedCall, { behaviour: { output } }: DefinedTool, args: unknown, value: unknown): Outcome {
  try {
    const item = outputItem(call, toolOutput(output?.render ? synchronous(output.render(args, value)) : value));
    const meta = toolMeta(synchronous(output?.presentationMeta?.(args, value)));
    return { result: { item, ...(meta !== undefined && { meta }) } };
  } catch (error) {
    return failure(call, `The tool ran, but its result cannot be used. ${messageOf(error)}`, error);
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
