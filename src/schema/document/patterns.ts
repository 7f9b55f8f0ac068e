import type { JsonObject } from '../../core/json.ts';
import { messageOf, usageError } from '../../errors.ts';

/** Syntax such as `\p{L}`, `\Z`, `[[:alpha:]]` and `{,3}`, which JavaScript takes for plain text outside Unicode mode. */
const MISREAD_WITHOUT_UNICODE = /(?<!\\)(?:\\\\)*(?:\\[aeghijlmopqyzACE-RT-VX-Z]|\\u\{|\[:\w+:\]|\{,\d+\})/;

/** Kept by the schema that holds them, so that they go when it does. */
const compiled = new WeakMap<JsonObject, Map<string, RegExp>>();

export function matchesPattern(text: string, pattern: string, owner: JsonObject): boolean {
  const known = compiled.get(owner) ?? new Map<string, RegExp>();
  const regex = known.get(pattern) ?? compilePattern(pattern);
  compiled.set(owner, known.set(pattern, regex));
  return regex.test(text);
}

/**
 * JSON Schema's patterns are meant for Unicode mode, but many are written for engines that allow more, such as `\-`,
 * `[\w-.]` or a bare `{`. Throws a `usage` error for one that JavaScript cannot run as it was meant.
 */
export function compilePattern(pattern: string): RegExp {
  try {
    return new RegExp(withoutNeedlessEscapes(pattern), 'u');
  } catch (cause) {
    const older = MISREAD_WITHOUT_UNICODE.test(pattern) ? undefined : tryRegExp(pattern);
    if (older) return older;
    throw usageError(`The schema has a pattern that JavaScript cannot run (${messageOf(cause)}). Rewrite it.`, cause);
  }
}

function withoutNeedlessEscapes(pattern: string): string {
  return pattern.replace(/\\(.)/g, (escaped, character: string) =>
    /[ !"#%&',:;<=>@_`~-]/.test(character) ? `\\x${character.charCodeAt(0).toString(16)}` : escaped,
  );
}

/** The regex outside Unicode mode, if it is one. */
export function tryRegExp(pattern: string): RegExp | undefined {
  try {
    return new RegExp(pattern);
  } catch {
    return undefined;
  }
}
