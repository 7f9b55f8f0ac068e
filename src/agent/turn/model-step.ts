import { ignoredPreviousResponse } from '../../client/respond/ignored-params.ts';
import type { CallOptions } from '../../client/settings/options.ts';
import { ResponsesError } from '../../errors.ts';
import { TERMINAL } from '../../protocol/endings.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import type { ResponseStream } from '../../stream/response-stream.ts';
import type { Plan } from '../history/planner.ts';
import type { ResponseStep } from '../history/steps.ts';
import { isToolEvent, type TurnEvent } from './events.ts';
import { recordInterruption, recordResponse, type StepPlace } from './record.ts';
import type { ThreadState } from './thread-state.ts';
import { ToolWatcher } from './tool-watcher.ts';

/** A response that the thread has recorded. */
export interface Recorded {
  response: ModelResponse;
  step: ResponseStep;
  /** Its last events. They are held back until now, so that whoever sees them finds the step in the thread. */
  closing: TurnEvent[];
}

/** One step of a turn: a request, any recovery that it needs, and the record of its response. */
export class Exchange {
  readonly #state: ThreadState;
  readonly #params: ResponseParams;
  readonly #options: CallOptions & { signal: AbortSignal };
  readonly #place: StepPlace;
  #stream: ResponseStream | undefined;
  #watcher: ToolWatcher;

  constructor(state: ThreadState, params: ResponseParams, options: CallOptions & { signal: AbortSignal }) {
    this.#state = state;
    this.#params = params;
    this.#options = options;
    this.#place = { key: crypto.randomUUID(), position: state.steps.length, toolbox: state.toolbox };
    this.#watcher = new ToolWatcher(this.#place.key, state.toolbox);
  }

  /** The response so far, until it is recorded. */
  get snapshot(): ModelResponse | undefined {
    return this.#stream?.snapshot;
  }

  async *events(): AsyncGenerator<TurnEvent, Recorded> {
    const { client, planner, steps, toolbox } = this.#state;
    let plan = planner.plan(steps, this.#params);
    for (;;) {
      const stream = client.stream(plan.request, this.#options);
      this.#stream = stream;
      this.#watcher = new ToolWatcher(this.#place.key, toolbox);
      const closing: TurnEvent[] = [];
      let ignored = false;
      try {
        for await (const event of stream) {
          const ends = TERMINAL.has(event.type) && stream.snapshot.status !== 'failed';
          // Most servers give themselves away in their first event, before any of the wrong answer is shown.
          ignored =
            (ends || event.type === 'response.created') && ignoredPreviousResponse(plan.request, stream.snapshot);
          if (ignored) break;
          // These names are ours, and promise fields that a server's own event would lack.
          if (isToolEvent(event)) continue;
          const toolEvents = this.#watcher.next(event);
          if (ends) closing.push(event);
          else yield event;
          for (const toolEvent of toolEvents) yield toolEvent;
        }
        if (!ignored) return this.#record(await stream.final(), plan, closing);
        plan = planner.unchained(steps, this.#params, plan);
      } catch (error) {
        const untouched = error instanceof ResponsesError && stream.snapshot.output.length === 0;
        const remedy = untouched && planner.recover(steps, this.#params, plan, error);
        if (!remedy) throw error;
        plan = remedy;
      }
    }
  }

  /** Records what is worth keeping of a response that will not be read to its end. */
  interrupt({ keepText }: { keepText: boolean }): void {
    const output = this.snapshot?.output ?? [];
    this.#stream = undefined;
    const step = recordInterruption(output, { finished: this.#watcher.finished, keepText }, this.#place);
    if (step) this.#add(step);
  }

  #record(response: ModelResponse, plan: Plan, closing: TurnEvent[]): Recorded {
    // After an abort the thread may already be in its next turn.
    this.#options.signal.throwIfAborted();
    const { planner, steps } = this.#state;
    this.#stream = undefined;
    const step = recordResponse(response, plan.request, this.#place);
    planner.accept(steps, plan);
    this.#add(step);
    return { response, step, closing: closing.concat(this.#watcher.settle(step)) };
  }

  #add(step: ResponseStep): void {
    this.#state.steps.push(step);
    this.#state.unansweredFrom = undefined;
  }
}
