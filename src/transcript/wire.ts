import { isObject } from '../core/json.ts';
import { ResponsesError } from '../errors.ts';
import type { TurnUpdate } from './updates.ts';

// Our own protocol is an event stream with one update in each `data:` line, after a first frame that names it. Text is
// most of a stream, so it goes as `[number, text]`, where the number counts the entries in the order that they first came.

const OPENING = '{"type":"turn","version":1}';

/** Makes the function that writes the updates of one stream. */
export function turnEncoder(): (update: TurnUpdate) => string {
  const numbers = new Map<string, number>();
  let opening = `data: ${OPENING}\n\n`;
  return (update) => {
    if (update.type === 'text') return `data: [${numbers.get(update.key)},${JSON.stringify(update.text)}]\n\n`;
    if (update.type === 'continues') return '';
    if (update.type === 'entry' && !numbers.has(update.entry.key)) numbers.set(update.entry.key, numbers.size);
    const frames = `${opening}data: ${JSON.stringify(update)}\n\n`;
    opening = '';
    return frames;
  };
}

/** Makes the function that reads the `data` of one stream's frames. It throws for a stream of any other kind. */
export function turnDecoder(): (data: string) => TurnUpdate | undefined {
  const keys: string[] = [];
  const known = new Set<string>();
  let isOpen = false;
  return (data) => {
    if (!isOpen && data !== OPENING) throw notATurnError();
    if (!isOpen) {
      isOpen = true;
      return undefined;
    }
    const frame: unknown = JSON.parse(data);
    if (Array.isArray(frame)) return { type: 'text', key: keys[frame[0]] ?? '', text: frame[1] };
    if (!isObject(frame)) throw notATurnError();
    // The opening frame has shown that our own encoder wrote this.
    const update = frame as TurnUpdate;
    if (update.type === 'entry' && !known.has(update.entry.key)) {
      known.add(update.entry.key);
      keys.push(update.entry.key);
    }
    return update;
  };
}

/** The error for a reply that cannot be read. Anything but a `ResponsesError` that reading throws comes from a bad frame. */
export function notATurnError(cause?: unknown): ResponsesError {
  if (cause instanceof ResponsesError) return cause;
  return new ResponsesError(
    "The reply is not a turn. Check that the URL leads to relayTurn() or LiveTurns, and that its protocol is not 'ai-sdk'.",
    { kind: 'protocol', cause },
  );
}
