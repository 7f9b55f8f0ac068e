import { judgeAnswer } from '../../answer/judge.ts';
import type { AnswerPlan } from '../../answer/plan.ts';
import { cutShortError, refusalOf } from '../../answer/read.ts';
import { ANSWER_RECORDED, decodeArguments, invalidArgumentsResult, isAnswerCall } from '../../answer/tool-mode.ts';
import type { CallOptions } from '../../client/settings/options.ts';
import { excerpt, type ResponsesError } from '../../errors.ts';
import { argumentsOf, callIdOf } from '../../protocol/calls.ts';
import { answerText } from '../../protocol/output.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse, Usage } from '../../protocol/response.ts';
import { alreadyClaimedError } from '../approvals/claims.ts';
import type { Verdicts } from '../approvals/decision.ts';
import { CANCELLED, callAt, isHalfWritten, outputItem } from '../history/calls.ts';
import { repairWarning } from '../history/planner.ts';
import { type CallRecord, itemKey, openStep, type ResponseStep, type Step, waitingRecords } from '../history/steps.ts';
import { pendingCalls } from './cards.ts';
import type { TurnEvent } from './events.ts';
import { Exchange, type Recorded } from './model-step.ts';
import type { ThreadState } from './thread-state.ts';
import { CallRunner } from './tool-step.ts';
import { addUsage, type TurnResult, type TurnStatus } from './turn-result.ts';

/** What sets a turn going. */
export interface TurnStart {
  input: Step[];
  verdicts: Verdicts;
  answer: AnswerPlan | undefined;
  callOptions: CallOptions;
}

/** Marks the end of one response among a turn's events, for the reader of its text. */
export interface ResponseEnd {
  type: undefined;
  response: ModelResponse;
}

type Events<Result = void> = AsyncGenerator<TurnEvent | ResponseEnd, Result>;

const CUT_OFF = 'The response was cut off before it was whole, so this call did not run.';
const DECIDED_ELSEWHERE =
  'This call was handled elsewhere, and its result is not known here. It may have taken effect.';

/**
 * The work of one turn: model, tools, model, until it ends. `stop()` leaves the thread ready for another turn at once,
 * so nothing here may change the thread after a wait without checking the signal.
 */
export class TurnLoop {
  usage: Usage | undefined;
  /** Set as soon as the outcome is certain, which can be before the last events are taken. */
  result: TurnResult | undefined;
  readonly #state: ThreadState;
  readonly #start: TurnStart;
  readonly #controller = new AbortController();
  readonly #responses: ModelResponse[] = [];
  #exchange: Exchange | undefined;

  constructor(state: ThreadState, start: TurnStart) {
    this.#state = state;
    this.#start = start;
  }

  /** The response that is being written, or else the latest. */
  get partial(): ModelResponse | undefined {
    return this.#exchange?.snapshot ?? this.#responses.at(-1);
  }

  async *events(): Events<TurnResult> {
    const { steps, maxSteps } = this.#state;
    const { signal } = this.#controller;
    const open = openStep(steps);
    if (open?.calls.some(({ result }) => !result)) {
      yield* this.#resume(open);
      signal.throwIfAborted();
      if (waitingRecords(open).length > 0) return this.#end('awaiting_approval');
    } else this.#addInput();

    for (let cutBefore = false; ; ) {
      this.#exchange = new Exchange(this.#state, this.#params(), { ...this.#start.callOptions, signal });
      const recorded = yield* this.#exchange.events();
      const { response, step } = recorded;
      this.#responses.push(response);
      this.usage = addUsage(this.usage, response.usage);

      // One half-written call can be the model's slip. A second is a token limit that the server does not admit to.
      const cut: boolean = step.calls.some((record) => isHalfWritten(callAt(step, record)));
      if (cut && cutBefore) step.status = 'incomplete';
      cutBefore = cut;
      if (step.status === 'incomplete' || step.calls.length === 0) return yield* this.#conclude(recorded);

      yield* recorded.closing;
      yield { type: undefined, response };
      const answer = yield* this.#runCalls(step);
      signal.throwIfAborted();
      if (answer) return this.#end('completed', answer);
      if (waitingRecords(step).length > 0) return this.#end('awaiting_approval');
      if (this.#responses.length >= maxSteps) return this.#end('max_steps');
    }
  }

  /** Ends the turn early, and keeps what it has achieved. */
  stop(error: ResponsesError): void {
    const { steps, unansweredFrom } = this.#state;
    const aborted = error.kind === 'aborted';
    // Input that the server will not take would otherwise fail every later turn too.
    const refused = !aborted && !error.retryable && !this.#exchange?.snapshot?.output.length;
    try {
      if (refused && unansweredFrom !== undefined) steps.length = unansweredFrom;
      else this.#exchange?.interrupt({ keepText: aborted });
    } catch {
      // A response too deep to copy is not kept. The turn's own error is the one to report.
    }
    this.#controller.abort(aborted ? error.cause : error);
  }

  /** Deals with the calls that an earlier turn left without results. */
  async *#resume(step: ResponseStep): Events {
    const { id, claims, warn } = this.#state;
    const { verdicts, input } = this.#start;
    const runner = this.#runner(step);
    const decided: Verdicts = new Map();
    // In the order of the calls, so that two copies that race meet on the same key first and one of them wins all.
    for (const record of step.calls) {
      const verdict = verdicts.get(record);
      if (verdict === undefined) continue;
      const won = await claims.win(`${id}:${itemKey(step.key, record.index)}`);
      this.#controller.signal.throwIfAborted();
      if (!won && decided.size === 0 && input.length === 0) throw alreadyClaimedError();
      decided.set(record, won ? verdict : DECIDED_ELSEWHERE);
    }

    const events: TurnEvent[] = [];
    const approved: CallRecord[] = [];
    for (const record of step.calls.filter(({ result }) => !result)) {
      const verdict = record.pending ? decided.get(record) : CANCELLED;
      if (verdict === undefined) continue;
      if (verdict === CANCELLED || input.length > 0) {
        warn(repairWarning(`the call ${excerpt(callIdOf(callAt(step, record)), 70)} had no result, and was closed`));
      }
      delete record.pending;
      if (verdict === true) approved.push(record);
      events.push(verdict === true ? runner.callEvent(record) : runner.refuse(record, verdict));
    }
    // Before any event, since whoever takes one may abort.
    this.#addInput();
    yield* events;
    yield* runner.run(approved, { approved: true });
  }

