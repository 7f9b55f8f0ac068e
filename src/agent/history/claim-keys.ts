let processId: string | undefined;
let keysMade = 0;

/** A key that nobody has won. It names the process that made it, which can then tell without help whether it is spent. */
export function newClaimKey(threadId: string): string {
  processId ??= crypto.randomUUID();
  return `${threadId}:${processId}.${keysMade++}`;
}

/** Which of this process's keys it is, counting from 0, or `undefined` if another process made it. */
export function localKeyNumber(key: string): number | undefined {
  const [, owner, number] = /:([^:.]+)\.(\d+)$/.exec(key) ?? [];
  return owner !== undefined && owner === processId && Number(number) < keysMade ? Number(number) : undefined;
}
