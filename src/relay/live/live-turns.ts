import type { TurnResult } from '../../agent/turn/turn-result.ts';
import { isObject } from '../../core/json.ts';
import { checkOptionNames } from '../../core/option-checks.ts';
import { ResponsesError, usageError } from '../../errors.ts';
import { checkRelayOptions, type ProtocolOptions, type RelayTurnOptions } from '../turn/options.ts';
import { turnResponse } from '../turn/turn-response.ts';
import { rejection, turnRunningError } from './failures.ts';
import { type BeginTurn, LiveTurn } from './live-turn.ts';
import { MemoryStore } from './memory-store.ts';
import { keyOf, type TurnName } from './name.ts';
import type { RedisClient } from './redis-record.ts';
import { RedisStore } from './redis-store.ts';
import type { StoredTurn, TurnStore } from './store.ts';

const DAY_MS = 86_400_000;
/** `stop()` waits no longer than this, since a tool can ignore its signal, or be the very caller of `stop()`. */
const STOP_WAIT_MS = 2000;

/** Where live turns are kept, and for how long. */
export interface LiveTurnsOptions {
  /** A connected node-redis client, so that any worker can follow or stop a turn. Without it, only this process can. */
  redis?: RedisClient | undefined;
  /** How long a finished turn can still be followed. Default: 60,000. */
  keepMs?: number | undefined;
  /** With `redis`: how long after a worker's death its followers get an error and its names are free. Default: 10,000. */
  leaseMs?: number | undefined;
}

/**
 * Runs turns that outlive their page. A page that reloads follows its turn again, on any worker.
 *
 * @example
 * const turns = new LiveTurns({ redis });
 * app.post('/chat/:id', (c) => turns.start(nameOf(c), async () => (await load(c)).send(await c.req.text())));
 * app.get('/chat/:id/turn', (c) => turns.follow(nameOf(c)));
 */
export class LiveTurns {
  readonly #store: TurnStore;

  constructor(options: LiveTurnsOptions = {}) {
    if (!isObject(options) || 'eval' in options) throw usageError('LiveTurns takes options: new LiveTurns({ redis }).');
    checkOptionNames(options, { owner: 'LiveTurns', known: ['redis', 'keepMs', 'leaseMs'] });
    const { redis, keepMs = 60_000, leaseMs = 10_000 }: LiveTurnsOptions = options;
    checkDuration('keepMs', keepMs, 0);
    checkDuration('leaseMs', leaseMs, 1000);
    // ioredis names its commands in lower case, and its `eval` takes other arguments.
    if (redis !== undefined && (typeof redis?.eval !== 'function' || 'xadd' in redis)) {
      throw usageError("redis must be a connected client of the package 'redis': await createClient().connect().");
    }
    this.#store = redis ? new RedisStore({ redis, keepMs, leaseMs }) : new MemoryStore(keepMs);
  }

  /**
   * Takes the name, calls `begin` to load the thread and begin a turn, and answers with that turn as `relayTurn()` does.
   * The turn runs on if the page leaves, and keeps the name until `onEnd` has run. While another has the name, the answer
   * is a 409 and `begin` is not called. If `begin` throws a `usage` error the answer is a 400; anything else is thrown.
   */
  async start<Result extends TurnResult, App>(
    name: TurnName,
    begin: BeginTurn<Result, App>,
    options: RelayTurnOptions<Result, App> = {},
  ): Promise<Response> {
    const key = keyOf(name);
    if (typeof begin !== 'function') {
      throw usageError(
        'start() takes a function that loads the thread and begins the turn: async () => (await load(id)).send(text).',
      );
    }
    checkRelayOptions('start()', options);
    const turn = new LiveTurn(options);
    const hold = await this.#store.claim(key, turn);
    if (!hold) return rejection(409, turnRunningError(), turn.protocol);
    const failure = await turn.start(begin, hold);
    if (!failure) return respond(turn.log, options);

    const { thrown } = failure;
    if (!(thrown instanceof ResponsesError) || thrown.kind !== 'usage') throw thrown;
    await turn.report(thrown);
    return rejection(400, thrown, turn.protocol);
  }

  /**
   * Answers with the turn of that name from its start, and then as it goes on. The answer is a 204 if there is none, and
   * under `'ai-sdk'` also once the turn has ended. The default `protocol` is the one that `start()` was given.
   */
  async follow(name: TurnName, options: ProtocolOptions = {}): Promise<Response> {
    const key = keyOf(name);
    checkRelayOptions('follow()', options);
    const turn = await this.#store.find(key);
    const protocol = options.protocol ?? turn?.protocol;
    // useChat has no keys to merge by, so it would show a finished turn beside the saved messages that hold it too.
    const isOfUse = turn && (!turn.hasEnded || protocol === 'responses-client');
    if (isOfUse) return respond(turn, { ...options, protocol, isFollower: true });
    return new Response(null, { status: 204, headers: { 'cache-control': 'no-store' } });
  }

  /**
   * Aborts the live turn of that name, with its tools and any background response, on whichever worker it runs. It
   * resolves when the name is free, or after two seconds, and says whether a turn was live.
   */
  async stop(name: TurnName): Promise<boolean> {
    const key = keyOf(name);
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), STOP_WAIT_MS);
    return this.#store.stop(key, patience.signal).finally(() => clearTimeout(timer));
  }
}

/** A page that leaves ends its own reading, and nothing else. */
function respond(turn: Pick<StoredTurn, 'read'>, options: ProtocolOptions & { isFollower?: boolean }): Response {
  const departure = new AbortController();
  return turnResponse(turn.read(departure.signal), options, () => departure.abort());
}

function checkDuration(name: string, value: number, least: number): void {
  if (Number.isInteger(value) && value >= least && value <= DAY_MS) return;
  throw usageError(`${name} must be a whole number of milliseconds, from ${least} to ${DAY_MS} (a day).`);
}
