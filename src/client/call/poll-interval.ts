const FIRST_INTERVAL_MS = 250;
const GROWTH = 1.5;

/** The pause after a poll, by how many came before it. */
export function pollIntervalMs(polls: number): number {
  return FIRST_INTERVAL_MS * GROWTH ** polls;
}
