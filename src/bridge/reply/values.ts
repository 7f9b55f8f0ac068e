// A reply is read leniently: an incidental field of an odd type never costs the answer.

export function asString(value: unknown): string {
  return typeof value === 'string' ? value : '';
}
