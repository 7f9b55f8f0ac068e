import type { Judgement } from '../../answer/judge.ts';
import { ANSWER_RECORDED, invalidArgumentsResult, isAnswerCall } from '../../answer/tool-mode.ts';
import { onAbort } from '../../core/abort.ts';
import { abortedError } from '../../errors.ts';
import { callIdOf, isNamedResult } from '../../protocol/calls.ts';
import type { ToolChoice } from '../../protocol/tools.ts';
import type { Verdicts } from '../approvals/decision.ts';
import type { ToolCallEvent, ToolEvent, ToolProgressEvent, ToolResultEvent } from '../events.ts';
import { privateProgress } from '../events.ts';
import { callAt, errorResult, outputItem } from '../history/calls.ts';
import type { CallRecord, Closure, ResponseStep } from '../history/steps.ts';
import { isWaiting, itemKey, jsonCopy, waitingRecords } from '../history/steps.ts';
import type { SubAgentProgress } from '../sub-agent-progress.ts';
import { callCard } from '../tools/cards.ts';
import type { Host, Settled } from '../tools/handler.ts';
import { runCall } from '../tools/run-call.ts';
import { isAllowed } from '../tools/tool-choice.ts';
import type { TurnScope } from './scope.ts';
import { countUsage } from './scope.ts';

const ANSWERED_TOO_SOON = 'Other calls were still waiting. Answer again now that you have their results.';
const NOT_ALLOWED = 'This tool may not be used in this response, so the call did not run.';
const ALREADY_ANSWERED = 'The answer was already given, so this did not run.';

/** Which calls the user has approved, and what was decided for the sub-agents among them. */
interface Permission {
  isApproved(record: CallRecord): boolean;
  verdicts?: Verdicts;
}

const UNDECIDED: Permission = { isApproved: () => false };

/** Gives the calls of one response their results, and tells the turn's reader of each. */
export class ToolStep {
  readonly #step: ResponseStep;
  readonly #turn: TurnScope;
  readonly #started = new Set<CallRecord>();
  /** Once this is set, no other call may start. */
  #abandoned = false;
  /** The place of the first command or patch that waits. Those after it are held. */
  #firstWaiting = Number.POSITIVE_INFINITY;

  constructor(step: ResponseStep, turn: TurnScope) {
    this.#step = step;
    this.#turn = turn;
  }

