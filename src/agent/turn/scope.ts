import type { Responder } from '../../client/respond/responder.ts';
import type { WarningHandler } from '../../core/warning.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse, Usage } from '../../protocol/response.ts';
import type { Sequence } from '../../stream/sequence.ts';
import type { Claims } from '../approvals/claims.ts';
import type { RequestStart, ToolEvent } from '../events.ts';
import type { History } from '../history/history.ts';
import type { ResponseStep } from '../history/steps.ts';
import { addUsage } from '../history/usage.ts';
import type { HistoryCache } from '../sending/history-cache.ts';
import type { Planner, PlanOptions } from '../sending/planner.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { CompactionOptions } from '../window/compactor.ts';
import { ContextWindow } from '../window/context-window.ts';
import type { CheckpointQueue, Checkpoints } from './checkpoints.ts';
import type { TurnResult } from './turn-result.ts';

/** Everything that the turns of one thread share. */
export interface ThreadState {
  readonly history: History;
  readonly planner: Planner;
  readonly claims: Claims;
  /** The tools that each response was offered, since a turn can have its own. They draw that step's cards. */
  readonly toolsOffered: WeakMap<ResponseStep, Toolbox>;
  readonly checkpointQueue: CheckpointQueue;
  /** The servers that have turned out to have no `/compact`. */
  readonly cannotCompact: Set<string>;
  readonly warn: WarningHandler;
  /** For a sub-agent: adds the tokens of a request to those of the turn that it works for. */
  readonly reportUsage?: (usage: unknown) => void;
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
  readonly maxResultLength: number;
  readonly compaction: CompactionOptions | false;
  /** The application's own data, for its tools and `prepareStep`. */
  readonly context: unknown;
}

/** What `prepareStep` is told that only the turn knows. */
export interface StepPosition {
  index: number;
  responses: readonly ModelResponse[];
  signal: AbortSignal;
}

/** What a turn has used so far. It outlives the turn's work, which holds the requests. */
export interface Tally {
  usage: Usage | undefined;
  /** How many more requests may be made because another was rejected. */
  extraRequests: number;
  /** Set once the history has been shrunk for a spare server. It gives the thread's own server the whole of it again. */
  restoreShape?: () => void;
}

/**
 * What the steps of one turn work with. Once its sequence has been stopped, the thread may be in its next turn, so no
 * step may change the history after a wait without checking the signal.
 */
export interface TurnScope {
  readonly thread: ThreadState;
  readonly settings: TurnSettings;
  readonly sequence: Sequence<TurnResult, ToolEvent | RequestStart>;
  readonly checkpoints: Checkpoints;
  readonly tally: Tally;
  readonly cache: HistoryCache;
}

/** Counts the tokens of a request for its turn and its thread. */
export function countUsage({ thread, tally }: Pick<TurnScope, 'thread' | 'tally'>, usage: unknown): void {
  tally.usage = addUsage(tally.usage, usage);
  thread.history.addUsage(usage);
  thread.reportUsage?.(usage);
}

/** The context window of a request with these fields. Its own requests stop when `signal` aborts. */
export function contextWindowOf(
  scope: Pick<TurnScope, 'thread' | 'settings' | 'tally'>,
  options: PlanOptions,
  signal: AbortSignal | undefined,
): ContextWindow {
  const { history, planner, cannotCompact, warn } = scope.thread;
  const { responder, compaction } = scope.settings;
  const instructions = compaction ? compaction.instructions : undefined;
  const count = (usage: unknown): void => countUsage(scope, usage);
  return new ContextWindow({
    history,
    planner,
    responder: responder.with({ signal }),
    options,
    instructions,
    cannotCompact,
    countUsage: count,
    warn,
  });
}

export function planOptionsOf({ responder, maxResultLength }: TurnSettings, params: ResponseParams): PlanOptions {
  return { server: responder.baseURL, params, maxResultLength, chainBy: responder.isSocket ? 'socket' : 'storage' };
}
