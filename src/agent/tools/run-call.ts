import type { JsonValue } from '../../cards/types.ts';
import type { Layers } from '../../client/middleware/layers.ts';
import { runLayers } from '../../client/middleware/layers.ts';
import type { ToolOutcome } from '../../client/middleware/types.ts';
import { asObjects } from '../../core/json.ts';
import type { WarningHandler } from '../../core/warning.ts';
import { abortedError, ResponsesError } from '../../errors.ts';
import type { Call } from '../../protocol/calls.ts';
import { argumentsOf, callIdOf } from '../../protocol/calls.ts';
import { errorText, isHalfWritten, resultText } from '../history/calls.ts';
import type { Done, Failure, Host, Settled, Waiting } from './handler.ts';
import { failedCall, thrownBy } from './handler.ts';
import { PrivateProgress, progressData } from './progress.ts';
import { runInTime } from './run-in-time.ts';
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
  /** Whether an earlier call that has to run first is still waiting. */
  blocked: boolean;
  host: Host;
  onProgress(data: JsonValue, audience: { isPrivate: boolean }): void;
  /** Called when the tool or its middleware is about to run. Until then, the call is known to have had no effect. */
  onStart(): void;
}

/** A call that may run, once the calls before it have. */
interface Held {
  state: 'held';
}

const PAUSED: ToolOutcome = { output: 'The sub-agent waits for a decision.', isError: false, paused: true };

/** Checks one call and, if it need not wait, runs it. It rejects only for an abort, or for a middleware that throws. */
export async function runCall(
  call: Call,
  { key, approved, blocked, host, onProgress, onStart }: CallState,
  settings: CallSettings,
): Promise<Settled | Waiting | Held> {
  const { threadId, toolbox, middleware, timeoutMs, signal, warn } = settings;
  if (isHalfWritten(call)) {
    const reason = 'The arguments stop midway and are not valid JSON, so the call did not run. Send them whole.';
    return failedCall(call, reason, new ResponsesError(reason, { kind: 'incomplete' }));
  }
  const tool = toolbox.nameFor(call);
  const { name } = tool;
  const identity = { signal, callId: callIdOf(call), key };
  const handler = toolbox.handlerFor(call);
  const progress = (value: unknown): void => {
    if (value instanceof PrivateProgress) onProgress(value.data, { isPrivate: true });
    else onProgress(progressData(value), { isPrivate: handler.privateProgress ?? false });
  };
  const context = { ...identity, context: settings.context, progress };
  const prepared = await handler.prepare(call, context, { approved }).catch((thrown) => thrownBy(name, thrown));
  const report = ({ withheld }: Failure): void => {
    if (withheld && !signal.aborted) warn(withheld);
  };
  if (prepared.state === 'failed') {
    report(prepared);
    return failedCall(call, prepared.reason, prepared.error);
  }
  if (prepared.state !== 'ready') return prepared;
  if (blocked) return { state: 'held' };

  let own: (ToolOutcome & Pick<Done, 'meta'>) | undefined;
  const run = async (): Promise<ToolOutcome> => {
    if (signal.aborted) throw abortedError(signal.reason);
    // A middleware that tries again would start a sub-agent that has paused, and so do its work twice.
    if (own?.paused) return own;
    const ran = await runInTime((timed) => prepared.run(timed, host), context, {
      name,
      timeoutMs,
      inOrder: handler.inOrder,
    });
    if (ran.state === 'waiting') {
      own = { ...PAUSED };
      return own;
    }
    if (ran.state === 'failed') report(ran);
    own =
      ran.state === 'failed'
        ? { output: errorText(ran.reason), isError: true, error: ran.error }
        : { output: ran.output, isError: false, meta: ran.meta };
    return own;
  };
  signal.throwIfAborted();
  onStart();
  const { description } = asObjects(handler.definitions).find((each) => each.name === name) ?? {};
  const info = {
    ...identity,
    threadId,
    ...tool,
    description: typeof description === 'string' ? description : undefined,
    arguments: argumentsOf(call),
  };
  const outcome = await runLayers(middleware, info, run, ({ output }) => output !== undefined);
  if (own?.paused) return { state: 'waiting' };
  const output = outcome === own ? outcome.output : toolOutput(outcome.output);
  if (outcome.isError) return failedCall(call, resultText(output), outcome.error);
  const meta = own?.meta;
  return { state: 'settled', result: { item: prepared.resultItem(output), ...(meta !== undefined && { meta }) } };
}
