import type { Thread } from '../../agent/thread.ts';
import type { Turn } from '../../agent/turn/turn.ts';
import type { TurnResult } from '../../agent/turn/turn-result.ts';
import { checkOptionNames, numberOption } from '../../core/option-checks.ts';
import { type ResponsesError, usageError } from '../../errors.ts';
import { resultNames, type TranscriptOptions } from '../../transcript/options.ts';
import { PROTOCOLS, type ProtocolName } from './protocols.ts';

/** How a turn ended. It has a `result` or an `error`. */
export interface TurnEnd<Result extends TurnResult = TurnResult, App = unknown> {
  /** The turn's thread, for saving. */
  thread: Thread<App>;
  /** What `final()` gives, unless the turn failed. */
  result: Result | undefined;
  /** Why the turn failed, if it did. */
  error: ResponsesError | undefined;
}

/** How a turn is written to a page. */
export interface ProtocolOptions {
  /** `'ai-sdk'` writes what `useChat` reads. Default: `'responses-client'`, which `readTurn()` reads. */
  protocol?: ProtocolName | undefined;
  /** How long a silence may last before a comment is sent to keep proxies from hanging up. Default: 15,000. */
  keepAliveMs?: number | undefined;
}

/** What a relayed turn lets through, and what it tells your server. */
export interface RelayTurnOptions<Result extends TurnResult = TurnResult, App = unknown>
  extends ProtocolOptions,
    TranscriptOptions {
  /**
   * Runs once the turn has settled, however it ended, unless another copy of the thread may have decided first. The
   * page hears of the end when this has resolved, and of a failure if it throws.
   *
   * @example
   * onEnd: ({ thread }) => db.put(thread.id, JSON.stringify(thread))
   */
  onEnd?: ((end: TurnEnd<Result, App>) => unknown) | undefined;
  /** Gets the original failure, of which the page sees only an outline. A page that left is `aborted`. */
  onError?: ((error: ResponsesError) => unknown) | undefined;
}

const PROTOCOL_OPTIONS = ['protocol', 'keepAliveMs'];

export function checkTurn(turn: Pick<Turn, 'forPage'>): void {
  if (typeof turn?.forPage === 'function') return;
  throw usageError(
    'This takes a turn, as thread.send() and thread.decide() give it. For the stream of one response, use relay().',
  );
}

export function checkRelayOptions(owner: string, options: Omit<RelayTurnOptions, 'onEnd'>): void {
  checkOptionNames(options, { owner, known: [...PROTOCOL_OPTIONS, 'results', 'onEnd', 'onError'] });
  const { protocol, keepAliveMs = 1 } = options;
  numberOption('keepAliveMs', keepAliveMs, 1);
  resultNames(options);
  if (protocol !== undefined && !Object.hasOwn(PROTOCOLS, protocol)) {
    throw usageError(`protocol must be ${Object.keys(PROTOCOLS).join(' or ')}.`);
  }
  const [name] =
    Object.entries(options).find(([key, hook]) => key.startsWith('on') && hook && typeof hook !== 'function') ?? [];
  if (name) throw usageError(`${name} must be a function.`);
}
