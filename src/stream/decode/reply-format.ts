/**
 * Whether a reply is one JSON object rather than a stream of events. `start` is its first text that is not white space.
 * Content types lie too often to decide by, and some servers stream whether or not they were asked to.
 */
export function isJsonReply(start: string): boolean {
  return start.startsWith('{');
}
