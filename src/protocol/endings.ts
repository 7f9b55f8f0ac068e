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
