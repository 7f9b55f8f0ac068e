import { checkOptionNames } from '../core/option-checks.ts';
import { excerpt, usageError } from '../errors.ts';
import type { InputItem } from '../protocol/items.ts';
import type { WithExtras } from '../protocol/request.ts';
import type { Usage } from '../protocol/response.ts';
import type { InferInput, InferOutput, Schema } from '../schema/types.ts';
import { Sequence } from '../stream/sequence.ts';
import type { TranscriptEntry } from '../transcript/entries.ts';
import { resultNames, type TranscriptOptions } from '../transcript/options.ts';
import { Claims, claimNeededError } from './approvals/claims.ts';
import type { Decision } from './approvals/decision.ts';
import { displacingVerdicts, verdictsOf } from './approvals/decision.ts';
import type { PendingCall, ThreadCard } from './events.ts';
import { History } from './history/history.ts';
import type { ThreadInput } from './history/import-items.ts';
import { importItems, itemsOfInput, withMessageKey } from './history/import-items.ts';
import { readSave, writeSave } from './history/save.ts';
import type { HistoryData, ResponseStep, SavedThread } from './history/steps.ts';
import { restoreSecrets } from './history/tool-secrets.ts';
import { addUsage } from './history/usage.ts';
import type { AnswerOptions, ThreadClient, ThreadOptions, TurnOptions } from './options.ts';
import { HistoryCache } from './sending/history-cache.ts';
import { Planner, repairWarning } from './sending/planner.ts';
import { MAX_EXTRA_REQUESTS } from './sending/recovery.ts';
import { threadSettings, turnSettings } from './settings.ts';
import { preparedStep, stepSetup } from './step-setup.ts';
import { pendingCalls, stepCards } from './tools/cards.ts';
import type { Host } from './tools/handler.ts';
import type { Toolbox } from './tools/toolbox.ts';
import { TurnSpan } from './transcript/span.ts';
import { stepEntries } from './transcript/step-entries.ts';
import { CheckpointQueue, Checkpoints } from './turn/checkpoints.ts';
import type { Opening } from './turn/open-calls.ts';
import type { StepPosition, ThreadState, TurnScope, TurnSettings } from './turn/scope.ts';
import { contextWindowOf, planOptionsOf } from './turn/scope.ts';
import { Turn } from './turn/turn.ts';
import type { ParsedTurnResult, TurnResult } from './turn/turn-result.ts';
import { TurnWork } from './turn/turn-work.ts';

/**
 * A conversation that runs its tools, and keeps its history in a form that the server will go on accepting.
 *
 * @example
 * const thread = new Thread(client, { model, tools: [weather] });
 * const { text } = await thread.send('Weather in Beijing?').final();
 */
export class Thread<App = unknown> {
  #settings: TurnSettings;
  #state: ThreadState;
  readonly #callbacks: Pick<ThreadOptions<App>, 'prepareStep' | 'onCheckpoint'>;
  /** The latest turn or compaction. */
  #latest: { running: boolean } | undefined;
  /** What the latest turn has added to the history. */
  #span: TurnSpan | undefined;

