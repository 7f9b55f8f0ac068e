import { isObject } from '../../core/json.ts';
import { checkOptionNames, numberOption } from '../../core/option-checks.ts';
import { usageError } from '../../errors.ts';
import type { PaceOptions } from './options.ts';
import { PaceQueue } from './pace-queue.ts';

/** Keys rotate and tenants come and go, so a client forgets the queues that it has not used for longest. */
const QUEUES_IN_A_GENERATION = 1000;

/** A client's queues: one for each key and model, since that is how servers count. */
export class Pacer {
  readonly #options: PaceOptions;
  #recent = new Map<string, PaceQueue>();
  #older = new Map<string, PaceQueue>();

  constructor(options: PaceOptions) {
    this.#options = options;
  }

  /** `account` is what `accountOf()` gives for the attempt. */
  queueFor(account: string, model: string): PaceQueue {
    const name = `${model}\n${account}`;
    return this.#recent.get(name) ?? this.#remember(name, this.#older.get(name) ?? new PaceQueue(this.#options));
  }

  #remember(name: string, queue: PaceQueue): PaceQueue {
    if (this.#recent.size >= QUEUES_IN_A_GENERATION) {
      const inUse = [...this.#older].filter(([, each]) => !each.isEmpty);
      this.#older = new Map([...inUse, ...this.#recent]);
      this.#recent = new Map();
    }
    this.#recent.set(name, queue);
    return queue;
  }
}

/** The pacer that the `pace` option asks for. Throws a `usage` error for numbers that cannot work. */
export function pacerFor(pace: boolean | PaceOptions | undefined): Pacer | undefined {
  if (pace === false) return undefined;
  if (pace == null || pace === true) return new Pacer({});
  if (!isObject(pace)) throw usageError('pace must be false, or an object such as { requestsPerMinute: 500 }.');
  checkOptionNames(pace, { owner: 'pace', known: ['requestsPerMinute', 'tokensPerMinute'] });
  const rate = (name: keyof PaceOptions): number | undefined =>
    pace[name] == null ? undefined : numberOption(`pace.${name}`, pace[name], 0.001);
  return new Pacer({ requestsPerMinute: rate('requestsPerMinute'), tokensPerMinute: rate('tokensPerMinute') });
}
