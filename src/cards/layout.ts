import { diffRows } from './diff-rows.ts';
import { type Row, rowsOf } from './rows.ts';
import type {
  ContentBlock,
  GenericCallView,
  ReadResultView,
  SearchResultView,
  TerminalResultView,
  ToolCallView,
  ToolCard,
  WebSearchResultView,
} from './types.ts';

/** What a card says, before it is cut to size. */
export interface Layout {
  title: string;
  body: Iterable<Row>;
  /** The outcome. It is shown however much of the body is cut. */
  footer?: Row | undefined;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches the colour codes in a command's output
const COLOR_CODES = /\x1b\[[\d;:]{0,64}m/g;

export function layoutOf({ call, result }: ToolCard, rawOutput: string | undefined): Layout {
  const title = result?.title ?? (call.card === 'terminal' ? `$ ${call.title}` : call.title);
  if (!result) return { title, body: callRows(call) };
  switch (result.card) {
    case 'terminal':
      return { title, body: terminalRows(call, result), footer: exitRow(result) };
    case 'diff':
      return { title, body: result.diffs.length > 0 ? diffRows(result.diffs) : rowsOf(rawOutput) };
    case 'search':
      return { title, body: searchRows(result), footer: hitsRow(result) };
    case 'read':
      return { title, body: readRows(result), footer: rangeRow(result) };
    case 'web': {
      if (result.kind === 'search') {
        return {
          title,
          body: sourceRows(result),
          footer: result.truncated ? note('more sources not listed') : undefined,
        };
      }
      const text = `HTTP ${result.statusCode}${result.truncated ? ', cut short' : ''}`;
      return {
        title,
        body: rowsOf(result.url, 'cyan'),
        footer: { text, tone: result.statusCode < 400 ? 'dim' : 'red' },
      };
    }
    default:
      return { title, body: result.content ? contentRows(result.content) : rowsOf(rawOutput) };
  }
}

function note(text: string): Row {
  return { text, tone: 'dim' };
}

function* contentRows(content: readonly ContentBlock[] = []): Generator<Row> {
  for (const block of content) yield* rowsOf(block.text);
}

function* callRows(call: ToolCallView): Generator<Row> {
  if (call.card === 'diff') return yield* diffRows(call.diffs);
  if (call.card !== 'terminal') return yield* genericRows(call);
  yield* rowsOf(call.description, 'dim');
  if (call.cwd) yield note(`in ${call.cwd}`);
}

function* genericRows({ title, rawInput, content, locations = [] }: GenericCallView): Generator<Row> {
  for (const { path, line } of locations) {
    const place = line === undefined ? path : `${path}:${line}`;
    if (!title.includes(place)) yield { text: place, tone: 'cyan' };
  }
  if (rawInput !== title) yield* rowsOf(typeof rawInput === 'string' ? rawInput : JSON.stringify(rawInput), 'dim');
  yield* contentRows(content);
}

function* terminalRows(call: ToolCallView, { title, output }: TerminalResultView): Generator<Row> {
  if (call.card === 'terminal') {
    if (title !== undefined && title !== call.title) yield* rowsOf(`$ ${call.title}`, 'dim');
    yield* callRows(call);
  }
  // Colours are routine in a command's output, and would be mere clutter if they were escaped.
  yield* rowsOf(output?.replace(COLOR_CODES, ''));
}

function exitRow({ exitCode, signal }: TerminalResultView): Row | undefined {
  if (signal !== undefined) return { text: `killed by ${signal}`, tone: 'red' };
  return exitCode === undefined ? undefined : { text: `exit ${exitCode}`, tone: exitCode === 0 ? 'dim' : 'red' };
}

function* searchRows(result: SearchResultView): Generator<Row> {
  if (result.shape === 'paths') {
    for (const path of result.paths) yield { text: path, tone: 'cyan' };
    return;
  }
  for (const { path, matches } of result.files) {
    yield { text: path, tone: 'cyan' };
    yield* numberedRows(matches.map(({ lineNumber, line }) => ({ number: lineNumber, text: line })));
  }
}

function hitsRow(result: SearchResultView): Row {
  const [one, many] = result.shape === 'paths' ? ['file', 'files'] : ['match', 'matches'];
  const total = `${result.total} ${result.total === 1 ? one : many}`;
  if (!result.truncated) return note(total);
  const listed =
    result.shape === 'paths' ? result.paths.length : result.files.reduce((sum, file) => sum + file.matches.length, 0);
  return note(`${listed} of ${total}`);
}

function* readRows({ path, lines }: ReadResultView): Generator<Row> {
  yield { text: path, tone: 'cyan' };
  yield* numberedRows(lines);
}

function* numberedRows(lines: ReadResultView['lines']): Generator<Row> {
  const width = String(lines.at(-1)?.number).length;
  for (const { number, text } of lines) {
    yield { text: `${String(number).padStart(width)}  ${text.replace(/\r$/, '')}` };
  }
}

function rangeRow({ lines, offset, totalLines }: ReadResultView): Row {
  const [first] = lines;
  if (first) return note(`lines ${first.number}-${lines.at(-1)?.number} of ${totalLines}`);
  return note(totalLines === 0 ? 'empty file' : `no lines from ${offset}; the file has ${totalLines}`);
}

function* sourceRows({ answer, sources }: WebSearchResultView): Generator<Row> {
  yield* rowsOf(answer);
  for (const { url, title, snippet, publishedAt } of sources) {
    if (title) yield { text: title };
    yield { text: publishedAt ? `${url} (${publishedAt})` : url, tone: 'cyan' };
    yield* rowsOf(snippet, 'dim', '  ');
  }
}
