import type { Layers } from '../../client/middleware/layers.ts';
import { runLayers } from '../../client/middleware/layers.ts';
import type { ToolOutcome } from '../../client/middleware/types.ts';
import { onAbort, startTimer } from '../../core/abort.ts';
import { abortedError, ResponsesError } from '../../errors.ts';
import type { Call } from '../../protocol/calls.ts';
import { argumentsOf, callIdOf, nameOf } from '../../protocol/calls.ts';
import { errorText, isHalfWritten, resultText } from '../history/calls.ts';
import type { Ready, Settled, ToolContext, Waiting } from './handler.ts';
import { failedCall } from './handler.ts';
import { toolOutput } from './tool-output.ts';
import type { Toolbox } from './toolbox.ts';

export interface CallSettings {
  threadId: string;
  toolbox: Toolbox;
  middleware: Layers['tool'];
  timeoutMs: number;
  signal: AbortSignal;
}

type RunOutcome = Awaited<ReturnType<Ready['run']>>;

/** Enough for a compiler's complaint, without letting a runaway message fill the context. */
const MAX_ERROR_LENGTH = 16_384;

/** Checks one call and, if it need not wait, runs it. It rejects only for an abort, or for a middleware that throws. */
export async function runCall(
  call: Call,
  { key, approved }: { key: string; approved: boolean },
  { threadId, toolbox, middleware, timeoutMs, signal }: CallSettings,
): Promise<Settled | Waiting> {
  if (isHalfWritten(call)) {
    const reason = 'The arguments stop midway and are not valid JSON, so the call did not run. Send them whole.';
    return failedCall(call, reason, new ResponsesError(reason, { kind: 'incomplete' }));
  }
  const context = { signal, callId: callIdOf(call), key };
  const prepared = await toolbox
    .handlerFor(call)
    .prepare(call, context, { approved })
    .catch((thrown) => failedCall(call, describe(thrown), thrown));
  if (prepared.state !== 'ready') return prepared;

  const name = nameOf(call);
  let own: RunOutcome | undefined;
  const run = async (): Promise<ToolOutcome> => {
    if (signal.aborted) throw abortedError(signal.reason);
    own = await runInTime(prepared, name, context, timeoutMs);
    return own;
  };
  const info = { ...context, threadId, name, arguments: argumentsOf(call) };
  const outcome = await runLayers(middleware, info, run, ({ output }) => output !== undefined);
  const output = outcome === own ? outcome.output : toolOutput(outcome.output);
  if (outcome.isError) return failedCall(call, resultText(output), outcome.error);
  const meta = own?.meta;
  return { state: 'settled', result: { item: prepared.resultItem(output), ...(meta !== undefined && { meta }) } };
}

/** The tool gets a signal of its own, which also aborts when its time is up. */
async function runInTime(ready: Ready, name: string, context: ToolContext, timeoutMs: number): Promise<RunOutcome> {
  const controller = new AbortController();
  const stopListening = onAbort(context.signal, () => controller.abort(context.signal.reason));
  let expire: (error: ResponsesError) => void;
  const expiry = new Promise<never>((_, reject) => (expire = reject));
  const timer = startTimer(timeoutMs, () => {
    const message = `${name} timed out after ${timeoutMs} ms. It may or may not have taken effect.`;
    const error = new ResponsesError(message, { kind: 'timeout' });
    expire(error);
    controller.abort(error);
  });
  controller.signal.addEventListener('abort', () => clearTimeout(timer));
  try {
    return await Promise.race([expiry, ready.run({ ...context, signal: controller.signal })]);
  } catch (error) {
    return { output: errorText(describe(error)), isError: true, error };
  } finally {
    clearTimeout(timer);
    stopListening();
  }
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
