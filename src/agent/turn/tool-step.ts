import { callAt, errorResult } from '../history/calls.ts';
import { type CallRecord, itemKey, jsonCopy, type ResponseStep } from '../history/steps.ts';
import { type CallSettings, type Outcome, runCall } from '../tools/run-call.ts';
import { callCard } from './cards.ts';
import type { ToolCallEvent, ToolResultEvent } from './events.ts';

interface RunnerSettings extends CallSettings {
  concurrency: number;
}

/** Gives the calls of one response their results. */
export class CallRunner {
  readonly #step: ResponseStep;
  readonly #settings: RunnerSettings;

  constructor(step: ResponseStep, settings: RunnerSettings) {
    this.#step = step;
    this.#settings = settings;
  }

  callEvent(record: CallRecord): ToolCallEvent {
    return { type: 'tool.call', ...callCard(this.#step, record, this.#settings.toolbox) };
  }

  /** Closes a call with an error, without running it. */
  refuse(record: CallRecord, reason: string): ToolResultEvent {
    return this.settle(record, { result: errorResult(callAt(this.#step, record), reason) });
  }

  settle(record: CallRecord, { result, ...cause }: Outcome): ToolResultEvent {
    delete record.pending;
    record.result = result;
    const { item, isError = false } = result;
    const hasOutput = item.type === 'function_call_output' || item.type === 'custom_tool_call_output';
    return {
      type: 'tool.result',
      ...callCard(this.#step, record, this.#settings.toolbox),
      ...(hasOutput && { output: jsonCopy(item.output) }),
      isError,
      ...cause,
    };
  }

  /**
   * Runs calls side by side, and yields their results as they come. Each is recorded the moment that it is known,
   * whether or not anyone takes its event. A call that needs approval, and has none, is left pending.
   */
  async *run(records: readonly CallRecord[], { approved }: { approved: boolean }): AsyncGenerator<ToolResultEvent> {
    const { concurrency, signal } = this.#settings;
    const queue = records.values();
    const events: ToolResultEvent[] = [];
    let wake = (): void => {};
    const work = async (): Promise<void> => {
      for (const record of queue) {
        if (signal.aborted) return;
        const key = itemKey(this.#step.key, record.index);
        const outcome = await runCall(callAt(this.#step, record), { key, approved }, this.#settings);
        // Work that was done after an abort still counts, unless a later turn has closed the call.
        if (record.result || (signal.aborted && (!outcome || outcome.result.isError))) continue;
        if (outcome) events.push(this.settle(record, outcome));
        else record.pending = true;
        wake();
      }
    };

    let finished = false;
    const workers = Promise.all(Array.from({ length: Math.min(concurrency, records.length) }, work));
    const finish = (): void => {
      finished = true;
      wake();
    };
    workers.then(finish, finish);
    while (!finished || events.length > 0) {
      if (events.length > 0) yield* events.splice(0);
      else await new Promise<void>((resolve) => (wake = resolve));
    }
    await workers;
  }
}
