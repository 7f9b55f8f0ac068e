import { planAnswer } from '../answer/plan.ts';
import type { CallOptions } from '../client/settings/options.ts';
import { excerpt, usageError } from '../errors.ts';
import type { InputItem } from '../protocol/items.ts';
import type { WithExtras } from '../protocol/request.ts';
import type { InferOutput, Schema } from '../schema/types.ts';
import { verdictsOf } from './approvals/decision.ts';
import { importItems, itemsOfInput } from './history/import-items.ts';
import { repairWarning } from './history/planner.ts';
import { readSave, writeSave } from './history/save.ts';
import { itemsWithResults, jsonCopy, openStep, type SavedThread, waitingRecords } from './history/steps.ts';
import { restoreSecrets } from './history/tool-secrets.ts';
import type { AnswerOptions, Decision, ThreadClient, ThreadInput, ThreadOptions } from './options.ts';
import { pendingCalls, stepCards } from './turn/cards.ts';
import type { PendingCall, ThreadCard } from './turn/events.ts';
import { createState, type ThreadState } from './turn/thread-state.ts';
import { Turn } from './turn/turn.ts';
import { TurnLoop, type TurnStart } from './turn/turn-loop.ts';
import type { ParsedTurnResult } from './turn/turn-result.ts';

/**
 * A conversation that runs its tools, and keeps its history in a form that the server will go on accepting.
 *
 * @example
 * const thread = new Thread(client, { model, tools: [weather] });
 * const { text } = await thread.send('Weather in Beijing?').final();
 */
export class Thread {
  readonly #state: ThreadState;
  #turn: Turn | undefined;

  /** Throws a `usage` error for an option that cannot work. */
  constructor(client: ThreadClient, options: WithExtras<ThreadOptions> = {}) {
    this.#state = createState(client, options);
  }

  /**
   * Opens what `JSON.stringify(thread)` gave, parsed or not. A save holds no options, so pass them again.
   * Throws a `usage` error for a save that is damaged or comes from a newer release.
   */
  static restore(client: ThreadClient, saved: unknown, options: WithExtras<ThreadOptions>): Thread {
    const { id, steps } = readSave(saved);
    if (!options) {
      throw usageError('A save holds no model or tools. Pass them again: Thread.restore(client, saved, options).');
    }
    const thread = new Thread(client, { ...options, history: [] });
    const state = Object.assign(thread.#state, { id, steps });
    for (const label of restoreSecrets(steps, state.toolbox.definitions)) {
      state.warn({
        code: 'mcp_tool_missing',
        message: `The history names the MCP server "${excerpt(label)}", whose full address and credentials are never saved. Add it to \`tools\`.`,
      });
    }
    return thread;
  }

  /** A random name that the thread keeps through every save. */
  get id(): string {
    return this.#state.id;
  }

  /** A copy of every item so far, each response followed by the results of its calls. */
  get history(): InputItem[] {
    return jsonCopy(this.#state.steps.flatMap(itemsWithResults));
  }

  /** The calls that wait for `decide()`. */
  get pending(): PendingCall[] {
    return pendingCalls(openStep(this.#state.steps), this.#state.toolbox);
  }

  /** The card of every call so far, hosted ones too, in order. */
  cards(): ThreadCard[] {
    const { steps, toolbox } = this.#state;
    return steps.flatMap((step) => (step.type === 'response' ? stepCards(step, toolbox) : []));
  }

  /** As `send()` without a schema, but a `completed` turn also has the answer as `output_parsed`. */
  send<S extends Schema>(
    input: ThreadInput | undefined,
    options: AnswerOptions<S>,
  ): Turn<ParsedTurnResult<InferOutput<S>>>;
  /**
   * Says something, then runs the model and its tools until there is an answer. It returns at once. Calls that were
   * waiting for approval are refused. With no input it carries on after a failure, an abort or `max_steps`.
   */
  send(input?: ThreadInput, options?: CallOptions): Turn;
  send(given?: ThreadInput, options?: CallOptions): Turn {
    this.#assertIdle();
    const { steps, warn } = this.#state;
    const items = given === undefined ? [] : itemsOfInput(given);
    const input = importItems(items, steps.length, (repair) => warn(repairWarning(repair)));
    if (input.length === 0 && steps.length === 0) {
      throw usageError("The thread is empty, so there is nothing to carry on from. Say something: send('Hello').");
    }
    const waiting = input.length > 0 ? waitingRecords(openStep(steps)) : [];
    const reason = 'The call was not approved, and did not run. The user sent a new message instead.';
    return this.#begin({ input, verdicts: new Map(waiting.map((record) => [record, reason])) }, options);
  }

  /** As `decide()` without a schema. A schema belongs to one turn, so give it again here. */
  decide<S extends Schema>(decision: Decision, options: AnswerOptions<S>): Turn<ParsedTurnResult<InferOutput<S>>>;
  /**
   * Runs or refuses calls that wait for approval, and carries on once none is left. If another copy of the thread got
   * there first, the turn fails with the code `already_claimed`.
   */
  decide(decision: Decision, options?: CallOptions): Turn;
  decide(decision: Decision, options?: CallOptions): Turn {
    this.#assertIdle();
    return this.#begin({ input: [], verdicts: verdictsOf(decision, openStep(this.#state.steps)) }, options);
  }

  /** The thread as plain JSON, without options or credentials. It can be taken at any time, in mid-turn too. */
  toJSON(): SavedThread {
    return writeSave(this.#state.id, this.#state.steps);
  }

  #assertIdle(): void {
    if (!this.#turn?.running) return;
    throw usageError('The thread is in the middle of a turn. Await its final(), or abort() it, before the next.');
  }

  #begin(start: Pick<TurnStart, 'input' | 'verdicts'>, options: Partial<AnswerOptions> | undefined): Turn {
    const { client, params } = this.#state;
    // Refuses options that cannot work before the thread has changed.
    client.settingsFor?.(options);
    const { schema, mode, strict, signal, ...callOptions } = options ?? {};
    const answer = schema === undefined ? undefined : planAnswer(params, { schema, mode, strict });
    const turn = new Turn(new TurnLoop(this.#state, { ...start, answer, callOptions }), signal);
    this.#turn = turn;
    turn.start();
    return turn;
  }
}
