import type { Responder } from '../../client/respond/responder.ts';
import type { WarningHandler } from '../../core/warning.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { Sequence } from '../../stream/sequence.ts';
import type { Claims } from '../approvals/claims.ts';
import type { History } from '../history/history.ts';
import type { Planner } from '../history/planner.ts';
import type { ResponseStep } from '../history/steps.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { ToolEvent } from './events.ts';
import type { TurnResult } from './turn-result.ts';

/** Everything that the turns of one thread share. */
export interface ThreadState {
  readonly history: History;
  readonly planner: Planner;
  readonly claims: Claims;
  /** The tools that each response was offered, since a turn can have its own. They draw that step's cards. */
  readonly toolsOffered: WeakMap<ResponseStep, Toolbox>;
  readonly warn: WarningHandler;
}

/** A thread's options, with those of one turn laid over them. */
export interface TurnSettings {
  readonly responder: Responder;
  /** The fields of every request, without `input` and `tools`. */
  readonly params: ResponseParams;
  readonly toolbox: Toolbox;
  readonly maxSteps: number;
  readonly toolConcurrency: number;
  readonly toolTimeoutMs: number;
}

/**
 * What the steps of one turn work with. Once its sequence has been stopped, the thread may be in its next turn, so no
 * step may change the history after a wait without checking the signal.
 */
export interface TurnScope {
  readonly thread: ThreadState;
  readonly settings: TurnSettings;
  readonly sequence: Sequence<TurnResult, ToolEvent>;
}
