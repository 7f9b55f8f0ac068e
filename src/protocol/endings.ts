import { asObject } from '../core/json.ts';

/** The events that carry a finished response. `response.done` is some servers' name for any of the others. */
export const TERMINAL: ReadonlySet<string> = new Set([
  'response.completed',
  'response.incomplete',
  'response.failed',
  'response.cancelled',
  'response.done',
]);

/** The events that report a failure apart from its response. */
export const ERROR_EVENTS: ReadonlySet<string> = new Set(['error', 'response.error']);

/** A failure can come as an error event and `response.failed`, in either order. The second gets this long to follow. */
export const FAILURE_GRACE_MS = 250;

/** Whether an event is one half of such a failure. */
export function isFailureEvent(type: string): boolean {
  return type === 'response.failed' || ERROR_EVENTS.has(type);
}

/** Whether a content filter ended a response, and so may have taken back some of what was streamed. */
export function wasFiltered(response: { incomplete_details?: unknown }): boolean {
  return asObject(response.incomplete_details).reason === 'content_filter';
}
