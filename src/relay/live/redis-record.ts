import type { Timer } from '../../core/abort.ts';
import { messageOf, ResponsesError } from '../../errors.ts';
import type { TurnUpdate } from '../../transcript/updates.ts';
import type { ProtocolName } from '../turn/protocols.ts';

// A name is a hash that says which turn has it, and it expires unless that turn's worker keeps writing. Each turn has a
// stream of its own, whose entries are numbered from 1 and hold a list of updates each. Every step is one script, so it
// is atomic, and none blocks: the connection is the application's, and its other commands would wait behind ours.

/** The part of a connected node-redis client that `LiveTurns` uses. */
export interface RedisClient {
  /** Runs a Lua script. */
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>;
}

/** A Redis client, and the times that all workers on it share. */
export interface RedisSettings {
  redis: RedisClient;
  leaseMs: number;
  keepMs: number;
}

/** How a name stands for one turn. `taken` means that another turn has it, and `gone` that none does. */
export type Standing = 'live' | 'stopping' | 'ended' | 'taken' | 'gone';

/** The turn that has a name, or had it last. */
export interface Holder {
  turnId: string;
  protocol: ProtocolName;
  hasEnded: boolean;
}

/** One entry of a turn's stream. Writing it twice does no harm, so a write whose reply was lost can be repeated. */
export interface StreamEntry {
  number: number;
  updates: readonly TurnUpdate[];
  /** For the entry that ends the turn: how much longer the name leads to it. */
  keepMs?: number | undefined;
}

const ENTRIES_PER_READ = 100;

const STANDING = `
local holder, standing = unpack(redis.call('HMGET', KEYS[1], 'turn', 'standing'))
if holder ~= ARGV[1] then standing = holder and 'taken' or 'gone' end`;

const CLAIM = `
local standing = redis.call('HGET', KEYS[1], 'standing')
if standing and standing ~= 'ended' then return 0 end
redis.call('HSET', KEYS[1], 'turn', ARGV[1], 'standing', 'live', 'protocol', ARGV[2])
return redis.call('PEXPIRE', KEYS[1], ARGV[3])`;

// A stream that is shorter than its writer expects has been evicted, or lost in a failover. To go on would leave a gap.
const WRITE = `${STANDING}
if standing ~= 'live' and standing ~= 'stopping' then return standing end
local number, updates, leaseMs, streamMs, keepMs = tonumber(ARGV[2]), ARGV[3], ARGV[4], ARGV[5], ARGV[6]
local length = redis.call('XLEN', KEYS[2])
if length < number - 1 then redis.call('DEL', KEYS[1]) return 'gone' end
if length < number and updates ~= '[]' then redis.call('XADD', KEYS[2], number .. '-0', 'updates', updates) end
redis.call('PEXPIRE', KEYS[2], streamMs)
if keepMs then standing = 'ended' redis.call('HSET', KEYS[1], 'standing', standing) end
redis.call('PEXPIRE', KEYS[1], keepMs or leaseMs)
return standing`;

const READ = `${STANDING}
local reply = { standing }
for _, entry in ipairs(redis.call('XRANGE', KEYS[2], ARGV[2], '+', 'COUNT', ARGV[3])) do
  reply[#reply + 1] = entry[2][2]
end
return reply`;

const STOP = `${STANDING}
if standing == 'live' then redis.call('HSET', KEYS[1], 'standing', 'stopping') end
return standing`;

const WITHDRAW = `${STANDING}
if holder == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

const HOLDER = `
local holder = redis.call('HMGET', KEYS[1], 'turn', 'standing', 'protocol')
return holder[1] and holder or {}`;

/** What Redis has of one turn. Each method rejects with a `connection` error if Redis fails or is slow to answer. */
export class RedisRecord {
  readonly #settings: RedisSettings;
  readonly #keys: string[];
  readonly #turnId: string;

  constructor(settings: RedisSettings, key: string, turnId: string) {
    this.#settings = settings;
    this.#keys = [nameKey(key), `${nameKey(key)}:${turnId}`];
    this.#turnId = turnId;
  }

  /** Takes the name for one lease. False if a live turn has it. */
  async claim(protocol: ProtocolName): Promise<boolean> {
    return Number(await this.#run(CLAIM, protocol, this.#settings.leaseMs)) === 1;
  }

  /** Undoes a claim, if it took effect. */
  async withdraw(): Promise<void> {
    await this.#run(WITHDRAW);
  }

  /** Renews the lease, and adds the entry unless it is empty. It does neither once the turn has lost the name. */
  async write({ number, updates, keepMs }: StreamEntry): Promise<Standing> {
    const { leaseMs } = this.#settings;
    const times = [leaseMs, leaseMs + this.#settings.keepMs, ...(keepMs === undefined ? [] : [keepMs])];
    return standingOf(await this.#run(WRITE, number, JSON.stringify(updates), ...times));
  }

  /** The next entries, from the one with that number on. */
  async read(number: number): Promise<{ standing: Standing; entries: TurnUpdate[][] }> {
    // The script returns a list, and only `write` has put anything in the stream.
    const [standing, ...entries] = (await this.#run(READ, number, ENTRIES_PER_READ)) as unknown[];
    return { standing: standingOf(standing), entries: entries.map((entry) => JSON.parse(String(entry))) };
  }

  /** Asks the turn's worker to stop it, and says how the turn stood. */
  async requestStop(): Promise<Standing> {
    return standingOf(await this.#run(STOP));
  }

  #run(script: string, ...args: (string | number)[]): Promise<unknown> {
    return runScript(this.#settings, script, this.#keys, [this.#turnId, ...args.map(String)]);
  }
}

export async function holderOf(settings: RedisSettings, key: string): Promise<Holder | undefined> {
  // The script returns a list, of what `claim` has written.
  const [turnId, standing, protocol] = ((await runScript(settings, HOLDER, [nameKey(key)], [])) as unknown[]).map(
    String,
  );
  return turnId ? { turnId, protocol: protocol as ProtocolName, hasEnded: standing === 'ended' } : undefined;
}

export function isLive(standing: Standing): boolean {
  return standing === 'live' || standing === 'stopping';
}

/** The braces put a name and its streams in one slot of a cluster, as a script needs them to be. */
function nameKey(key: string): string {
  return `responses-client:turn:{${key}}`;
}

/** The scripts return no other words. A client can be set to give them as buffers. */
function standingOf(reply: unknown): Standing {
  return String(reply) as Standing;
}

/** While it is disconnected, node-redis keeps a command until it is back, however long that takes. Hence the deadline. */
async function runScript(
  { redis, leaseMs }: RedisSettings,
  script: string,
  keys: string[],
  args: string[],
): Promise<unknown> {
  const timeoutMs = Math.round(leaseMs / 3);
  let timer: Timer | undefined;
  try {
    return await new Promise((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`No answer came in ${timeoutMs} ms.`)), timeoutMs);
      redis.eval(script, { keys, arguments: args }).then(resolve, reject);
    });
  } catch (cause) {
    throw new ResponsesError(
      `LiveTurns could not use Redis. Check that the client is connected, and may run EVAL. ${messageOf(cause)}`,
      { kind: 'connection', code: 'redis_failed', retryable: true, cause },
    );
  } finally {
    clearTimeout(timer);
  }
}
