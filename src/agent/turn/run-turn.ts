import type { Judgement } from '../../answer/judge.ts';
import { judgeAnswer } from '../../answer/judge.ts';
import type { AnswerPlan } from '../../answer/plan.ts';
import { cutShortError } from '../../answer/read.ts';
import { isAnswerCall } from '../../answer/tool-mode.ts';
import { runLayers } from '../../client/middleware/layers.ts';
import type { TurnOutcome } from '../../client/middleware/types.ts';
import { unlessAborted } from '../../core/abort.ts';
import { usageError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse, Usage } from '../../protocol/response.ts';
import type { Verdicts } from '../approvals/decision.ts';
import { isHalfWritten } from '../history/calls.ts';
import type { History } from '../history/history.ts';
import type { ResponseStep, Step } from '../history/steps.ts';
import { waitingRecords } from '../history/steps.ts';
import { pendingCalls } from './cards.ts';
import { ModelStep } from './model-step.ts';
import { settleOpenCalls } from './open-calls.ts';
import type { TurnScope } from './scope.ts';
import { ToolStep } from './tool-step.ts';
import type { TurnResult, TurnStatus } from './turn-result.ts';
import { addUsage, turnResult } from './turn-result.ts';

/** What sets a turn going. */
export interface TurnStart {
  input: Step[];
  verdicts: Verdicts;
  /** The request fields of each step, with the tools and any request for a typed answer. */
  params: ResponseParams;
  answer: AnswerPlan | undefined;
}

/** What a turn has come to so far. */
export interface TurnProgress {
  usage: Usage | undefined;
}

/** After an abort, a claim that is on its way gets this long, so that a save made next has the key that follows it. */
const CLAIM_GRACE_MS = 1000;
const CUT_OFF = 'The response was cut off before it was whole, so this call did not run.';

/** The work of one turn, inside its middleware. */
export async function runTurn(turn: TurnScope, start: TurnStart, progress: TurnProgress): Promise<TurnResult> {
  const { signal } = turn.sequence;
  let steps: Promise<TurnResult> | undefined;
  const next = async (): Promise<TurnOutcome> => {
    if (steps) throw usageError('A turn middleware called next() twice. To try again, send() on the thread.');
    steps = unlessAborted(runSteps(turn, start, progress), signal);
    const { status, text, usage } = await steps;
    return { status, text, usage };
  };
  const info = { threadId: turn.thread.history.id, params: start.params, signal };
  await unlessAborted(
    runLayers(turn.settings.responder.settings.layers.turn, info, next, () => true),
    signal,
  ).finally(() => turn.thread.claims.answered(CLAIM_GRACE_MS));
  if (!steps) throw usageError('A turn middleware returned without calling next(). To refuse a turn, throw.');
  return steps;
}

/** Model, tools, model, until there is an answer or a reason to stop. */
async function runSteps(turn: TurnScope, start: TurnStart, progress: TurnProgress): Promise<TurnResult> {
  const { thread, settings, sequence } = turn;
  const { history } = thread;
  const { answer: plan } = start;
  const responses: ModelResponse[] = [];
  const end = (status: TurnStatus, answer?: { value: unknown }): TurnResult => {
    const pending = history.openStep ? pendingCalls(history.openStep, settings.toolbox) : [];
    return turnResult({ status, usage: progress.usage, pending, responses }, answer);
  };

  sequence.signal.throwIfAborted();
  const open = history.openStep;
  if (open?.calls.some(({ result }) => !result)) {
    await settleOpenCalls(turn, open, start.verdicts, start.input);
    if (waitingRecords(open).length > 0) return end('awaiting_approval');
  } else history.addInput(start.input);

  for (;;) {
    const followsCutCall = responses.at(-1)?.output.some(isHalfWritten) ?? false;
    const params = paramsOfStep(start, history);
    const { response, step } = await new ModelStep(turn, params).run({ followsCutCall });
    responses.push(response);
    progress.usage = addUsage(progress.usage, response.usage);

    const tools = new ToolStep(step, turn);
    const isLast = step.status === 'incomplete' || step.calls.length === 0;
    if (isLast) sequence.hold(step.calls.flatMap((record) => [tools.callEvent(record), tools.close(record, CUT_OFF)]));
    const judge = async (): Promise<Judgement<unknown> | undefined> =>
      plan && (isLast || deliversAnswer(step, plan)) ? judgeAnswer(response, plan, step.items) : undefined;
    if (isLast) {
      const judged = await judge();
      if (plan && step.calls.length > 0) throw cutShortError(response, 'The response stops in the middle of a call');
      return end(plan || step.status === 'completed' ? 'completed' : 'incomplete', judged?.answer);
    }

    const answer = await tools.guard(step.calls, { approved: false }, async () => {
      const judged = await judge();
      await sequence.emit(step.calls.map((record) => tools.callEvent(record)));
      return tools.answerCalls(params.tool_choice, judged);
    });
    if (answer) return end('completed', answer);
    if (waitingRecords(step).length > 0) return end('awaiting_approval');
    if (responses.length >= settings.maxSteps) return end('max_steps');
    await sequence.emit();
  }
}

function deliversAnswer(step: ResponseStep, { mode }: AnswerPlan): boolean {
  return mode === 'tool' && step.items.some(isAnswerCall);
}

function paramsOfStep({ params, answer }: TurnStart, { openStep }: History): ResponseParams {
  const choice = params.tool_choice;
  // A call that is forced in every response would never let the model answer.
  if (!choice || choice === 'none' || !openStep?.calls.length) return params;
  if (answer?.mode === 'tool') return { ...params, tool_choice: choice === 'auto' ? choice : 'required' };
  const isList = typeof choice === 'object' && 'mode' in choice;
  return { ...params, tool_choice: isList ? { ...choice, mode: 'auto' } : 'auto' };
}
