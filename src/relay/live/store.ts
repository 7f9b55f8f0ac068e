import type { ResponsesError } from '../../errors.ts';
import type { TurnUpdate } from '../../transcript/updates.ts';
import type { ProtocolName } from '../turn/protocols.ts';
import type { TurnLog } from './turn-log.ts';

/** Where names are held and turns are found: this process, or Redis. A `key` is what `keyOf()` makes of a name. */
export interface TurnStore {
  /** Takes the name, unless a live turn has it. */
  claim(key: string, claimant: Claimant): Promise<Hold | undefined>;
  /** The live turn of that name, or else the last one if it has not expired. */
  find(key: string): Promise<StoredTurn | undefined>;
  /** Asks the live turn to stop, and waits until it has ended or `patience` aborts. Says whether there was one. */
  stop(key: string, patience: AbortSignal): Promise<boolean>;
}

/** A turn that asks for a name. */
export interface Claimant {
  readonly log: TurnLog;
  readonly protocol: ProtocolName;
  /** Called when someone has asked for the turn to stop. */
  stop(): void;
  /** Called when the turn cannot go on, because it has lost its name or is about to. */
  fail(error: ResponsesError): void;
}

/** A turn's right to its name. */
export interface Hold {
  /** Throws if another turn may have the name by now. */
  assertHeld(): void;
  /**
   * Frees the name. `last` are the updates that end the turn, which the log gets only afterwards, so that whoever sees
   * the ending finds the name free. It rejects if followers elsewhere could not be given them.
   */
  release(last: readonly TurnUpdate[], afterwards: Afterwards): Promise<void>;
}

/** Whether a page that comes after the end still finds the turn. One that never began is forgotten. */
export type Afterwards = 'keep' | 'forget';

/** A turn as a follower finds it. */
export interface StoredTurn {
  /** The one that `start()` was given. */
  protocol: ProtocolName;
  hasEnded: boolean;
  /** Its updates from the start. The last is always an ending, unless `signal` aborts first. */
  read(signal: AbortSignal): AsyncIterator<readonly TurnUpdate[], void>;
}
