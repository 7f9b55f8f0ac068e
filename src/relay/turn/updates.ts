import type { Thread } from '../../agent/thread.ts';
import type { PageView, Turn } from '../../agent/turn/turn.ts';
import type { TurnResult } from '../../agent/turn/turn-result.ts';
import { spokenAnswer } from '../../answer/spoken.ts';
import { callbackError, type ResponsesError } from '../../errors.ts';
import type { TurnEnding, TurnUpdate } from '../../transcript/updates.ts';
import { asResponsesError, outlineOf } from '../outline.ts';
import type { RelayTurnOptions, TurnEnd } from './options.ts';

/** A turn on its way to a page. */
export interface RelayedTurn extends Pick<PageView, 'fail' | 'guardCheckpoints'> {
  /** Its updates, in batches. The last update is always its ending. The turn goes no faster than they are taken. */
  updates: AsyncGenerator<TurnUpdate[], void>;
  /** Resolves when the turn has settled and the application's hooks have run, whether or not anyone reads. */
  ended: Promise<unknown>;
}

/** Takes the turn's one loop. Throws a `usage` error if another has it. */
export function relayedTurn<Result extends TurnResult, App>(
  turn: Turn<Result, unknown, App>,
  options: RelayTurnOptions<Result, App>,
): RelayedTurn {
  const view = turn.forPage({ results: options.results });
  const ended = conclude(turn, view, options);
  const { fail, guardCheckpoints } = view;
  return { updates: updatesOf(view, ended, options), ended, fail, guardCheckpoints };
}

async function* updatesOf(
  view: PageView,
  ended: Promise<Outcome>,
  options: Pick<RelayTurnOptions, 'onError'>,
): AsyncGenerator<TurnUpdate[], void> {
  let loopError: ResponsesError | undefined;
  try {
    for await (const batch of view.updates) yield batch;
  } catch (thrown) {
    loopError = asResponsesError(thrown);
  }
  const outcome = await ended;
  // The loop can fail by itself after the turn has succeeded, as it does on an answer that nests too deeply.
  if (loopError && !outcome.error) await report(loopError, options);
  yield [...view.finish(), endingOf({ ...outcome, error: outcome.error ?? loopError })];
}

type Outcome<Result extends TurnResult = TurnResult> = Omit<TurnEnd<Result>, 'thread'>;

async function conclude<Result extends TurnResult, App>(
  turn: Turn<Result, unknown, App>,
  view: PageView,
  options: RelayTurnOptions<Result, App>,
): Promise<Outcome> {
  // Only after that: until then, `final()` would read ahead of the page.
  await turn.settled;
  const outcome: Outcome<Result> = await turn.final().then(
    (result) => ({ result, error: undefined }),
    (thrown) => ({ result: undefined, error: asResponsesError(thrown) }),
  );
  if (outcome.error) await report(outcome.error, options);
  // A copy that won the claim has the newer thread, and a save from here would overwrite it.
  // The error's code would not tell, since the turn can be aborted, or its hook can fail, before the claim is answered.
  if (view.mayBeOutdated()) return outcome;
  try {
    // A turn is only ever made by a thread, and has that thread's `App`.
    await options.onEnd?.({ thread: view.thread as Thread<App>, ...outcome });
    return outcome;
  } catch (thrown) {
    const error = callbackError('onEnd', thrown);
    await report(error, options);
    return { result: undefined, error: outcome.error ?? error };
  }
}

/** The page has to hear of the failure whatever becomes of its report. */
export async function report(error: ResponsesError, { onError }: Pick<RelayTurnOptions, 'onError'>): Promise<void> {
  try {
    await onError?.(error);
  } catch (thrown) {
    console.error(callbackError('onError', thrown));
  }
}

function endingOf({ result, error }: Outcome): TurnEnding {
  if (error || !result) return { type: 'error', error: outlineOf(asResponsesError(error)) };
  const { status, refusal, pending, responses } = result;
  const text = spokenAnswer(responses.at(-1));
  const filtered = responses.at(-1)?.incomplete_details?.reason === 'content_filter' || undefined;
  return { type: 'end', status, text, refusal, pending: pending.map(({ key }) => key), filtered };
}
