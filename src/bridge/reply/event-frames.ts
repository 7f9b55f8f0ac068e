import type { FrameSource } from '../../serve/sse-body.ts';

const MIN_QUIET_MS = 1000;
/** Half of the time after which load balancers commonly hang up. */
const MAX_QUIET_MS = 30_000;
/** A keep-alive repeats the whole response, so a larger one is followed by a longer wait. */
const KEEP_ALIVE_CHARACTERS_PER_MS = 20;

/** A reply that is being converted, whose events gather in `frames`. */
interface StreamedReply {
  frames: string[];
  /** Converts the upstream's next piece, and says whether that ended the response. */
  advance(): Promise<'more' | 'ended'>;
  announceProgress(): void;
  cancel(): void;
}

/**
 * The frames of a streamed reply. While the upstream sends nothing but signs of life, the caller gets events, since the
 * Codex CLI does not count comments. A silent upstream gives none, so that the caller's idle timer still finds a dead one.
 */
export function eventFrames({ frames, advance, announceProgress, cancel }: StreamedReply): FrameSource {
  let state: 'more' | 'ended' = 'more';
  let quietMs = MIN_QUIET_MS;
  return {
    async next() {
      const since = Date.now();
      while (frames.length === 0 && state === 'more') {
        state = await advance();
        if (frames.length > 0 || Date.now() - since < quietMs) continue;
        announceProgress();
        const earned = frames.join('').length / KEEP_ALIVE_CHARACTERS_PER_MS;
        quietMs = Math.min(Math.max(earned, MIN_QUIET_MS), MAX_QUIET_MS);
      }
      return frames.splice(0).join('') || undefined;
    },
    cancel,
  };
}
