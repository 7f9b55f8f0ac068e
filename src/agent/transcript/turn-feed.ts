import { isSameJson } from '../../core/json.ts';
import { dottedName } from '../../protocol/namespaces.ts';
import type { Entry } from '../../stream/sequence.ts';
import { ResponseEnd } from '../../stream/sequence.ts';
import type { ToolEntry, TranscriptEntry } from '../../transcript/entries.ts';
import { EntryList } from '../../transcript/entry-list.ts';
import type { TurnChange, TurnUpdate } from '../../transcript/updates.ts';
import type { ToolEvent } from '../events.ts';
import { isToolEvent, privateProgress, RequestStart } from '../events.ts';
import { keyOf } from '../history/inner-calls.ts';
import type { ResponseStep, Step } from '../history/steps.ts';
import { askedCalls } from '../tools/cards.ts';
import { type Addition, LiveText } from './live-text.ts';
import type { PartialFeed } from './partial-feed.ts';
import type { TurnSpan } from './span.ts';
import { stepEntries, type ToolsOf } from './step-entries.ts';
import { type Audience, askedEntry, callEntries, hostedEntry, isOpenToPage } from './tools.ts';

/**
 * Makes of a turn's events the updates that a page gets. Events only foretell the entries: after each response, and at
 * the end, the page is brought into line with the history. So it always ends with what `thread.transcript()` gives.
 */
export class TurnFeed {
  readonly #span: TurnSpan;
  readonly #toolsOf: ToolsOf;
  readonly #audience: Audience;
  readonly #partials: PartialFeed | undefined;
  readonly #shown = new EntryList();
  #updates: TurnUpdate[] = [];
  /** How many of the turn's steps the page has. */
  #stepsShown = 0;
  /** The keys that have come from the events of a response which is not in the history yet. */
  #foretold: string[] = [];
  #request: { start: RequestStart; text: LiveText } | undefined;
  /** While a step's calls are being run: by key, what draws each of them as it stands now. */
  #running: Map<string, () => ToolEntry[]> | undefined;

  constructor(span: TurnSpan, toolsOf: ToolsOf, results: ReadonlySet<string>, partials: PartialFeed | undefined) {
    this.#span = span;
    this.#toolsOf = toolsOf;
    this.#audience = { results, isLive: true };
    this.#partials = partials;
    const entries = span.continued?.flatMap((step) => stepEntries(step, toolsOf, { results, isLive: false }));
    if (entries) this.#updates.push({ type: 'continues', entries });
    if (span.inherited) this.#beginCalls(span.inherited.step);
  }

