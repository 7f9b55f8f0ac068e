import { isObject } from '../core/json.ts';
import { messageOf } from '../errors.ts';

const MAX_CAUSES = 8;

/** `fetch` says only "fetch failed", and keeps the reason underneath. */
export function rootCause(thrown: unknown): unknown {
  let root = thrown;
  for (let depth = 0; depth < MAX_CAUSES && isObject(root) && !systemCode(root) && root.cause != null; depth++) {
    root = root.cause;
  }
  return root;
}

export function systemCode(thrown: unknown): string {
  return isObject(thrown) && typeof thrown.code === 'string' ? thrown.code : '';
}

export function reasonOf(root: unknown): string {
  return messageOf(root) || systemCode(root);
}
