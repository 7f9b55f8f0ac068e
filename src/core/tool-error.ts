const BRAND = Symbol.for('responses-client.tool-error');

/**
 * An error whose message is meant for the model. Of anything else that a tool throws, the model hears only that the
 * tool failed, since a library's message can hold a password or a query.
 *
 * @example
 * throw new ToolError(`There is no city called ${city}. Check the spelling.`);
 */
export class ToolError extends Error {
  static {
    ToolError.prototype.name = 'ToolError';
    Object.defineProperty(ToolError.prototype, BRAND, { value: true });
  }
}

/** Enough for a compiler's complaint, without letting a runaway message fill the context. */
const MAX_MESSAGE_LENGTH = 16_384;

/** What the model may read of something that was thrown. A tool can come from another copy of this package. */
export function messageForModel(thrown: unknown): string | undefined {
  const isToolError = thrown instanceof Error && BRAND in thrown;
  return isToolError ? thrown.message.slice(0, MAX_MESSAGE_LENGTH) : undefined;
}
