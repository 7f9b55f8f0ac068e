import { onAbort } from '../../core/abort.ts';
import { asObject } from '../../core/json.ts';
import { ResponsesError } from '../../errors.ts';
import { isNamedCall } from '../../protocol/calls.ts';
import { TERMINAL } from '../../protocol/endings.ts';
import type { OutputItem } from '../../protocol/items.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type { Stage } from '../../stream/sequence.ts';
import { isToolEvent, RequestStart } from '../events.ts';
import type { ResponseStep } from '../history/steps.ts';
import { targetOf } from '../history/steps.ts';
import type { Plan } from '../sending/planner.ts';
import { Recovery } from '../sending/recovery.ts';
import { blameOf } from '../sending/rejections.ts';
import type { ContextWindow } from '../window/context-window.ts';
import type { StepPlace } from './record.ts';
import { recordInterruption, recordResponse } from './record.ts';
import type { TurnScope } from './scope.ts';
import { contextWindowOf, countUsage, planOptionsOf } from './scope.ts';
import { ToolWatcher } from './tool-watcher.ts';
import { type NewInput, withdrawInput, withdrawInstructions } from './withdraw.ts';

/** A response that the thread has recorded. */
export interface Recorded {
  response: ModelResponse;
  step: ResponseStep;
}

/** Where a step stands in its turn. */
export interface StepSituation extends NewInput {
  index: number;
  /** Where the messages that the turn is to answer begin. */
  askedFrom: number;
}

/** The model's half of a step: a request, any recovery that it needs, and the record of its response. */
export class ModelStep {
  readonly #turn: TurnScope;
  readonly #place: StepPlace;
  readonly #input: NewInput;
  readonly #recovery: Recovery;
  /** Follows the latest response to this step. Absent until a request is sent, and again when its response is discarded. */
  #watcher: ToolWatcher | undefined;
  /** Whether the response's terminal event says that it is stored. LiteLLM says so only at first, and keeps nothing. */
  #stored = false;
  /** The error that a request ended in, as against one from a checkpoint. */
  #failure: unknown;
  #window: ContextWindow | undefined;
  /** Whether this step has cut the history in a way that outlasts the turn. */
  #hasShrunk = false;
  /** A thread never picks a background response up again, so one that is aborted is cancelled on its server. */
  readonly #cancellings: Promise<void>[] = [];

