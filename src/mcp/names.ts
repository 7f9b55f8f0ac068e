const MAX_LENGTH = 64;
const HASH_BYTES = 4;

/**
 * The name under which the model sees a tool. Saved threads hold it, so it must never change between releases, and it
 * depends on nothing but the prefix and the tool's own name. The hash keeps `a.b` apart from `a_b`.
 */
export async function offeredName(name: string, prefix: string | undefined): Promise<string> {
  const whole = prefix ? `${prefix}_${name}` : name;
  const plain = whole.replace(/[^\w-]/g, '_');
  if (plain === whole && whole.length > 0 && whole.length <= MAX_LENGTH) return whole;
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(whole)), 0, HASH_BYTES);
  const hash = Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('');
  return `${plain.slice(0, MAX_LENGTH - hash.length - 1)}_${hash}`;
}
