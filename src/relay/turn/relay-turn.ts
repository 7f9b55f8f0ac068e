import type { Turn } from '../../agent/turn/turn.ts';
import type { TurnResult } from '../../agent/turn/turn-result.ts';
import { checkRelayOptions, checkTurn, type RelayTurnOptions } from './options.ts';
import { turnResponse } from './turn-response.ts';
import { relayedTurn } from './updates.ts';

/**
 * Turns a whole turn into a web `Response` that a page reads with `readTurn()`, or with `useChat`. It carries what
 * `thread.transcript()` would show of the turn, and no more. A page that leaves stops the turn.
 *
 * @example
 * return relayTurn(thread.send(text), { onEnd: () => db.put(thread.id, JSON.stringify(thread)) });
 */
export function relayTurn<Result extends TurnResult, App>(
  turn: Turn<Result, unknown, App>,
  options: RelayTurnOptions<Result, App> = {},
): Response {
  checkTurn(turn);
  try {
    checkRelayOptions('relayTurn()', options);
  } catch (error) {
    // The turn is already under way, and nobody is going to read it.
    turn.abort();
    throw error;
  }
  const { updates, ended } = relayedTurn(turn, options);
  return turnResponse(updates, options, async () => {
    turn.abort();
    await ended;
  });
}
