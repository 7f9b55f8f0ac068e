/** One character as JSON (also JSON inside JSON), a URL or a web page escapes it. */
const ESCAPE = /\\{1,4}u([\da-f]{4})|%([\da-f]{2})|&#x([\da-f]{2});|&#(\d{2,3});|\\{1,4}(["/])|\\(\\)|(&)amp;/iy;

/** The mark that `excerpt` leaves where it shortens a text, which can be in the middle of an escape. */
export const CUT_MARK = /[\\%&#\w]{0,7}…/y;

/** A start that is shorter than this, and than half of the value, could as well be an ordinary word. */
const TELLING_LENGTH = 8;

/**
 * Replaces each quote of `value` in `text`, with any of its characters escaped. With `cut`, a sticky pattern, it also
 * replaces the start of a quote that breaks off where that pattern matches.
 */
export function replaceQuotes(text: string, value: string, replacement: string, cut?: RegExp): string {
  // Plain quotes go first, since a value such as `50%25` would be misread as holding an escape.
  const rest = text.split(value).join(replacement);
  const shortest = Math.min(TELLING_LENGTH, value.length / 2);
  let result = '';
  let copied = 0;
  for (let start = 0; start < rest.length; start++) {
    let end = start;
    let matched = 0;
    for (; matched < value.length; matched++) {
      const width = widthAt(rest, end, value.charAt(matched));
      if (width === 0) break;
      end += width;
    }
    if (matched < value.length && !(cut && matched >= shortest && matchAt(cut, rest, end))) continue;
    result += rest.slice(copied, start) + replacement;
    copied = end;
    start = end - 1;
  }
  return result + rest.slice(copied);
}

/** How many characters of `text` spell `character` at `index`, or 0 if something else is there. */
function widthAt(text: string, index: number, character: string): number {
  const first = text[index];
  const escaped = first === '\\' || first === '%' || first === '&' ? matchAt(ESCAPE, text, index) : null;
  if (escaped && unescaped(escaped) === character) return escaped[0].length;
  return first === character ? 1 : 0;
}

function unescaped([, json, url, page, decimal, quoted, backslash, ampersand]: RegExpExecArray): string {
  const hex = json ?? url ?? page;
  return quoted ?? backslash ?? ampersand ?? String.fromCharCode(hex ? Number.parseInt(hex, 16) : Number(decimal));
}

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}
