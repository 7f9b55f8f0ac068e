import { onAbort } from '../../core/abort.ts';
import { ResponsesError } from '../../errors.ts';
import type { OutputItem } from '../../protocol/items.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type { Stage, Watch } from '../../stream/sequence.ts';
import type { Plan } from '../history/planner.ts';
import type { ResponseStep } from '../history/steps.ts';
import type { ToolEvent } from './events.ts';
import { isToolEvent } from './events.ts';
import type { StepPlace } from './record.ts';
import { recordInterruption, recordResponse } from './record.ts';
import type { TurnScope } from './scope.ts';
import { ToolWatcher } from './tool-watcher.ts';

/** A response that the thread has recorded. */
export interface Recorded {
  response: ModelResponse;
  step: ResponseStep;
}

/** The model's half of a step: a request, any recovery that it needs, and the record of its response. */
export class ModelStep {
  readonly #turn: TurnScope;
  readonly #params: ResponseParams;
  readonly #place: StepPlace;
  /** Follows the latest response to this step. Absent until a request is sent. */
  #watcher: ToolWatcher | undefined;

  constructor(turn: TurnScope, params: ResponseParams) {
    this.#turn = turn;
    this.#params = params;
    const position = turn.thread.history.steps.length;
    this.#place = { key: crypto.randomUUID(), position, toolbox: turn.settings.toolbox };
  }

  /** Gets a response into the history. If the turn fails or stops first, the history keeps what it should at once. */
  async run({ followsCutCall }: { followsCutCall: boolean }): Promise<Recorded> {
    const { thread, sequence } = this.#turn;
    const { signal } = sequence;
    signal.throwIfAborted();
    const stopListening = onAbort(signal, () => this.#interrupt(sequence.stopped ?? sequence.outcome));
    try {
      const { response, plan } = await this.#respond();
      signal.throwIfAborted();
      const output = this.#watcher?.inKeyOrder(response.output) ?? response.output;
      const step = recordResponse({ ...response, output }, { followsCutCall }, this.#place);
      const news = this.#watcher?.settle(step) ?? [];
      thread.planner.accept(plan);
      thread.history.omit(plan.omit);
      this.#add(step);
      sequence.hold(news);
      return { response, step };
    } catch (error) {
      if (!signal.aborted) this.#interrupt(error);
      throw error;
    } finally {
      stopListening();
    }
  }

  /** What the model has written so far. */
  get #output(): readonly OutputItem[] {
    return this.#watcher ? this.#turn.sequence.snapshot.output : [];
  }

  /** Records what is worth keeping of a response that will not be read to its end. */
  #interrupt(error: unknown): void {
    const aborted = error instanceof ResponsesError && error.kind === 'aborted';
    const mayPassLater = aborted || (error instanceof ResponsesError && error.retryable);
    if (!mayPassLater && this.#output.length === 0) this.#turn.thread.history.takeBackUnanswered();
    if (!this.#watcher) return;
    try {
      const step = recordInterruption(
        this.#output,
        { finished: this.#watcher.finished, keepText: aborted },
        this.#place,
      );
      if (step) this.#add(step);
    } catch {
      // A response too deep to copy is not kept. The turn's own error is the one to report.
    }
  }

  async #respond(): Promise<{ response: ModelResponse; plan: Plan }> {
    const { thread, settings, sequence } = this.#turn;
    const { planner, history } = thread;
    for (let plan = planner.plan(history.steps, this.#params); ; ) {
      const { request, omit } = plan;
      const paramsFor = (): ResponseParams => planner.plan(history.steps, this.#params, { omit, chain: false }).request;
      try {
        return { response: await settings.responder.stream(request, this.#stage(), paramsFor), plan };
      } catch (error) {
        if (!(error instanceof ResponsesError) || sequence.signal.aborted) throw error;
        const remedy: Plan | false | undefined =
          error.code === 'previous_response_ignored'
            ? planner.unchained(history.steps, this.#params, plan)
            : this.#output.length === 0 && planner.recover(history.steps, this.#params, plan, error);
        if (!remedy) throw error;
        plan = remedy;
      }
    }
  }

  /** The turn's own stage, with news of the tools added to each response's events. */
  #stage(): Stage {
    const { sequence } = this.#turn;
    return {
      signal: sequence.signal,
      amendEnding: (response) => sequence.amendEnding(response),
      conclude: (response) => sequence.conclude(response),
      play: (source, options) => {
        const watcher = new ToolWatcher(this.#place.key, this.#place.toolbox);
        this.#watcher = watcher;
        // These names are ours, and promise fields that a server's own event would lack.
        const watch: Watch<ToolEvent> = (event) => (isToolEvent(event) ? null : watcher.next(event));
        return sequence.play(source, options, watch);
      },
    };
  }

  #add(step: ResponseStep): void {
    const { history, toolsOffered } = this.#turn.thread;
    toolsOffered.set(step, this.#place.toolbox);
    history.addResponse(step);
  }
}
