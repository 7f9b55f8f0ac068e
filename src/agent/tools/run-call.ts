import type { Layers } from '../../client/middleware/layers.ts';
import { runLayers } from '../../client/middleware/layers.ts';
import type { ToolOutcome } from '../../client/middleware/types.ts';
import { onAbort, startTimer } from '../../core/abort.ts';
import { asObjects } from '../../core/json.ts';
import type { WarningHandler } from '../../core/warning.ts';
import { abortedError, ResponsesError } from '../../errors.ts';
import type { Call } from '../../protocol/calls.ts';
import { argumentsOf, callIdOf, nameOf } from '../../protocol/calls.ts';
import { errorText, isHalfWritten, resultText } from '../history/calls.ts';
import type { Done, Failure, Ready, Settled, ToolContext, Waiting } from './handler.ts';
import { failedCall, thrownBy } from './handler.ts';
import { toolOutput } from './tool-output.ts';
import type { Toolbox } from './toolbox.ts';

export interface CallSettings {
  threadId: string;
  context: unknown;
  toolbox: Toolbox;
  middleware: Layers['tool'];
  timeoutMs: number;
  signal: AbortSignal;
  warn: WarningHandler;
}

interface CallState {
  key: string;
  approved: boolean;
  /** Called when the tool or its middleware is about to run. Until then, the call is known to have had no effect. */
  onStart(): void;
}

/** Checks one call and, if it need not wait, runs it. It rejects only for an abort, or for a middleware that throws. */
export async function runCall(
  call: Call,
  { key, approved, onStart }: CallState,
  settings: CallSettings,
): Promise<Settled | Waiting> {
  const { threadId, toolbox, middleware, timeoutMs, signal, warn } = settings;
  if (isHalfWritten(call)) {
    const reason = 'The arguments stop midway and are not valid JSON, so the call did not run. Send them whole.';
    return failedCall(call, reason, new ResponsesError(reason, { kind: 'incomplete' }));
  }
  const name = nameOf(call);
  const identity = { signal, callId: callIdOf(call), key };
  const context = { ...identity, context: settings.context };
  const handler = toolbox.handlerFor(call);
  const prepared = await handler.prepare(call, context, { approved }).catch((thrown) => thrownBy(name, thrown));
  const report = ({ withheld }: Failure): void => {
    if (withheld && !signal.aborted) warn(withheld);
  };
  if (prepared.state === 'failed') {
    report(prepared);
    return failedCall(call, prepared.reason, prepared.error);
  }
  if (prepared.state !== 'ready') return prepared;

  let own: (ToolOutcome & Pick<Done, 'meta'>) | undefined;
  const run = async (): Promise<ToolOutcome> => {
    if (signal.aborted) throw abortedError(signal.reason);
    const ran = await runInTime(prepared, name, context, timeoutMs);
    if (ran.state === 'failed') report(ran);
    own =
      ran.state === 'failed'
        ? { output: errorText(ran.reason), isError: true, error: ran.error }
        : { output: ran.output, isError: false, meta: ran.meta };
    return own;
  };
  signal.throwIfAborted();
  onStart();
  const { description } = asObjects(handler.definitions).find((tool) => tool.name === name) ?? {};
  const info = {
    ...identity,
    threadId,
    name,
    description: typeof description === 'string' ? description : undefined,
    arguments: argumentsOf(call),
  };
  const outcome = await runLayers(middleware, info, run, ({ output }) => output !== undefined);
  const output = outcome === own ? outcome.output : toolOutput(outcome.output);
  if (outcome.isError) return failedCall(call, resultText(output), outcome.error);
  const meta = own?.meta;
  return { state: 'settled', result: { item: prepared.resultItem(output), ...(meta !== undefined && { meta }) } };
}

/** The tool gets a signal of its own, which also aborts when its time is up. */
async function runInTime(ready: Ready, name: string, context: ToolContext, timeoutMs: number): Promise<Done | Failure> {
  const controller = new AbortController();
  const stopListening = onAbort(context.signal, () => controller.abort(context.signal.reason));
  let expire: (failure: Failure) => void;
  const expiry = new Promise<Failure>((resolve) => (expire = resolve));
  const timer = startTimer(timeoutMs, () => {
    const reason = `${name} timed out after ${timeoutMs} ms. It may or may not have taken effect.`;
    const error = new ResponsesError(reason, { kind: 'timeout' });
    expire({ state: 'failed', reason, error });
    controller.abort(error);
  });
  controller.signal.addEventListener('abort', () => clearTimeout(timer));
  try {
    return await Promise.race([expiry, ready.run({ ...context, signal: controller.signal })]);
  } catch (thrown) {
    return thrownBy(name, thrown);
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}