  /** The updates since the last call, or `undefined` if there are none. */
  take(): TurnUpdate[] | undefined {
    if (this.#updates.length === 0) return undefined;
    const updates = this.#updates;
    this.#updates = [];
    return updates;
  }

  read(entry: Entry<ToolEvent | RequestStart>): void {
    if (entry instanceof RequestStart) this.#onRequest(entry);
    else if (!(entry instanceof ResponseEnd) && isToolEvent(entry)) this.#onTool(entry);
    else {
      if (entry instanceof ResponseEnd) this.#onResponseEnd();
      else if (!this.#running) this.#addText(this.#request?.text.next(entry));
      const patch = this.#partials?.next(entry);
      if (patch !== undefined) this.#updates.push({ type: 'partial', patch });
    }
  }

  /** Call it once the turn has settled, however it ended. */
  finish(): TurnUpdate[] {
    const audience = { ...this.#audience, isLive: false };
    const { inherited, steps, queued } = this.#span;
    const entries = [
      ...(inherited?.records.flatMap((record) =>
        callEntries({ step: inherited.step, record }, this.#toolsOf(inherited.step), audience),
      ) ?? []),
      ...[...steps, ...queued].flatMap((step) => stepEntries(step, this.#toolsOf, audience)),
    ];
    for (const entry of entries) this.#show(entry);
    this.#order(entries.map(({ key }) => key));
    return this.take() ?? [];
  }

  #onRequest(start: RequestStart): void {
    const place = start.position - this.#span.from;
    // A reader that lags can find the step in the history at the end of an earlier try, and needs no foretelling then.
    if (place < this.#stepsShown) return;
    // What is still only foretold came from a response that was given up.
    this.#settle(this.#span.steps.slice(this.#stepsShown, place));
    if (start.stepKey !== this.#request?.start.stepKey) this.#updates.push({ type: 'step' });
    this.#request = { start, text: new LiveText(start.stepKey, start.summaryRequested) };
    this.#running = undefined;
  }

  #onResponseEnd(): void {
    const step = this.#span.steps[this.#stepsShown];
    if (step?.type !== 'response' || step.key !== this.#request?.start.stepKey) return;
    this.#settle([step]);
    this.#beginCalls(step);
  }

  #beginCalls(step: ResponseStep): void {
    const toolbox = this.#toolsOf(step);
    this.#running = new Map();
    for (const call of step.calls.map((record) => ({ step, record }))) {
      this.#running.set(keyOf(call), () => callEntries(call, toolbox, this.#audience));
      for (const asked of askedCalls(call, toolbox)) {
        this.#running.set(keyOf(asked), () => [askedEntry(asked, call, this.#audience)]);
      }
    }
  }

  /** Shows the next steps of the history, in the place of whatever was foretold. */
  #settle(steps: readonly Step[]): void {
    const entries = steps.flatMap((step) => stepEntries(step, this.#toolsOf, this.#audience));
    const keys = entries.map(({ key }) => key);
    const foretold = this.#foretold;
    this.#foretold = [];
    this.#stepsShown += steps.length;
    for (const entry of entries) this.#show(entry);
    if (foretold.every((key, index) => key === keys[index])) return;
    const replaced = new Set([...foretold, ...keys]);
    this.#order(this.#shown.all.flatMap(({ key }) => (replaced.has(key) ? [] : [key])).concat(keys));
  }

  #onTool(event: ToolEvent): void {
    const { key } = event;
    const name = dottedName(event);
    if (event.type === 'tool.progress') {
      if (privateProgress.has(event) && !isOpenToPage(this.#audience, name)) return;
      this.#change({ type: 'tool.progress', key, name, data: event.data });
    } else if (event.type === 'tool.arguments') {
      // A presenter can draw only whole arguments, so until then the card has just the name.
      const card = { call: { card: 'generic', title: name } } as const;
      if (!this.#shown.get(key)) this.#foretell({ type: 'tool', key, name, state: 'running', card });
    } else if (this.#running) {
      // Any other key is that of a hosted call, which the step has shown already, or of a call that a sub-agent has just
      // paused at. Nobody can decide on that one before the turn has ended, and `finish` shows it.
      for (const entry of this.#running.get(key)?.() ?? []) this.#show(entry);
    } else this.#foretell(hostedEntry(event, this.#audience));
  }

  #addText(addition: Addition | undefined): void {
    if (!addition) return;
    const { type, key, text } = addition;
    if (!this.#shown.get(key))
      this.#foretell(type === 'message' ? { type, key, role: 'assistant', text: '' } : { type, key, text: '' });
    this.#change({ type: 'text', key, text });
  }

  #foretell(entry: TranscriptEntry): void {
    if (!this.#shown.get(entry.key)) this.#foretold.push(entry.key);
    this.#show(entry);
  }

  /** Sends as little as makes the page's entry equal to this one. */
  #show(entry: TranscriptEntry): void {
    const shown = this.#shown.get(entry.key);
    if (isSameJson(entry, shown)) return;
    const grows = shown && shown.type !== 'tool' && entry.type !== 'tool' && entry.text.startsWith(shown.text);
    if (grows && isSameJson({ ...shown, text: entry.text }, entry)) {
      this.#change({ type: 'text', key: entry.key, text: entry.text.slice(shown.text.length) });
    } else this.#change({ type: 'entry', entry });
  }

  #order(keys: string[]): void {
    const { all } = this.#shown;
    if (all.length !== keys.length || all.some(({ key }, index) => key !== keys[index]))
      this.#change({ type: 'order', keys });
  }

  #change(change: TurnChange): void {
    this.#shown.apply(change);
    this.#updates.push(change);
  }
}
