/**
 * The lines of a text, without a copy of any. As with `split()`, a text that ends in a line end has an empty last
 * line, and the last line alone has no line end.
 */
export class FileLines {
  readonly count: number;
  readonly #text: string;
  /** Where each line begins, and then the length of the text. */
  readonly #starts: Uint32Array;

  constructor(text: string) {
    let count = 1;
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
    const starts = new Uint32Array(count + 1);
    for (let line = 1; line < count; line++) starts[line] = text.indexOf('\n', starts[line - 1]) + 1;
    starts[count] = text.length;
    this.count = count;
    this.#text = text;
    this.#starts = starts;
  }

  /** A line without its line end. */
  at(line: number): string {
    return this.#text.slice(this.#starts[line], (this.#starts[line + 1] ?? 0) - this.endOf(line).length);
  }

  endOf(line: number): '' | '\n' | '\r\n' {
    if (line < 0 || line >= this.count - 1) return '';
    return this.#text[(this.#starts[line + 1] ?? 0) - 2] === '\r' ? '\r\n' : '\n';
  }

  /** The lines from `from` up to `to`, with the line ends between them but not the one after them. */
  between(from: number, to: number): string {
    return this.#text.slice(this.#starts[from], (this.#starts[to] ?? 0) - this.endOf(to - 1).length);
  }
}
