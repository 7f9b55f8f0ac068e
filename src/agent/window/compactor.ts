import type { Responder } from '../../client/respond/responder.ts';
import type { WarningHandler } from '../../core/warning.ts';
import type { ErrorKind } from '../../errors.ts';
import { excerpt, ResponsesError } from '../../errors.ts';
import type { InputItem } from '../../protocol/items.ts';
import { answerText } from '../../protocol/output.ts';
import { ResponseStream } from '../../stream/response-stream.ts';
import type { History } from '../history/history.ts';
import { assertSavable } from '../history/save-checks.ts';
import type { Step } from '../history/steps.ts';
import { jsonCopy, userMessages } from '../history/steps.ts';
import { isPinned } from '../sending/item-text.ts';
import type { Planner, PlanOptions } from '../sending/planner.ts';
import { blameOf } from '../sending/rejections.ts';
import type { Segment } from '../sending/view.ts';
import { isSealed, viewOf } from '../sending/view.ts';
import { sizeOfItems, sizeOfView } from './size.ts';
import { summarise } from './summarise.ts';

/** When and how a thread replaces old steps with a summary. */
export interface CompactionOptions {
  /** Compacts before a request of more than this many input tokens. Default: only when a request has overflowed. */
  atTokens?: number | undefined;
  /** What the summary should keep, for the model that writes it. */
  instructions?: string | undefined;
}

/** What a compactor works with. */
export interface CompactorScope {
  history: History;
  planner: Planner;
  /** With the signal that stops the work. */
  responder: Responder;
  options: PlanOptions;
  instructions: string | undefined;
  /** The servers that have turned out to have no `/compact`. */
  cannotCompact: Set<string>;
  countUsage(usage: unknown): void;
  warn: WarningHandler;
}

interface Goal {
  /** The size to come down to. */
  target: number;
  /** How much one request is thought to have room for. */
  room: number;
  /** Whether the application asked. That takes in everything before the newest message, even where less would do. */
  thorough?: boolean;
  /** `false` asks for text, even of a server that has `/compact`. */
  sealed?: boolean;
}

/** The request fields that carry over to a request for a summary. The others shape the thread's own answers. */
const SUMMARY_FIELDS = ['model', 'reasoning', 'service_tier', 'store', 'safety_identifier', 'metadata'] as const;

/** What is shorter than this would only grow by being summarised. */
const MIN_SUMMARY_LENGTH = 200;

/** The ways in which a server shows that it has no such endpoint. */
const MAY_LACK_ENDPOINT: ErrorKind[] = ['http', 'failed', 'protocol', 'truncated', 'usage'];

/** Replaces the oldest steps with a summary, in what is sent. */
export class Compactor {
  readonly #scope: CompactorScope;

  constructor(scope: CompactorScope) {
    this.#scope = scope;
  }

  view({ sealed = true } = {}): Segment[] {
    const { history, planner, options } = this.#scope;
    return viewOf(history.steps, planner.replayOptions(options), { sealed });
  }