  callEvent(record: CallRecord): ToolCallEvent {
    return { type: 'tool.call', ...callCard(this.#step, record, this.#turn.settings.toolbox) };
  }

  /** Closes a call with an error, without running it. */
  close(record: CallRecord, reason: string, closed?: Closure): ToolResultEvent {
    return this.settle(record, { state: 'settled', result: errorResult(callAt(this.#step, record), reason, closed) });
  }

  settle(record: CallRecord, { result, state: _, ...cause }: Settled): ToolResultEvent {
    this.#turn.thread.history.settle(record, result);
    const { item, isError = false } = result;
    return {
      type: 'tool.result',
      ...callCard(this.#step, record, this.#turn.settings.toolbox),
      ...(isNamedResult(item) && { output: jsonCopy(item.output) }),
      isError,
      ...cause,
    };
  }

  /**
   * Runs `work`, which is to deal with `records`. Until then they count as running, since a save that is taken
   * meanwhile cannot know how far they will get. If the turn stops first, those that have not begun are marked at once:
   * an approved one waits again, and any other is known not to have run.
   */
  async guard<T>(
    records: readonly CallRecord[],
    { approved }: { approved: boolean },
    work: () => Promise<T>,
  ): Promise<T> {
    const { thread, sequence } = this.#turn;
    const markTheRest = (): void => {
      this.#abandoned = true;
      for (const record of records.filter((each) => !each.result && !isWaiting(each) && !this.#started.has(each))) {
        if (approved) thread.history.pause(record);
        else thread.history.markUnstarted(record);
      }
    };
    const stopListening = onAbort(sequence.signal, markTheRest);
    if (sequence.signal.aborted) markTheRest();
    try {
      return await work();
    } catch (error) {
      if (!this.#abandoned) markTheRest();
      throw error;
    } finally {
      stopListening();
    }
  }

  /** Answers every call in order. It returns the turn's answer if `judged` has one and no call before it must wait. */
  async answerCalls(
    choice: ToolChoice | undefined,
    judged: Judgement<unknown> | undefined,
  ): Promise<{ value: unknown } | undefined> {
    const { sequence } = this.#turn;
    const { calls } = this.#step;
    let batch: CallRecord[] = [];
    for (const [position, record] of calls.entries()) {
      const call = callAt(this.#step, record);
      if (!judged || !isAnswerCall(call)) {
        if (isAllowed(call, choice, this.#turn.settings.toolbox)) batch.push(record);
        else sequence.push([this.close(record, NOT_ALLOWED)]);
        continue;
      }
      await this.run(batch, UNDECIDED);
      batch = [];
      const invalid = judged.invalid.get(call);
      if (invalid || waitingRecords(this.#step).length > 0) {
        sequence.push([this.close(record, invalid ? invalidArgumentsResult(invalid) : ANSWERED_TOO_SOON)]);
        continue;
      }
      const recorded = this.settle(record, { state: 'settled', result: { item: outputItem(call, ANSWER_RECORDED) } });
      sequence.hold([
        recorded,
        ...calls.slice(position + 1).map((later) => this.close(later, ALREADY_ANSWERED, 'cancelled')),
      ]);
      return judged.answer;
    }
    await this.run(batch, UNDECIDED);
    return undefined;
  }

  /**
   * Runs calls side by side, but commands and patches in order. Each result is recorded the moment that it is known,
   * whether or not anyone takes its event. A call that needs approval, and has none, is left waiting.
   */
  async run(records: readonly CallRecord[], permission: Permission): Promise<void> {
    const { settings, sequence } = this.#turn;
    const ordered = records.filter((record) => this.#isOrdered(record));
    const lanes = records.flatMap((record) => {
      if (!this.#isOrdered(record)) return [[record]];
      return record === ordered[0] ? [ordered] : [];
    });
    this.#noteWaiting(this.#step.calls.find((record) => isWaiting(record) && this.#isOrdered(record)));
    const queue = lanes.values();
    const failures: unknown[] = [];
    const work = async (): Promise<void> => {
      for (const lane of queue) {
        for (const record of lane) {
          if (this.#abandoned || failures.length > 0) return;
          await this.#runOne(record, permission);
        }
      }
    };
    // The calls that are running when one fails the turn still finish, so that their results are not lost.
    const worker = (): Promise<unknown> => work().catch((error) => failures.push(error));
    await Promise.all(Array.from({ length: Math.min(settings.toolConcurrency, lanes.length) }, worker));
    sequence.signal.throwIfAborted();
    if (failures.length > 0) throw failures[0];
  }

  async #runOne(record: CallRecord, { isApproved, verdicts }: Permission): Promise<void> {
    const { thread, settings, sequence } = this.#turn;
    const call = callAt(this.#step, record);
    const key = itemKey(this.#step.key, record.index);
    // A tool can go on after its time is up, and nothing that it says then may follow its result.
    const isRunning = (): boolean => !record.result && !isWaiting(record);
    const show = (event: ToolEvent): void => {
      if (isRunning()) sequence.push([event]);
    };
    const approved = isApproved(record);
    const verdict = verdicts?.get(record);
    const decision = verdict?.run ? verdict.within : undefined;
    const host: Host = {
      layers: settings.responder.settings.layers,
      resume: decision && record.subAgent && { subAgent: record.subAgent, decision },
      countUsage: (usage) => countUsage(this.#turn, usage),
      keep: (subAgent) => thread.history.keepSubAgent(record, subAgent),
      show,
    };
    const outcome = await runCall(
      call,
      {
        key,
        approved,
        blocked: this.#isOrdered(record) && this.#firstWaiting < record.index,
        host,
        onStart: () => this.#start(record),
        onProgress(data, { isPrivate }) {
          const event: ToolProgressEvent = {
            type: 'tool.progress',
            key,
            call_id: callIdOf(call),
            ...settings.toolbox.nameFor(call),
            data,
          };
          // A sub-agent's handler runs no `execute` of the user's, so it reports nothing else.
          if (settings.toolbox.handlerFor(call).innerTools) event.subAgent = data as SubAgentProgress;
          if (isPrivate) privateProgress.add(event);
          show(event);
        },
      },
      {
        threadId: thread.history.id,
        context: settings.context,
        warn: thread.warn,
        toolbox: settings.toolbox,
        middleware: settings.responder.settings.layers.tool,
        timeoutMs: settings.toolTimeoutMs,
        signal: sequence.signal,
      },
    );
    const succeeded = this.#started.has(record) && outcome.state === 'settled' && !outcome.result.isError;
    // Work that was done after an abort still counts, unless a later turn has closed the call.
    if (record.result || (this.#abandoned && !succeeded)) return;
    if (outcome.state === 'settled') sequence.push([this.settle(record, outcome)]);
    else if (outcome.state === 'held') thread.history.hold(record, approved ? 'approved' : 'unasked');
    else thread.history.pause(record);
    if (isWaiting(record) && this.#isOrdered(record)) this.#noteWaiting(record);
  }

  #noteWaiting(record: CallRecord | undefined): void {
    if (record) this.#firstWaiting = Math.min(this.#firstWaiting, record.index);
  }

  #isOrdered(record: CallRecord): boolean {
    return this.#turn.settings.toolbox.handlerFor(callAt(this.#step, record)).inOrder === true;
  }

  #start(record: CallRecord): void {
    if (this.#abandoned) throw abortedError();
    this.#started.add(record);
  }
}
