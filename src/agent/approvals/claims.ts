import { messageOf, ResponsesError, usageError } from '../../errors.ts';

export type ClaimHook = (key: string) => boolean | Promise<boolean>;

/** Decisions are made by people, so this covers a long time in about 10 MB. */
const MAX_LOCAL_CLAIMS = 100_000;

let localClaims: Set<string> | undefined;

function claimInThisProcess(key: string): boolean {
  localClaims ??= new Set();
  if (localClaims.has(key)) return false;
  localClaims.add(key);
  if (localClaims.size > MAX_LOCAL_CLAIMS) localClaims.delete(localClaims.values().next().value ?? '');
  return true;
}

/** Settles which copy of a thread gets to decide on a paused call. */
export class Claims {
  readonly #claim: ClaimHook;
  /** Every answer so far, so that a turn that stopped after winning a claim does not lose to itself. */
  readonly #asked = new Map<string, Promise<boolean>>();

  constructor(claim: ClaimHook = claimInThisProcess) {
    if (typeof claim !== 'function') throw usageError('claim must be a function from a key to true or false.');
    this.#claim = claim;
  }

  win(key: string): Promise<boolean> {
    const answer = this.#asked.get(key) ?? this.#ask(key);
    this.#asked.set(key, answer);
    answer.catch(() => this.#asked.delete(key));
    return answer;
  }

  async #ask(key: string): Promise<boolean> {
    let won: unknown;
    try {
      won = await this.#claim(key);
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
    'Another copy of this thread has already decided on the call, so nothing ran here. Load the latest save. If that copy is lost, send() a message to go on without its result.',
    { kind: 'usage', code: 'already_claimed' },
  );
}
