import { usageError } from '../errors.ts';
import { TurnReader } from './turn-reader.ts';
import { UpdateSource } from './update-source.ts';

/** The options of `readTurn()`. */
export interface ReadTurnOptions {
  /** Stops reading, with an `aborted` error. */
  signal?: AbortSignal | undefined;
}

/**
 * Reads a turn that a server sends with `relayTurn()` or `LiveTurns`. `Answer` is the type of a typed answer.
 *
 * @example
 * const turn = readTurn(await fetch('/chat', { method: 'POST', body }));
 * for await (const _ of turn) draw(turn.snapshot);
 * const { status, pending } = await turn.final();
 */
export function readTurn<Answer = unknown>(response: Response, options: ReadTurnOptions = {}): TurnReader<Answer> {
  if (typeof response?.status !== 'number') throw usageError('readTurn() takes a Response. Await fetch() first.');
  if (response.bodyUsed || response.body?.locked) throw usageError('The body of this Response has been read already.');
  return new TurnReader(new UpdateSource(response, options.signal));
}
