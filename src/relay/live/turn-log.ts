import { isEnding, type TurnUpdate } from '../../transcript/updates.ts';

/** A reader that is far behind catches up in pieces, so that no long string is made for one that has stalled. */
const MAX_UPDATES_PER_READ = 1000;
/** About what a piece of text takes in memory beside its characters. */
const TEXT_OVERHEAD = 64;

/** The updates of one turn, in the process that runs it. Each reader has its own place, so none holds up another. */
export class TurnLog {
  /** About how many bytes it holds. */
  size = 0;
  readonly #updates: TurnUpdate[] = [];
  readonly #waiting = new Set<() => void>();

  append(updates: readonly TurnUpdate[]): void {
    for (const update of updates) {
      this.#updates.push(update);
      this.size += update.type === 'text' ? update.text.length + TEXT_OVERHEAD : JSON.stringify(update).length;
    }
    for (const wake of this.#waiting) wake();
  }

  /** The next updates after the first `position`, with each run of text joined, and the position after them. */
  after(position: number): { updates: TurnUpdate[]; position: number } {
    const taken = this.#updates.slice(position, position + MAX_UPDATES_PER_READ);
    return { updates: withTextJoined(taken), position: position + taken.length };
  }

  /** Everything from the start, until the turn's ending or until `signal` aborts. */
  async *read(signal: AbortSignal): AsyncGenerator<TurnUpdate[], void> {
    let resume = (): void => {};
    const wake = (): void => resume();
    const leave = (): void => {
      this.#waiting.delete(wake);
      wake();
    };
    this.#waiting.add(wake);
    signal.addEventListener('abort', leave);
    for (let position = 0; !signal.aborted; ) {
      const next = this.after(position);
      position = next.position;
      if (next.updates.length > 0) yield next.updates;
      else await new Promise<void>((resolve) => (resume = resolve));
      if (isEnding(next.updates.at(-1))) return leave();
    }
  }
}

function withTextJoined(updates: readonly TurnUpdate[]): TurnUpdate[] {
  const joined: TurnUpdate[] = [];
  for (const update of updates) {
    const last = joined.at(-1);
    if (update.type === 'text' && last?.type === 'text' && last.key === update.key) {
      joined[joined.length - 1] = { ...last, text: last.text + update.text };
    } else joined.push(update);
  }
  return joined;
}
