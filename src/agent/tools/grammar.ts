import type { CustomTool } from '../../protocol/tools.ts';

/** The grammars are written for Rust's regex crate, where these classes cover every script. */
const UNICODE_CLASSES: Record<string, string> = { d: '\\p{Nd}', w: '\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}' };
const ANCHORS: Record<string, string> = { A: '^', z: '$' };

/**
 * A test for the whole input of a custom tool, since local servers and the bridge do not hold the model to its grammar.
 * There is none for a Lark grammar, or for a regex that JavaScript cannot compile.
 */
export function grammarCheck(format: CustomTool['format']): RegExp | undefined {
  if (format?.type !== 'grammar' || format.syntax !== 'regex') return undefined;
  const [, flags = '', body = ''] = /^(?:\(\?([is]+)\))?(.*)$/s.exec(format.definition) ?? [];
  try {
    return new RegExp(`^(?:${inJavaScript(body, { dotAll: flags.includes('s') })})$`, `${flags}u`);
  } catch {
    return undefined;
  }
}

function inJavaScript(pattern: string, { dotAll }: { dotAll: boolean }): string {
  let inClass = false;
  return pattern.replace(/\\(.)|\(\?P<|[[\].]/gs, (token, escaped: string | undefined) => {
    if (escaped === undefined) {
      if (token === '[' || token === ']') inClass = token === '[';
      if (token === '.' && !inClass && !dotAll) return '[^\\n]';
      return token === '(?P<' ? '(?<' : token;
    }
    const members = UNICODE_CLASSES[escaped];
    if (members) return inClass ? members : `[${members}]`;
    // Rust lets any punctuation be escaped, and JavaScript only what has a meaning.
    if (/[ -/:-@[-`{-~]/.test(escaped)) return `\\u{${escaped.charCodeAt(0).toString(16)}}`;
    return ANCHORS[escaped] ?? token;
  });
}
