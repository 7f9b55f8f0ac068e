import { asIndex } from '../core/json.ts';
import { cameBefore } from '../stream/growing-text.ts';

type Placed = { type: string } & {
  [Name in 'sequence_number' | `${'output' | 'content' | 'summary' | 'command'}_index`]?: unknown;
};

/**
 * Gives a test for a delta that came after the done event which holds it already. Only its number shows that, and a
 * relay withholds numbers, so a page would add the text a second time.
 */
export function lateDeltaTest(): (event: Placed) => boolean {
  const doneAt = new Map<string, number>();
  let lastDone: number | undefined;
  const itemOf = (event: Placed): string => String(asIndex(event.output_index));
  const partOf = (event: Placed): string =>
    `${itemOf(event)} ${asIndex(event.content_index ?? event.summary_index ?? event.command_index)}`;

  return (event) => {
    const { type } = event;
    if (type.endsWith('.delta')) {
      if (!cameBefore(event, lastDone)) return false;
      return cameBefore(event, doneAt.get(itemOf(event))) || cameBefore(event, doneAt.get(partOf(event)));
    }
    if (type === 'response.created') doneAt.clear();
    const number = asIndex(event.sequence_number);
    if (number === undefined || !type.endsWith('.done')) return false;
    doneAt.set(type === 'response.output_item.done' ? itemOf(event) : partOf(event), number);
    lastDone = Math.max(lastDone ?? 0, number);
    return false;
  };
}
