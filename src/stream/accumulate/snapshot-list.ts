import type { JsonObject } from '../../core/json.ts';

/** A list up to this long is copied at once, so that nearly every snapshot is plain data. */
const MAX_COPIED_AT_ONCE = 64;

/** One member of a list as a snapshot shows it, with what it adds to `output_text`. */
export interface Leaf {
  value: unknown;
  text: string;
}

type Branch = Leaf | { left: Branch; right: Branch | undefined; text: string };

/** A list as it was at one moment. */
export interface ListSnapshot {
  length: number;
  /** Makes an array of it. */
  read(): unknown[];
}

export interface TextListSnapshot extends ListSnapshot {
  /** The texts of its members, joined. */
  text: string;
}

/**
 * Takes snapshots of a list that keeps changing. A copy for each event would take quadratic time, so a snapshot is a
 * tree that shares all its unchanged branches with the one before. The branches join their texts too.
 */
export class SnapshotList<T> {
  readonly #members: readonly T[];
  readonly #leafOf: (member: T) => Leaf;
  /** The leaves, then their pairs, and so on up to the root. */
  readonly #levels: Branch[][] = [];
  readonly #changed = new Set<number>();
  #changedFrom = 0;

  /** `members` is the list itself. Its owner may append to it freely, and must report any other change. */
  constructor(members: readonly T[], leafOf: (member: T) => Leaf) {
    this.#members = members;
    this.#leafOf = leafOf;
  }

  noteChange(position: number): void {
    if (position < this.#changedFrom) this.#changed.add(position);
  }

  /** Takes note that every member from `position` on may have moved. */
  noteMove(position: number): void {
    this.#changedFrom = Math.min(this.#changedFrom, position);
  }

  take(): TextListSnapshot {
    const { length } = this.#members;
    for (const position of this.#changed) this.#renew(position);
    this.#changed.clear();
    while (this.#changedFrom < length) this.#renew(this.#changedFrom++);
    const root = this.#levels.at(-1)?.[0];
    return { length, text: root?.text ?? '', read: () => valuesUnder(root, []) };
  }

  #renew(position: number): void {
    let branch: Branch = this.#leafOf(this.#members[position] as T);
    for (let depth = 0, at = position; ; depth++, at >>= 1) {
      this.#levels[depth] ??= [];
      const level = this.#levels[depth] as Branch[];
      level[at] = branch;
      if (level.length === 1) return;
      const [left, right] = [level[at & ~1] as Branch, level[at | 1]];
      branch = { left, right, text: left.text + (right?.text ?? '') };
    }
  }
}

function valuesUnder(branch: Branch | undefined, values: unknown[]): unknown[] {
  if (branch && 'left' in branch) return valuesUnder(branch.right, valuesUnder(branch.left, values));
  if (branch) values.push(branch.value);
  return values;
}

/** Gives `owner` a list. A long one is made when it is first read, and is an ordinary field from then on. */
export function withList<T extends object>(owner: T, name: string, { length, read }: ListSnapshot): T {
  if (length <= MAX_COPIED_AT_ONCE) {
    (owner as JsonObject)[name] = read();
    return owner;
  }
  // Kept here as well, because the field cannot be replaced once the user has frozen its owner.
  let list: unknown[] | undefined;
  const set = (value: unknown): boolean => Reflect.defineProperty(owner, name, { value, writable: true });
  const get = (): unknown[] => {
    list ??= read();
    set(list);
    return list;
  };
  return Object.defineProperty(owner, name, { get, set, enumerable: true, configurable: true });
}

/** Reads every list that `withList` may have put off, down to those of an item's parts, which leaves plain data. */
export function readLists(output: unknown, depth = 4): void {
  if (depth > 0 && typeof output === 'object' && output !== null)
    for (const member of Object.values(output)) readLists(member, depth - 1);
}
