import { isObject, type JsonObject } from '../../core/json.ts';
import type { ValidationIssue } from '../../errors.ts';
import type { Fault } from './assertions.ts';

export type Key = string | number;

/** What one schema makes of one value. Verdicts are shared, so a walk over them must not follow every way to each. */
export interface Verdict {
  schema: JsonObject;
  valid: boolean;
  /** What is wrong with the value itself. */
  faults: Fault[];
  /** Further schemas that apply to the same value. Of a union, these are the options that fit, or else the closest. */
  parts: Verdict[];
  members: [Key, Verdict][];
}

// Each kind of misfit outweighs any number of the next.
const WRONG_TYPE = 1e12;
const WRONG_TAG = 1e6;

/** The verdicts, and all the others on the same value that they rest on. */
export function withParts(verdicts: readonly Verdict[]): Verdict[] {
  const all = new Set(verdicts);
  for (const { parts } of all) for (const part of parts) all.add(part);
  return [...all];
}

/** The options of a union that a value comes nearest to. Their faults are the ones worth correcting. */
export function closest(options: Verdict[]): Verdict[] {
  const distances = options.map(distanceOf);
  const least = distances.reduce((a, b) => Math.min(a, b), Infinity);
  return options.filter((_, at) => distances[at] === least);
}

function distanceOf(option: Verdict): number {
  if (breaks(option, ['type', 'false'])) return WRONG_TYPE;
  let distance = 0;
  for (const { faults, members } of withParts([option])) {
    distance += faults.length;
    for (const [, member] of members) if (!member.valid) distance += breaks(member, ['const', 'enum']) ? WRONG_TAG : 1;
  }
  return distance;
}

function breaks(verdict: Verdict, keywords: string[]): boolean {
  return withParts([verdict]).some(({ faults }) => faults.some(({ keyword }) => keywords.includes(keyword)));
}

function byMember(verdicts: readonly Verdict[]): Map<Key, Verdict[]> {
  const grouped = new Map<Key, Verdict[]>();
  for (const { members } of verdicts) {
    for (const [key, verdict] of members) grouped.get(key)?.push(verdict) ?? grouped.set(key, [verdict]);
  }
  return grouped;
}

/** Every fault in a verdict, once, with its path. */
export function issuesOf(root: Verdict): ValidationIssue[] {
  const issues: ValidationIssue[] = [];
  function collect(verdicts: Verdict[], path: Key[]): void {
    const failed = withParts(verdicts).filter(({ valid }) => !valid);
    const messages = new Set(failed.flatMap(({ faults }) => faults.map(({ message }) => message)));
    for (const message of messages) issues.push({ path, message });
    for (const [key, members] of byMember(failed)) collect(members, [...path, key]);
  }
  collect([root], []);
  return issues;
}

/** A copy of a judged value. `edit` is given the copy of each object, with the verdicts on that object. */
export function editObjects(
  value: unknown,
  verdicts: readonly Verdict[],
  edit: (copy: JsonObject, verdicts: Verdict[]) => void,
): unknown {
  if (typeof value !== 'object' || value === null || verdicts.length === 0) return value;
  const all = withParts(verdicts);
  const members = byMember(all);
  const edited = (member: unknown, key: Key): unknown => editObjects(member, members.get(key) ?? [], edit);
  if (!isObject(value)) return Object.values(value).map(edited);
  const copy = Object.fromEntries(Object.entries(value).map(([key, member]) => [key, edited(member, key)]));
  edit(copy, all);
  return copy;
}
