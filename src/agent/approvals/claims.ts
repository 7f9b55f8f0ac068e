import { startTimer } from '../../core/abort.ts';
import { messageOf, ResponsesError, usageError } from '../../errors.ts';
import { localKeyNumber } from '../history/claim-keys.ts';
import type { History } from '../history/history.ts';

export type ClaimHook = (key: string) => boolean | Promise<boolean>;

/** One bit for each key that this process has made, so that it never has to forget one. */
const spentBits: number[] = [];

function claimInThisProcess(number: number): boolean {
  const [word, bit] = [number >>> 5, 1 << (number & 31)];
  const bits = spentBits[word] ?? 0;
  spentBits[word] = bits | bit;
  return (bits & bit) === 0;
}

/** Settles which copy of a thread gets to decide on its waiting calls. */
export class Claims {
  readonly #hook: ClaimHook | undefined;
  /** A turn can stop while its claim is on its way. The next turn then waits for the same answer. */
  #asking: Promise<boolean> | undefined;

  constructor(hook: ClaimHook | undefined) {
    if (hook !== undefined && typeof hook !== 'function')
      throw usageError('claim must be a function from a key to true or false.');
    this.#hook = hook;
  }

  /** Resolves when no claim is on its way, or after `waitMs`. */
  answered(waitMs = Number.POSITIVE_INFINITY): Promise<void> | undefined {
    const asking = this.#asking;
    if (!asking) return undefined;
    return new Promise((resolve) => {
      const timer = startTimer(waitMs, resolve);
      const done = (): void => resolve(clearTimeout(timer));
      asking.then(done, done);
    });
  }

  /** Whether there is any way to tell if another copy has decided. */
  canTell({ data }: History): boolean {
    return this.#hook !== undefined || data.claims.every((key) => localKeyNumber(key) !== undefined);
  }

  /** Tries to win the next decision. What it wins is noted in the history even if the turn has stopped by then. */
  win(history: History): Promise<boolean> {
    this.#asking ??= this.#winAll(history).finally(() => {
      this.#asking = undefined;
    });
    return this.#asking;
  }

  async #winAll(history: History): Promise<boolean> {
    // In their order, so that two copies that race meet on the same key first and one of them wins all.
    for (const key of history.data.claims) {
      if (!(await this.#ask(key))) return false;
      history.spendClaim(key);
    }
    return true;
  }

  async #ask(key: string): Promise<boolean> {
    if (!this.#hook) return claimInThisProcess(localKeyNumber(key) ?? 0);
    let won: unknown;
    try {
      won = await this.#hook(key);
    } catch (cause) {
      const message = `The claim hook failed (${messageOf(cause)}). Nothing ran, and the calls still wait: try again.`;
      throw new ResponsesError(message, { kind: 'connection', code: 'claim_failed', retryable: true, cause });
    }
    if (typeof won === 'boolean') return won;
    throw usageError("claim must return true or false. With Redis, compare the reply: (await set(…)) === 'OK'.");
  }
}

export function alreadyClaimedError(): ResponsesError {
  return new ResponsesError(
    'Another copy of this thread has decided first, so nothing ran here. Load the latest save, and decide again on what still waits there. If that copy is lost, send() a message to go on without its results.',
    { kind: 'usage', code: 'already_claimed' },
  );
}

export function claimNeededError(): ResponsesError {
  return new ResponsesError(
    'These calls were paused by another process, or before a restart, so this one cannot tell whether they have run. Give the thread a claim hook that says true once for each key, such as SET NX in Redis. If only one process ever opens a save, and it stores the thread after each turn, claim: () => true will do.',
    { kind: 'usage', code: 'claim_needed' },
  );
}