  constructor(turn: TurnScope, params: ResponseParams, situation: StepSituation) {
    const { thread, settings, tally } = turn;
    this.#turn = turn;
    this.#input = situation;
    this.#place = {
      key: crypto.randomUUID(),
      position: thread.history.steps.length,
      turnIndex: situation.index,
      toolbox: settings.toolbox,
      summaryRequested: false,
    };
    this.#recovery = new Recovery(
      { ...thread, allowance: tally, askedFrom: situation.askedFrom },
      planOptionsOf(settings, params),
    );
  }

  /** Gets a response into the history. If the turn fails or stops first, the history keeps what it should at once. */
  async run({ followsCutCall }: { followsCutCall: boolean }): Promise<Recorded> {
    const { sequence, settings } = this.#turn;
    const { signal } = sequence;
    signal.throwIfAborted();
    const stopListening = onAbort(signal, () => this.#interrupt(sequence.stopped ?? sequence.outcome));
    try {
      const { response, plan } = await this.#respond();
      countUsage(this.#turn, response.usage);
      signal.throwIfAborted();
      const server = response.http?.baseURL ?? settings.responder.baseURL;
      const output = this.#watcher?.inKeyOrder(response.output) ?? response.output;
      const step = recordResponse(
        { ...response, output },
        { request: plan.request, server, stored: this.#stored, followsCutCall },
        this.#place,
      );
      this.#add(step);
      this.#hasShrunk = false;
      const news = this.#watcher?.settle(step) ?? [];
      this.#watcher = undefined;
      this.#recovery.succeeded(server, plan);
      sequence.hold(news);
      return { response, step };
    } catch (error) {
      if (!signal.aborted) this.#interrupt(error);
      throw error;
    } finally {
      stopListening();
      for (const cancelling of this.#cancellings) await cancelling;
    }
  }

  async #respond(): Promise<{ response: ModelResponse; plan: Plan }> {
    const { thread, settings, sequence, checkpoints, cache } = this.#turn;
    const { planner, history } = thread;
    const { compaction } = settings;
    if (compaction && compaction.atTokens !== undefined) await this.#contextWindow().keepUnder(compaction.atTokens);
    for (let first: ResponsesError | undefined; ; ) {
      // With no hook there is nothing to wait for, and the request leaves before send() returns.
      const saving = checkpoints.save();
      if (saving) await saving;
      sequence.signal.throwIfAborted();
      const { options, followsServerError } = this.#recovery;
      const plan = planner.plan(history, options);
      const paramsFor = ({ baseURL: server }: { baseURL: string }): ResponseParams =>
        planner.plan(history, { ...options, server, chainBy: undefined }).request;
      const onCancelling = (cancelling: Promise<void>): void => void this.#cancellings.push(cancelling);
      const fromThread = { ...cache.request(plan.request, paramsFor), onCancelling };
      const responder = followsServerError ? settings.responder.with({ maxRetries: 0 }) : settings.responder;
      try {
        return { response: await responder.stream(plan.request, this.#stage(), fromThread), plan };
      } catch (error) {
        if (!(error instanceof ResponsesError) || sequence.signal.aborted) throw error;
        countUsage(this.#turn, error.partial?.usage);
        first ??= error;
        if (await this.#prepareRetry(error, plan)) continue;
        // When a changed request is rejected too, what the server said of the real one tells the application more.
        const failure =
          blameOf(error) === 'history' && !error.contextOverflow && this.#output.length === 0 ? first : error;
        this.#failure = failure.contextOverflow ? await this.#giveUpOn(failure) : failure;
        throw this.#failure;
      }
    }
  }

  /** Leaves the history fit for the next turn after an overflow that could not be mended. Returns the error to report. */
  async #giveUpOn(overflow: ResponsesError): Promise<ResponsesError> {
    this.#window?.undo();
    if (this.#output.length > 0) return overflow;
    const oversized = await this.#contextWindow().findOversized();
    this.#turn.sequence.signal.throwIfAborted();
    return withdrawInstructions(this.#turn.thread, oversized, overflow);
  }

  /** Changes what the next request will hold. Returns false if no other request could fare better. */
  async #prepareRetry(error: ResponsesError, plan: Plan): Promise<boolean> {
    // These two can come to light only at the end. Their output was made of a part of the history, and is worthless.
    const isMisread = error.contextOverflow || error.code === 'previous_response_ignored';
    const hasActed = this.#output.some(
      (item) => item.type !== 'message' && item.type !== 'reasoning' && !isNamedCall(item),
    );
    if (isMisread ? hasActed : this.#output.length > 0) return false;
    this.#watcher = undefined;
    if (!error.contextOverflow) return this.#recovery.retryAfter(error, plan);
    return this.#turn.settings.compaction !== false && this.#shrink(error);
  }

  #shrink(overflow: ResponsesError): Promise<boolean> {
    const { thread, tally, sequence } = this.#turn;
    const { server } = this.#recovery.options;
    // A spare's window says nothing of the thread's own server, so what is cut for a spare comes back after the turn.
    if ((overflow.http?.baseURL ?? server) !== server && !tally.restoreShape) {
      const restore = thread.history.rememberShape();
      const stopListening = onAbort(sequence.signal, restore);
      tally.restoreShape = () => {
        stopListening();
        if (!sequence.signal.aborted) restore();
      };
    }
    this.#hasShrunk = !tally.restoreShape;
    return this.#contextWindow().shrink(overflow);
  }

  #contextWindow(): ContextWindow {
    this.#window ??= contextWindowOf(this.#turn, this.#recovery.options, this.#turn.sequence.signal);
    return this.#window;
  }

  /** What the model has written so far. */
  get #output(): readonly OutputItem[] {
    return this.#watcher ? this.#turn.sequence.snapshot.output : [];
  }

  /** Keeps what is worth keeping of a response that will not be read to its end, and of the input that it was for. */
  #interrupt(error: unknown): void {
    // Until a server takes the shorter request, the cause may be a message that can never fit, and the cuts for nothing.
    if (this.#hasShrunk && this.#output.length === 0) this.#window?.undo();
    const rejection = error === this.#failure && error instanceof ResponsesError ? error : undefined;
    if (rejection && this.#output.length === 0) {
      const { server, params } = this.#recovery.options;
      withdrawInput(
        this.#turn.thread,
        this.#input,
        rejection,
        targetOf(rejection.http?.baseURL ?? server, params.model),
      );
    }
    if (!this.#watcher) return;
    const keepText = error instanceof ResponsesError && error.kind === 'aborted';
    try {
      const step = recordInterruption(this.#output, { finished: this.#watcher.finished, keepText }, this.#place);
      if (step) this.#add(step);
    } catch {
      // A response that no save could hold is not kept. The turn's own error is the one to report.
    }
  }

  /** The turn's own stage, with news of the tools added to each response's events. */
  #stage(): Stage {
    const { sequence } = this.#turn;
    return {
      signal: sequence.signal,
      conclude: (response) => sequence.conclude(response),
      amendEnding: (response) => sequence.amendEnding(response),
      play: (source, options) => {
        const watcher = new ToolWatcher(this.#place.key, this.#place.toolbox);
        this.#watcher = watcher;
        this.#place.summaryRequested = source.summaryRequested ?? false;
        const played = sequence.play(source, options, (event) => {
          if ('response' in event && TERMINAL.has(event.type)) this.#stored = asObject(event.response).store === true;
          // These names are ours, and promise fields that a server's own event would lack.
          return isToolEvent(event) ? null : watcher.next(event);
        });
        const { key, position, summaryRequested } = this.#place;
        sequence.push([new RequestStart(key, position, summaryRequested)]);
        return played;
      },
    };
  }

  #add(step: ResponseStep): void {
    const { history, toolsOffered } = this.#turn.thread;
    history.addResponse(step);
    toolsOffered.set(step, this.#place.toolbox);
  }
}
