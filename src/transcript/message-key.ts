const MAX_KEY_LENGTH = 200;

/** Completes a sentence that begins "… must be". */
export const MESSAGE_KEY_RULE = `a string of 1 to ${MAX_KEY_LENGTH} characters`;

/** Whether an application or a page may give a message this key. */
export function isMessageKey(key: unknown): key is string {
  return typeof key === 'string' && key !== '' && key.length <= MAX_KEY_LENGTH;
}
