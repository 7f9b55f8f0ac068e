import { isObject } from '../core/json.ts';

/**
 * How a JSON value has grown. A string adds to the end of a string, a list of one value takes the place of what was
 * there, and an object patches the members of an object or a list.
 */
export type Patch = string | [unknown] | { [member: string]: Patch };

/** Adds up the characters that had to be compared. */
export interface Effort {
  characters: number;
}

/** The patch from one value to another. It skips the parts that are the same object in both. */
export function patchBetween(before: unknown, after: unknown, effort: Effort): Patch {
  if (typeof before === 'string' && typeof after === 'string') {
    effort.characters += after.length;
    return after.startsWith(before) ? after.slice(before.length) : [after];
  }
  if (Array.isArray(before) && Array.isArray(after) && after.length >= before.length) {
    const patch: Record<number, Patch> = {};
    for (const [index, member] of after.entries()) {
      if (member !== before[index]) patch[index] = patchBetween(before[index], member, effort);
    }
    return patch;
  }
  if (!isObject(before) || !isObject(after) || !Object.keys(before).every((key) => Object.hasOwn(after, key))) {
    return [after];
  }
  const changed = Object.entries(after).filter(([key, member]) => member !== own(before, key));
  return Object.fromEntries(changed.map(([key, member]) => [key, patchBetween(own(before, key), member, effort)]));
}

/** A new value, which shares with `before` all that the patch leaves alone. */
export function patched(before: unknown, patch: Patch): unknown {
  if (typeof patch === 'string') return before + patch;
  if (Array.isArray(patch)) return patch[0];
  const members = Object.entries(patch).map(([key, inner]) => [key, patched(own(before, key), inner)] as const);
  // Both of these define a key such as `__proto__` as the plain member that it is in JSON.
  if (!Array.isArray(before)) return { ...(before as object), ...Object.fromEntries(members) };
  const list = [...before];
  for (const [index, member] of members) list[Number(index)] = member;
  return list;
}

function own(holder: unknown, key: string): unknown {
  return Object.getOwnPropertyDescriptor(holder, key)?.value;
}
