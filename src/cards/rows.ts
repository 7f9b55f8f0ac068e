export type Tone = 'bold' | 'dim' | 'red' | 'green' | 'cyan';

/** One line of a card. Its text is raw: it is cut, escaped and coloured in one place, when it is printed. */
export interface Row {
  text: string;
  tone?: Tone | undefined;
}

/** A row for each line, made on demand so that a huge text costs only what is shown of it. */
export function* rowsOf(text: string | undefined, tone?: Tone, prefix = ''): Generator<Row> {
  for (const [line] of (text ?? '').matchAll(/[^\n]*\n|[^\n]+/g)) {
    yield { text: prefix + line.replace(/\r?\n$/, ''), tone };
  }
}
