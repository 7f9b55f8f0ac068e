import type { Judgement } from '../../answer/judge.ts';
import { ANSWER_RECORDED, invalidArgumentsResult, isAnswerCall } from '../../answer/tool-mode.ts';
import { onAbort } from '../../core/abort.ts';
import { abortedError } from '../../errors.ts';
import { isNamedResult } from '../../protocol/calls.ts';
import type { ToolChoice } from '../../protocol/tools.ts';
import { callAt, outputItem } from '../history/calls.ts';
import type { CallRecord, ResponseStep } from '../history/steps.ts';
import { itemKey, jsonCopy, waitingRecords } from '../history/steps.ts';
import type { Settled } from '../tools/handler.ts';
import { failedCall } from '../tools/handler.ts';
import { runCall } from '../tools/run-call.ts';
import { isAllowed } from '../tools/tool-choice.ts';
import { callCard } from './cards.ts';
import type { ToolCallEvent, ToolResultEvent } from './events.ts';
import type { TurnScope } from './scope.ts';

const ANSWERED_TOO_SOON = 'Other calls were still waiting. Answer again now that you have their results.';
const NOT_ALLOWED = 'This tool may not be used in this response, so the call did not run.';
const ALREADY_ANSWERED = 'The answer was already given, so this did not run.';

/** Gives the calls of one response their results, and tells the turn's reader of each. */
export class ToolStep {
  readonly #step: ResponseStep;
  readonly #turn: TurnScope;
  readonly #started = new Set<CallRecord>();
  /** Once this is set, no other call may start. */
  #abandoned = false;

  constructor(step: ResponseStep, turn: TurnScope) {
    this.#step = step;
    this.#turn = turn;
  }

  callEvent(record: CallRecord): ToolCallEvent {
    return { type: 'tool.call', ...callCard(this.#step, record, this.#turn.settings.toolbox) };
  }

  /** Closes a call with an error, without running it. */
  close(record: CallRecord, reason: string): ToolResultEvent {
    return this.settle(record, failedCall(callAt(this.#step, record), reason));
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
      for (const record of records.filter((each) => !each.result && !each.pending && !this.#started.has(each))) {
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
        if (isAllowed(call, choice)) batch.push(record);
        else sequence.push([this.close(record, NOT_ALLOWED)]);
        continue;
      }
      await this.run(batch, { approved: false });
      batch = [];
      const invalid = judged.invalid.get(call);
      if (invalid || waitingRecords(this.#step).length > 0) {
        sequence.push([this.close(record, invalid ? invalidArgumentsResult(invalid) : ANSWERED_TOO_SOON)]);
        continue;
      }
      const recorded = this.settle(record, { state: 'settled', result: { item: outputItem(call, ANSWER_RECORDED) } });
      sequence.hold([recorded, ...calls.slice(position + 1).map((later) => this.close(later, ALREADY_ANSWERED))]);
      return judged.answer;
    }
    await this.run(batch, { approved: false });
    return undefined;
  }

  /**
   * Runs calls side by side. Each result is recorded the moment that it is known, whether or not anyone takes its event.
   * A call that needs approval, and has none, is left waiting.
   */
  async run(records: readonly CallRecord[], { approved }: { approved: boolean }): Promise<void> {
    const { thread, settings, sequence } = this.#turn;
    const { signal } = sequence;
    const { toolbox, toolTimeoutMs: timeoutMs, toolConcurrency, responder } = settings;
    const callSettings = {
      threadId: thread.history.id,
      context: settings.context,
      warn: thread.warn,
      toolbox,
      middleware: responder.settings.layers.tool,
      timeoutMs,
      signal,
    };
    const queue = records.values();
    const failures: unknown[] = [];
    const work = async (): Promise<void> => {
      for (const record of queue) {
        if (this.#abandoned || failures.length > 0) return;
        const key = itemKey(this.#step.key, record.index);
        const outcome = await runCall(
          callAt(this.#step, record),
          { key, approved, onStart: () => this.#start(record) },
          callSettings,
        );
        const succeeded = this.#started.has(record) && outcome.state === 'settled' && !outcome.result.isError;
        // Work that was done after an abort still counts, unless a later turn has closed the call.
        if (record.result || (this.#abandoned && !succeeded)) continue;
        if (outcome.state === 'settled') sequence.push([this.settle(record, outcome)]);
        else thread.history.pause(record);
      }
    };
    // The calls that are running when one fails the turn still finish, so that their results are not lost.
    const worker = (): Promise<unknown> => work().catch((error) => failures.push(error));
    await Promise.all(Array.from({ length: Math.min(toolConcurrency, records.length) }, worker));
    signal.throwIfAborted();
    if (failures.length > 0) throw failures[0];
  }

  #start(record: CallRecord): void {
    if (this.#abandoned) throw abortedError();
    this.#started.add(record);
  }
}
