import { asIndex } from '../core/json.ts';
import type { EventOf, StreamEvent } from '../protocol/events.ts';

type TextDelta = EventOf<'response.output_text.delta'>;
type ArgumentsDelta = EventOf<'response.function_call_arguments.delta' | 'response.custom_tool_call_input.delta'>;

interface Numbered {
  sequence_number?: unknown;
}

/** Whether an event adds to the text of a message. Some servers have another name for that, with the same fields. */
export function isTextDelta(event: StreamEvent): event is TextDelta {
  const type: string = event.type;
  return type === 'response.output_text.delta' || type === 'response.content_part.delta';
}

/** Whether an event adds to the arguments of a function call, or to the input of a custom one. */
export function isArgumentsDelta(event: StreamEvent): event is ArgumentsDelta {
  return (
    event.type === 'response.function_call_arguments.delta' || event.type === 'response.custom_tool_call_input.delta'
  );
}

/** Whether the server sent an event before the one numbered `number`, which has nevertheless been seen first. */
export function cameBefore(event: Numbered, number: number | undefined): boolean {
  return number !== undefined && (asIndex(event.sequence_number) ?? number) < number;
}

/** A text that comes as deltas and then whole. It tells a reader what is new at each step. */
export class GrowingText {
  #text = '';
  /** The number of the event that brought the whole text. */
  #finishedAt: number | undefined;

  get text(): string {
    return this.#text;
  }

  /** Takes a delta and returns it. One that was held up until after the whole text is in there already, and gives `''`. */
  append(delta: string, event: Numbered): string {
    if (cameBefore(event, this.#finishedAt)) return '';
    this.#text += delta;
    return delta;
  }

  /**
   * Takes the whole text. If that does not go on from the deltas, it replaces them: `restarted` is then true, and
   * `added` is all of it. A blank text says only that the server kept no copy of its deltas.
   */
  finish(whole: string | undefined, event?: Numbered): { added: string; restarted: boolean } {
    if (!whole) return { added: '', restarted: false };
    const restarted = !whole.startsWith(this.#text);
    const added = restarted ? whole : whole.slice(this.#text.length);
    this.#text = whole;
    this.#finishedAt = asIndex(event?.sequence_number) ?? this.#finishedAt;
    return { added, restarted };
  }
}