  /** Throws a `usage` error for an option that cannot work. */
  constructor(client: ThreadClient, options: WithExtras<ThreadOptions<App>> = {}) {
    this.#settings = threadSettings(client, options);
    const { chain = false, history = [], claim, prepareStep, onCheckpoint } = options;
    this.#callbacks = { prepareStep, onCheckpoint };
    if (!Array.isArray(history))
      throw usageError('history must be an array of items. For a save, use Thread.restore().');
    const warn = this.#settings.responder.settings.hooks.onWarning;
    const steps = importItems(history, 0, (repair) => warn(repairWarning(repair)));
    this.#state = {
      planner: new Planner(chain, warn),
      claims: new Claims(claim),
      history: new History({ id: crypto.randomUUID(), steps, claims: [] }),
      toolsOffered: new WeakMap(),
      checkpointQueue: new CheckpointQueue(),
      cannotCompact: new Set(),
      warn,
    };
  }

  /**
   * Opens what `JSON.stringify(thread)` gave, parsed or not. A save holds no options, so pass them again.
   * Throws a `usage` error for a save that is damaged or comes from a newer release.
   */
  static restore<App = unknown>(
    client: ThreadClient,
    saved: unknown,
    options: WithExtras<ThreadOptions<App>>,
  ): Thread<App> {
    const data = readSave(saved);
    if (!options) {
      throw usageError('A save holds no model or tools. Pass them again: Thread.restore(client, saved, options).');
    }
    const thread = new Thread<App>(client, { ...options, history: [] });
    for (const label of restoreSecrets(data.steps, thread.#settings.toolbox.definitions)) {
      thread.#state.warn({
        code: 'mcp_tool_missing',
        message: `The history names the MCP server "${excerpt(label)}", whose full address and credentials are never saved. Add it to \`tools\`.`,
      });
    }
    thread.#state = { ...thread.#state, history: new History(data) };
    return thread;
  }

  /**
   * @internal The thread of a sub-agent, inside the middleware of the turn that it works for. Its history is returned
   * too, for the parent to save.
   */
  static within<App>(host: Host, client: ThreadClient, options: ThreadOptions<App>): [Thread<App>, HistoryData] {
    // The parent has won its own claim on the same decision.
    const thread = new Thread<App>(client, { ...options, claim: () => true });
    const saved = host.resume?.subAgent.history;
    const history = saved ? new History(saved) : thread.#state.history;
    if (saved) restoreSecrets(saved.steps, thread.#settings.toolbox.definitions);
    thread.#settings = { ...thread.#settings, responder: thread.#settings.responder.inside(host.layers) };
    thread.#state = { ...thread.#state, history, reportUsage: host.countUsage };
    return [thread, history.data];
  }

  /** A random name that the thread keeps through every save. */
  get id(): string {
    return this.#state.history.id;
  }

  /** A copy of every item so far, each response followed by the results of its calls. */
  get history(): InputItem[] {
    return this.#state.history.items();
  }

  /** The tokens of every request so far, failed ones and summaries included. It is saved with the thread. */
  get usage(): Usage | undefined {
    return addUsage(undefined, this.#state.history.data.usage);
  }

  /** The calls that wait for `decide()`. */
  get pending(): PendingCall[] {
    const step = this.#state.history.openStep;
    return step ? pendingCalls(step, this.#toolboxOf(step)) : [];
  }

  /** The card of every call so far, hosted ones too, in order. */
  cards(): ThreadCard[] {
    const { steps } = this.#state.history;
    return steps.flatMap((step) => (step.type === 'response' ? stepCards(step, this.#toolboxOf(step)) : []));
  }

  /**
   * What a page may see of the conversation: messages, summaries of reasoning and calls, in order. It never holds
   * instructions or raw reasoning, and holds a tool's result only as your presenter drew it, unless `results` names the tool.
   */
  transcript(options: TranscriptOptions = {}): TranscriptEntry[] {
    checkOptionNames(options, { owner: 'transcript()', known: ['results'] });
    const audience = {
      results: resultNames(options),
      isLive: this.#latest instanceof TurnWork && this.#latest.running,
    };
    const { steps, queued } = this.#state.history;
    return [...steps, ...queued].flatMap((step) => stepEntries(step, this.#toolboxOf, audience));
  }

  /**
   * Drops a message of the user's, named by its key in `transcript()`, and all after it. It returns that message. What
   * the tools have done is not undone.
   *
   * @example
   * const turn = thread.send(thread.rewind(key)); // Try again.
   */
  rewind(key: string): InputItem {
    this.#assertIdle();
    this.#span?.close();
    const message = this.#state.history.rewind(key);
    if (message) return message;
    throw usageError(
      `The thread has no message of the user's with the key "${excerpt(String(key), 70)}". Take one from transcript().`,
    );
  }

  /**
   * @internal Rewinds to a message, and sends `input` under its key, or else that message again. If this throws, nothing
   * has been dropped.
   */
  resend(key: string, input: ThreadInput | undefined, options: WithExtras<TurnOptions<App>>): Turn {
    const undo = this.#state.history.rememberSteps();
    const message = this.rewind(key);
    try {
      return this.send(input ?? message, { ...options, messageKey: key });
    } catch (error) {
      undo();
      throw error;
    }
  }

  /** As `send()` without a schema, but a `completed` turn also has the answer as `output_parsed`. */
  send<S extends Schema>(
    input: ThreadInput | undefined,
    options: WithExtras<AnswerOptions<S, App>>,
  ): Turn<ParsedTurnResult<InferOutput<S>>, InferInput<S>, App>;
  /**
   * Says something, then runs the model and its tools until there is an answer. It returns at once. Calls that were
   * waiting for approval are refused. With no input it carries on after a failure, an abort, `max_steps` or `stopped`.
   */
  send(input?: ThreadInput, options?: WithExtras<TurnOptions<App>>): Turn<TurnResult, unknown, App>;
  send(given?: ThreadInput, options?: TurnOptions<App>): Turn {
    this.#assertIdle();
    const { history, warn } = this.#state;
    const { steps } = history;
    const items = given === undefined ? [] : itemsOfInput(given);
    const imported = importItems(items, steps.length, (repair) => warn(repairWarning(repair)));
    const input = withMessageKey(imported, options?.messageKey, (key) => history.holdsKey(key));
    const hasNothingNew = input.length === 0 && history.queued.length === 0;
    if (hasNothingNew && history.data.takenBack) {
      throw usageError(
        'The last message was rejected and taken back, so there is nothing to carry on from. Send it again, or another.',
      );
    }
    if (hasNothingNew && steps.length === 0) {
      throw usageError("The thread is empty, so there is nothing to carry on from. Say something: send('Hello').");
    }
    return this.#begin(
      { input, verdicts: displacingVerdicts(input.length > 0 ? history.openStep : undefined) },
      options,
    );
  }

  /** As `decide()` without a schema. A schema belongs to one turn, so give it again here. */
  decide<S extends Schema>(
    decision: Decision,
    options: WithExtras<AnswerOptions<S, App>>,
  ): Turn<ParsedTurnResult<InferOutput<S>>, InferInput<S>, App>;
  /**
   * Runs or refuses waiting calls, named by their keys, and carries on once none is left. If another copy of the thread got
   * there first, the turn fails with the code `already_claimed`.
   */
  decide(decision: Decision, options?: WithExtras<TurnOptions<App>>): Turn<TurnResult, unknown, App>;
  decide(decision: Decision, options?: TurnOptions<App>): Turn {
    this.#assertIdle();
    const { history, claims } = this.#state;
    const verdicts = verdictsOf(decision, history.openStep);
    if (!claims.canTell(history)) throw claimNeededError();
    return this.#begin({ input: [], verdicts }, options);
  }

  /**
   * Replaces the older steps with a summary, in what the model is sent. `history` and `cards()` keep everything.
   * Resolves to `false` if there was nothing to summarise.
   */
  async compact(options?: WithExtras<TurnOptions<App>>): Promise<boolean> {
    this.#assertIdle();
    const settings = turnSettings(this.#settings, options);
    const checkpoints = this.#checkpoints(options);
    const scope = { thread: this.#state, settings, tally: { usage: undefined, extraRequests: 0 } };
    const window = contextWindowOf(scope, planOptionsOf(settings, settings.params), options?.signal);
    const work = { running: true };
    this.#latest = work;
    try {
      const compacted = await window.compact();
      await checkpoints.save();
      return compacted;
    } finally {
      work.running = false;
    }
  }

  /** The thread as plain JSON, without options or credentials. It can be taken at any time, in mid-turn too. */
  toJSON(): SavedThread {
    return writeSave(this.#state.history.data);
  }

  #assertIdle(): void {
    if (!this.#latest?.running) return;
    throw usageError(
      'The thread is in the middle of a turn or a compaction. Await it, or abort it, before the next. To add to a running turn, use turn.steer().',
    );
  }

  readonly #toolboxOf = (step: ResponseStep): Toolbox => this.#state.toolsOffered.get(step) ?? this.#settings.toolbox;

  #checkpoints(options: TurnOptions<App> | undefined): Checkpoints {
    const { onCheckpoint = this.#callbacks.onCheckpoint } = options ?? {};
    return new Checkpoints(
      this.#state.checkpointQueue,
      this.#state.history,
      onCheckpoint && (() => onCheckpoint(this)),
    );
  }

  #begin(opening: Omit<Opening, 'queuedBefore'>, options: Partial<AnswerOptions<Schema, App>> | undefined): Turn {
    const settings = turnSettings(this.#settings, options);
    const { schema, mode, strict, prepareStep = this.#callbacks.prepareStep } = options ?? {};
    const typing = { schema, mode, strict };
    const setup = stepSetup(settings, typing);
    // The context is the one from these options or the thread's, both of which are an `App`.
    const ask = (position: StepPosition): unknown =>
      prepareStep?.({ ...position, context: settings.context as App, thread: this });
    const prepare = prepareStep && ((position: StepPosition) => preparedStep(() => ask(position), setup, typing));
    const sequence: TurnScope['sequence'] = new Sequence();
    const work = new TurnWork(sequence);
    this.#latest = work;
    this.#span?.close();
    this.#span = new TurnSpan(this.#state.history, opening.input);
    // A restored thread does not know which tools its waiting calls were offered, and this turn's are the ones to run them.
    const toolsOf = (step: ResponseStep): Toolbox => this.#state.toolsOffered.get(step) ?? settings.toolbox;
    const tally = { usage: undefined, extraRequests: MAX_EXTRA_REQUESTS };
    return new Turn(
      {
        thread: this.#state,
        settings,
        sequence,
        checkpoints: this.#checkpoints(options),
        tally,
        cache: new HistoryCache(),
      },
      { ...opening, queuedBefore: this.#state.history.queued.length, setup, prepare },
      work,
      { thread: this, span: this.#span, toolsOf },
    );
  }
}