  /** Returns false if nothing is left that may be summarised. */
  async compact(goal: Goal): Promise<boolean> {
    const { history, responder, instructions, warn } = this.#scope;
    const newest = history.steps.findLastIndex(isUsersMessage);
    const looseIn = ({ items, position, isSummary }: Segment): readonly InputItem[] =>
      position === newest && !isSummary ? [] : items.filter((item) => !isPinned(item));
    const end = this.#endOfSummary(goal, newest, looseIn);
    const step = history.steps[end];
    if (!step) return false;

    const itemsUpToEnd = (view: Segment[]): InputItem[] =>
      view.filter(({ position }) => position <= end).flatMap(looseIn);
    if (!goal.thorough && goal.sealed !== false && sizeOfItems(itemsUpToEnd(this.view())) < MIN_SUMMARY_LENGTH)
      return false;
    const sealed = goal.sealed === false ? undefined : await this.#askServer(itemsUpToEnd(this.view()), goal);
    const length = Math.max(Math.floor(goal.target / 4), MIN_SUMMARY_LENGTH);
    const onExcerpt = (rejection?: ResponsesError): void => {
      // A turn has to go on, but an application that asked for a summary loses nothing by hearing that there is none.
      if (rejection && goal.thorough) throw rejection;
      warn({
        code: 'history_compacted',
        message: `The model wrote no summary${rejection ? ` (${excerpt(rejection.message)})` : ''}, so it is sent an excerpt of the older messages instead. thread.history keeps it all.`,
      });
    };
    const options = { instructions, room: goal.room, length, onExcerpt };
    const items = sealed ?? [await summarise(itemsUpToEnd(this.view({ sealed: false })), this.#askModel, options)];
    // After an abort the thread may already be in its next turn.
    responder.settings.signal?.throwIfAborted();
    history.reshape(step, { summary: { items, ...(newest >= 0 && newest <= end && { keeps: newest }) } });
    return true;
  }

  /** The place of the last step that the summary has to take in, or -1. */
  #endOfSummary(
    { target, thorough, sealed }: Goal,
    newest: number,
    looseIn: (segment: Segment) => readonly InputItem[],
  ): number {
    const view = this.view();
    // The summary itself needs some of the room.
    let size = sizeOfView(view) + target / 4;
    let end = -1;
    const earlierEnd = view.find(({ isSummary }) => isSummary)?.position ?? -1;
    for (const segment of view) {
      const { step, position, isSummary } = segment;
      const isOpen = step.type === 'response' && step.calls.some(({ result }) => !result);
      // Stopping before a message, rather than before its answer, keeps each question with its answer.
      const mayStop = end >= 0 && (position >= newest || (step.type === 'input' && !thorough));
      if (position > earlierEnd && (isOpen || (mayStop && size <= target))) break;
      const items = looseIn(segment);
      size -= sizeOfItems(items);
      // A summary alone gains nothing by being summarised again, unless it is to become text.
      if (items.length > 0 && (!isSummary || sealed === false)) end = Math.max(position, earlierEnd);
    }
    return end;
  }

  /** The output of the server's `/compact`, if it has that and the output is of any use. */
  async #askServer(input: InputItem[], { target, thorough }: Goal): Promise<InputItem[] | undefined> {
    const { responder, options, instructions, cannotCompact, countUsage } = this.#scope;
    const { model, instructions: threads } = options.params;
    if (model === undefined || cannotCompact.has(options.server)) return undefined;
    try {
      const { output, usage, http } = await responder.compact({
        model,
        input,
        instructions: instructions ?? threads,
      });
      countUsage(usage);
      const items: InputItem[] = jsonCopy([...output]);
      if (!isSealed({ items })) cannotCompact.add(http?.baseURL ?? options.server);
      // It repeats every message of the user's, so it cannot shorten a history that consists of those.
      const repeated = sizeOfItems(items.filter(({ type }) => type !== 'compaction'));
      if (!isSealed({ items }) || (repeated > target && !thorough)) return undefined;
      assertSavable({ type: 'input', items });
      return items;
    } catch (error) {
      // A spent quota or a middleware's veto would stop the other way of asking too.
      if (!(error instanceof ResponsesError) || !MAY_LACK_ENDPOINT.includes(error.kind) || blameOf(error) === 'account')
        throw error;
      if (!error.retryable && !error.contextOverflow) cannotCompact.add(error.http?.baseURL ?? options.server);
      return undefined;
    }
  }

  readonly #askModel = async (instructions: string, text: string): Promise<string> => {
    const { planner, responder, options, countUsage } = this.#scope;
    const fields = Object.fromEntries(SUMMARY_FIELDS.map((name) => [name, options.params[name]]));
    const { include: _, ...request } = planner.withDefaults({ ...fields, instructions, input: text }, options.server);
    try {
      const response = await new ResponseStream(
        (stage) => responder.stream(request, stage),
        responder.settings.signal,
      ).final();
      countUsage(response.usage);
      return answerText(response);
    } catch (error) {
      if (error instanceof ResponsesError) countUsage(error.partial?.usage);
      throw error;
    }
  };
}

function isUsersMessage(step: Step): boolean {
  return step.type === 'input' && userMessages(step).length > 0;
}
