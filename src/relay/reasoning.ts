import type { JsonObject } from '../core/json.ts';
import { tellsOfReasoning } from '../protocol/reasoning.ts';

/** The field of a reasoning item that an event builds. */
type ReasoningField = 'summary' | 'content';

/**
 * Decides how much of the model's reasoning crosses. Raw reasoning quotes the instructions, and Ollama sends it as a
 * summary, so a summary counts as one only if the request asked for it.
 */
export class ReasoningGate {
  readonly #included: ReadonlySet<string>;
  readonly #summaryRequested: () => boolean;
  /** The indexes of the reasoning items. Some servers give these `output_text` parts, which look like an answer's. */
  readonly #indexes = new Set<unknown>();

  constructor(included: ReadonlySet<string>, summaryRequested: () => boolean) {
    this.#included = included;
    this.#summaryRequested = summaryRequested;
  }

  opens(field: ReasoningField): boolean {
    if (this.#included.has('reasoning') || this.#included.has(`reasoning.${field}`)) return true;
    return field === 'summary' && this.#summaryRequested();
  }

  /** Whether an event may cross. It has to see every event, in order. */
  admits(event: JsonObject & { type: string }): boolean {
    const field = this.#fieldOf(event);
    return !field || this.opens(field) || this.#included.has(event.type);
  }

  #fieldOf(event: JsonObject & { type: string }): ReasoningField | undefined {
    const { type, part, output_index: index } = event;
    if (type === 'response.created') this.#indexes.clear();
    if (tellsOfReasoning(event)) this.#indexes.add(index);
    if (type.startsWith('response.reasoning'))
      return type.startsWith('response.reasoning_summary') ? 'summary' : 'content';
    return part && this.#indexes.has(index) ? 'content' : undefined;
  }
}
