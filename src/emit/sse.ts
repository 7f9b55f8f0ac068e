import { toJsonText } from '../core/json.ts';

/** The headers of a server-sent event stream. The last two keep proxies from holding events back. */
export const SSE_HEADERS = {
  'content-type': 'text/event-stream; charset=utf-8',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

/** One event as a server-sent frame: an `event:` line, a `data:` line and a blank line. */
export function sseFrame(event: { type: string }): string {
  // A relayed type is another server's text, and a line break in it would forge frames.
  const name = /[\r\n]/.test(event.type) ? '' : `event: ${event.type}\n`;
  return `${name}data: ${toJsonText(event)}\n\n`;
}
