import { judgeAnswer } from '../../answer/judge.ts';
import type { AnswerPlan } from '../../answer/plan.ts';
import { cutShortError } from '../../answer/read.ts';
import { isAnswerCall } from '../../answer/tool-mode.ts';
import { runLayers } from '../../client/middleware/layers.ts';
import type { TurnOutcome } from '../../client/middleware/types.ts';
import { unlessAborted } from '../../core/abort.ts';
import type { TurnStatus } from '../../core/turn-status.ts';
import { messageOf, usageError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { isHalfWritten } from '../history/calls.ts';
import type { History } from '../history/history.ts';
import { waitingRecords } from '../history/steps.ts';
import { pendingCalls } from '../tools/cards.ts';
import type { Recorded } from './model-step.ts';
import { ModelStep } from './model-step.ts';
import type { Opening } from './open-calls.ts';
import { settleOpenCalls } from './open-calls.ts';
import type { StepPosition, TurnScope, TurnSettings } from './scope.ts';
import { ToolStep } from './tool-step.ts';
import type { TurnResult } from './turn-result.ts';
import { turnResult } from './turn-result.ts';
import type { TurnWork } from './turn-work.ts';
import type { Displaced } from './withdraw.ts';

/** One step's settings, and the request that they make. */
export interface StepSetup {
  settings: TurnSettings;
  /** The request's fields, with the tools and any request for a typed answer. */
  params: ResponseParams;
  answer: AnswerPlan | undefined;
  /** Whether `prepareStep` has set `tool_choice` for this very step. */
  ownsChoice?: boolean;
}

/** What sets a turn going. */
export interface TurnStart extends Opening {
  setup: StepSetup;
  /** Asks `prepareStep`, if there is one. */
  prepare: ((position: StepPosition) => Promise<StepSetup | 'stop'>) | undefined;
}

/** After an abort, a claim that is on its way gets this long, so that a save made next has the key that follows it. */
const CLAIM_GRACE_MS = 1000;
const CUT_OFF = 'The response was cut off before it was whole, so this call did not run.';

/** The work of one turn, inside its middleware. */
export async function runTurn(turn: TurnScope, start: TurnStart, work: TurnWork): Promise<TurnResult> {
  const { thread, settings, sequence } = turn;
  const { signal } = sequence;
  let steps: Promise<TurnResult> | undefined;
  const next = async (): Promise<TurnOutcome> => {
    if (steps) throw usageError('A turn middleware called next() twice. To try again, send() on the thread.');
    const saved = runAndSave(turn, start, work);
    work.finished = saved;
    steps = unlessAborted(saved, signal);
    const { status, text, usage } = await steps;
    return { status, text, usage };
  };
  const info = { threadId: thread.history.id, params: start.setup.params, signal };
  try {
    await unlessAborted(
      runLayers(settings.responder.settings.layers.turn, info, next, () => true),
      signal,
    );
  } finally {
    turn.cache.clear();
    await thread.claims.answered(CLAIM_GRACE_MS);
  }
  if (!steps) throw usageError('A turn middleware returned without calling next(). To refuse a turn, throw.');
  return steps;
}

async function runAndSave(turn: TurnScope, start: TurnStart, work: TurnWork): Promise<TurnResult> {
  const result = await runSteps(turn, start, work).catch(async (error) => {
    close(turn, work);
    // The turn's own failure is the one to report.
    await turn.checkpoints
      .save()
      ?.catch((cause) => turn.thread.warn({ code: 'hook_failed', message: messageOf(cause), cause }));
    throw error;
  });
  await turn.checkpoints.save();
  return result;
}

/** Leaves the thread ready for its next turn. */
function close({ tally }: TurnScope, work: TurnWork): void {
  tally.restoreShape?.();
  work.close();
}

/** Model, tools, model, until there is an answer or a reason to stop. */
async function runSteps(turn: TurnScope, start: TurnStart, work: TurnWork): Promise<TurnResult> {
  const { thread, sequence, tally } = turn;
  const { history } = thread;
  const { signal } = sequence;
  const responses: ModelResponse[] = [];
  const prepare = (index: number): StepSetup | Promise<StepSetup | 'stop'> =>
    start.prepare?.({ index, responses: [...responses], signal }) ?? start.setup;
  const end = (status: TurnStatus, answer?: { value: unknown }): TurnResult => {
    close(turn, work);
    const step = history.openStep;
    const pending = step ? pendingCalls(step, thread.toolsOffered.get(step) ?? turn.settings.toolbox) : [];
    return turnResult({ status, usage: tally.usage, pending, responses }, answer);
  };

  signal.throwIfAborted();
  const open = history.openStep;
  const lastInput = history.steps.findLastIndex(({ type }) => type === 'input');
  const askedFrom = start.input.length > 0 ? history.steps.length : lastInput;
  let displaced: readonly Displaced[] = [];
  // A decision carries on the turn that paused, so its steps count on from there.
  const pausedAt = start.verdicts.size > 0 && start.input.length === 0 ? (open?.turnIndex ?? 0) : undefined;
  if (open?.calls.some(({ result }) => !result)) {
    const setup = pausedAt !== undefined && start.prepare ? await prepare(pausedAt) : start.setup;
    if (setup === 'stop') return end('stopped');
    displaced = await settleOpenCalls({ ...turn, settings: setup.settings }, open, start);
    if (waitingRecords(open).length > 0) return end('awaiting_approval');
  } else history.addInput(start.input, start.queuedBefore);

  for (let index = pausedAt === undefined ? 0 : pausedAt + 1; ; index++) {
    const setup = start.prepare ? await prepare(index) : start.setup;
    if (setup === 'stop') return end('stopped');
    signal.throwIfAborted();
    const scope = { ...turn, settings: setup.settings };
    const params = withRelaxedChoice(setup, history);
    const steered = history.queued.length;
    history.sendQueued();
    const followsCutCall = responses.at(-1)?.output.some(isHalfWritten) ?? false;
    const recorded = await new ModelStep(scope, params, { index, askedFrom, steered, displaced }).run({
      followsCutCall,
    });
    responses.push(recorded.response);
    displaced = [];

    const ending = await dealWith(recorded, scope, { ...setup, params });
    if (waitingRecords(recorded.step).length > 0) return end('awaiting_approval');
    // Whoever sees the last event of an answer can still steer.
    const isRead = !ending || (await sequence.linger());
    if (ending && (!isRead || history.queued.length === 0)) return end(ending.status, ending.answer);
    if (responses.length >= setup.settings.maxSteps) return end('max_steps');
    await sequence.emit();
  }
}

/** Gives a response's calls their results. Returns how the turn ends, unless the model has to hear of those first. */
async function dealWith(
  { response, step }: Recorded,
  scope: TurnScope,
  { params, answer: plan }: StepSetup,
): Promise<{ status: TurnStatus; answer?: { value: unknown } } | undefined> {
  const { sequence, checkpoints, thread } = scope;
  const tools = new ToolStep(step, scope);
  if (step.status === 'incomplete' || step.calls.length === 0) {
    sequence.hold(step.calls.flatMap((record) => [tools.callEvent(record), tools.close(record, CUT_OFF, 'cancelled')]));
    if (!plan) return { status: step.status === 'incomplete' ? 'incomplete' : 'completed' };
    // A steering message has overtaken this answer, so it need not be valid.
    if (thread.history.queued.length > 0) return undefined;
    const { answer } = await judgeAnswer(response, plan, step.items);
    if (step.calls.length > 0) throw cutShortError(response, 'The response stops in the middle of a call');
    return { status: 'completed', answer };
  }

  const answer = await tools.guard(step.calls, { approved: false }, async () => {
    const deliversAnswer = plan?.mode === 'tool' && step.items.some(isAnswerCall);
    const judged = deliversAnswer ? await judgeAnswer(response, plan, step.items) : undefined;
    await sequence.emit(step.calls.map((record) => tools.callEvent(record)));
    await checkpoints.save();
    return tools.answerCalls(params.tool_choice, judged);
  });
  return answer && { status: 'completed', answer };
}

/** A call that is forced in every response would never let the model answer. One that `prepareStep` forces stays so. */
function withRelaxedChoice({ params, answer, ownsChoice }: StepSetup, { openStep }: History): ResponseParams {
  const choice = params.tool_choice;
  if (!choice || choice === 'none' || !openStep?.calls.length || ownsChoice) return params;
  const isList = typeof choice === 'object' && choice.type === 'allowed_tools';
  // In tool mode the answer is itself a call.
  if (answer?.mode === 'tool') return isList || choice === 'auto' ? params : { ...params, tool_choice: 'required' };
  return { ...params, tool_choice: isList ? { ...choice, mode: 'auto' } : 'auto' };
}
