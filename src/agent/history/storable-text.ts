// A Postgres `jsonb` column refuses NUL, which a tool that reads files can return. So a save writes it as a noncharacter
// followed by "0", and that noncharacter as itself followed by "1". Half of a surrogate pair, which the column refuses
// too, stands for nothing and is replaced.
const MARK = '\uFDD0';

/** In the text that `JSON.stringify` writes, an escaped backslash has to be passed over as a whole. */
const UNSTORABLE = /\\(?:\\|u0000|ud[89a-f][\da-f]{2})|\uFDD0/g;
const STORED: Record<string, string> = { '\\\\': '\\\\', '\\u0000': `${MARK}0`, [MARK]: `${MARK}1` };

/** JSON text whose strings any database takes. */
export function toStorable(json: string): string {
  return json.replace(UNSTORABLE, (found) => STORED[found] ?? '\uFFFD');
}

export function fromStorable(json: string): string {
  return json.replace(/\uFDD0([01])/g, (_, digit) => (digit === '0' ? '\\u0000' : MARK));
}
