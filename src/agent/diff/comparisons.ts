/** Two lines match if this leaves them the same. */
export type Normalise = (line: string) => string;

export const exact: Normalise = (line) => line;
export const withoutTrailingSpace: Normalise = (line) => line.trimEnd();
export const trimmed: Normalise = (line) => line.trim();

const BEYOND_ASCII = /\P{ASCII}/u;
const LOOKALIKES: [RegExp, string][] = [
  [/\p{Default_Ignorable_Code_Point}/gu, ''],
  [/\p{Space_Separator}/gu, ' '],
  [/[\u2010-\u2015\u2212]/g, '-'],
  [/[\u2018-\u201b]/g, "'"],
  [/[\u201c-\u201f]/g, '"'],
];

/** Drops the differences that a model cannot see in an error, such as a no-break space or a decomposed accent. */
export const folded: Normalise = (line) => {
  if (!BEYOND_ASCII.test(line)) return line.trim();
  const plain = LOOKALIKES.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), line);
  // normalize() sorts a run of accents in quadratic time, so a grapheme joiner breaks up any run too long to be real.
  const stable = plain.replace(/\p{Mark}{30}/gu, '$&\u034f');
  return stable.normalize().trim();
};
