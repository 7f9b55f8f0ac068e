import type { DialectName } from './dialects.ts';
import type { ScriptedRateLimits } from './rate-limits.ts';
import type { RecordedRequest } from './request.ts';

/** How a scripted server behaves. */
export interface ScriptedServerOptions {
  /** The server whose events, errors and demands it imitates. Default: `openai`. */
  dialect?: DialectName | undefined;
  /** `false` accepts requests that the real server would refuse. Default: `true`. */
  strict?: boolean | undefined;
  /**
   * How many input tokens fit, by the kit's own count. The `ollama` dialect silently cuts a longer input, and the others
   * reject it. Default: 4,096 for `ollama`, and otherwise no limit.
   */
  contextWindow?: number | undefined;
  /**
   * Rejects with a 429 what goes over these limits, and reports them in every reply's headers. Default: none.
   *
   * @example
   * rateLimits: { requests: 10, windowMs: 1000 }
   */
  rateLimits?: ScriptedRateLimits | undefined;
  /**
   * Cuts a text into deltas. Default: word by word.
   *
   * @example
   * split: (text) => [...text] // One delta for each character.
   */
  split?: ((text: string) => Iterable<string>) | undefined;
  /** The pause between events, for demonstrations. Default: none. */
  delayMs?: number | undefined;
  /**
   * The content of the files that the script's replies cite, by `file_id`. Any container serves them.
   *
   * @example
   * files: { cfile_1: 'month,total\nMay,120' }
   */
  files?: Record<string, string | Uint8Array> | undefined;
  /**
   * Sees every request first. A `Response` answers it, without checks or the script; nothing lets it go on.
   *
   * @example
   * intercept: ({ path }) => (path.endsWith('/models') ? Response.json({ data: [] }) : undefined)
   */
  intercept?: ((request: RecordedRequest) => Response | undefined | Promise<Response | undefined>) | undefined;
}