  #addInput(): void {
    const { steps } = this.#state;
    const { input } = this.#start;
    if (input.length === 0) return;
    // The same message again, after a turn that got nowhere, is another try and not a second message.
    if (steps.at(-1)?.type === 'input' && JSON.stringify([steps.at(-1)]) === JSON.stringify(input)) return;
    this.#state.unansweredFrom ??= steps.length;
    for (const step of input) steps.push(step);
  }

  #params(): ResponseParams {
    const { answer } = this.#start;
    const params = answer?.params ?? this.#state.params;
    const choice = params.tool_choice;
    // A call that is forced in every response would never let the model answer.
    if (!choice || choice === 'none' || !openStep(this.#state.steps)?.calls.length) return params;
    if (answer?.mode === 'tool') return { ...params, tool_choice: choice === 'auto' ? choice : 'required' };
    const isList = typeof choice === 'object' && 'mode' in choice;
    return { ...params, tool_choice: isList ? { ...choice, mode: 'auto' } : 'auto' };
  }

  /** Answers a response's calls. Returns the value, if one of them delivered the turn's answer. */
  async *#runCalls(step: ResponseStep): Events<{ output_parsed: unknown } | undefined> {
    const { answer } = this.#start;
    const runner = this.#runner(step);
    for (const record of step.calls) yield runner.callEvent(record);

    let batch: CallRecord[] = [];
    for (const [position, record] of step.calls.entries()) {
      const call = callAt(step, record);
      if (answer?.mode !== 'tool' || !isAnswerCall(call)) {
        batch.push(record);
        continue;
      }
      yield* runner.run(batch, { approved: false });
      batch = [];
      const decoded = await decodeArguments(argumentsOf(call), answer.schema);
      this.#controller.signal.throwIfAborted();
      if (decoded.issues) yield runner.refuse(record, invalidArgumentsResult(decoded));
      else if (waitingRecords(step).length > 0) {
        yield runner.refuse(record, 'Other calls were still waiting. Answer again now that you have their results.');
      } else {
        const recorded = runner.settle(record, { result: { item: outputItem(call, ANSWER_RECORDED) } });
        const later = step.calls.slice(position + 1);
        yield* [
          recorded,
          ...later.map((each) => runner.refuse(each, 'The answer was already given, so this did not run.')),
        ];
        return { output_parsed: decoded.value };
      }
    }
    yield* runner.run(batch, { approved: false });
    return undefined;
  }

  /** Ends the turn on a response that leaves nothing to run. */
  async *#conclude({ response, step, closing }: Recorded): Events<TurnResult> {
    const { answer } = this.#start;
    const runner = this.#runner(step);
    const refusals = step.calls.flatMap((record) => [runner.callEvent(record), runner.refuse(record, CUT_OFF)]);
    try {
      if (!answer) return this.#end(step.status === 'incomplete' ? 'incomplete' : 'completed');
      const judged = await judgeAnswer(response, answer, step.items);
      if (!judged.answer) throw cutShortError(response, 'The response stops in the middle of a call');
      return this.#end('completed', { output_parsed: judged.answer.value });
    } finally {
      yield* closing;
      yield { type: undefined, response };
      yield* refusals;
    }
  }

  #end(status: TurnStatus, answer?: { output_parsed: unknown }): TurnResult {
    const { steps, toolbox } = this.#state;
    const last = this.#responses.at(-1);
    const refusal = last && refusalOf(last);
    this.result = {
      status,
      text: last ? answerText(last) : '',
      ...(refusal !== undefined && { refusal }),
      usage: this.usage,
      pending: pendingCalls(openStep(steps), toolbox),
      responses: this.#responses,
      ...answer,
    };
    return this.result;
  }

  #runner(step: ResponseStep): CallRunner {
    const { toolbox, toolConcurrency: concurrency, toolTimeoutMs: timeoutMs } = this.#state;
    return new CallRunner(step, { toolbox, concurrency, timeoutMs, signal: this.#controller.signal });
  }
}
