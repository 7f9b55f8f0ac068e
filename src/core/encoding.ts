/**
 * Whether a text that was read as UTF-8 was written in UTF-16, as `>` does in Windows PowerShell. The byte order mark
 * then comes out as two replacement characters, and each ASCII character has a NUL beside it.
 */
export function isUtf16(text: string): boolean {
  return /^\uFFFD{0,2}\0?(?:[^\0]\0){2}/.test(text);
}
