import { ThinkTags } from '../../answer/think-tags.ts';
import type { StreamEvent } from '../../protocol/events.ts';
import { tellsOfReasoning } from '../../protocol/reasoning.ts';
import { TextTracker } from '../../stream/text-tracker.ts';
import { itemKey } from '../history/steps.ts';

/** Text that an event adds to an entry. */
export interface Addition {
  type: 'message' | 'reasoning';
  key: string;
  text: string;
}

/** Picks out of one response's events the text that a page may see: messages, and summaries that were asked for. */
export class LiveText {
  readonly #stepKey: string;
  readonly #summaryRequested: boolean;
  readonly #messages = new TextTracker();
  /** By `output_index`, which can have gaps. A key counts the items before it, as the recorded step will. */
  readonly #items = new Map<unknown, { key: string; tags: ThinkTags; isReasoning?: boolean; summaryIndex?: number }>();

  constructor(stepKey: string, summaryRequested: boolean) {
    this.#stepKey = stepKey;
    this.#summaryRequested = summaryRequested;
  }

  next(event: StreamEvent): Addition | undefined {
    if (!('output_index' in event) || typeof event.output_index !== 'number') return undefined;
    let item = this.#items.get(event.output_index);
    if (!item) {
      item = { key: itemKey(this.#stepKey, this.#items.size), tags: new ThinkTags() };
      this.#items.set(event.output_index, item);
    }
    // Some servers give raw reasoning the events of a message's text, so the item decides what an event is.
    item.isReasoning ||= tellsOfReasoning(event);
    if (!item.isReasoning) {
      const text = item.tags.add(this.#messages.next(event)).answer;
      return text ? { type: 'message', key: item.key, text } : undefined;
    }
    if (event.type !== 'response.reasoning_summary_text.delta' || !this.#summaryRequested || !event.delta)
      return undefined;
    const gap = (item.summaryIndex ?? event.summary_index) === event.summary_index ? '' : '\n\n';
    item.summaryIndex = event.summary_index;
    return { type: 'reasoning', key: item.key, text: gap + event.delta };
  }
}
