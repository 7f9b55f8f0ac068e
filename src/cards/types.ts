/** A value that survives `JSON.stringify` and `JSON.parse` unchanged. */
export type JsonValue = null | boolean | number | string | JsonValue[] | { [key: string]: JsonValue };

/** A piece of text in a card or a result. */
export interface ContentBlock {
  type: 'text';
  text: string;
}

/** What is stored about a finished call, and all that `presentResult` knows of it. */
export interface ToolResult {
  /** The text that the model reads. */
  content: ContentBlock[];
  /** Whether the call failed. */
  isError: boolean;
  /** Facts for the card alone. An older version of the tool may have saved them, so check their shape. */
  meta?: JsonValue;
}

/** What sort of work a call does, for choosing an icon. */
export type ToolCallKind = 'read' | 'edit' | 'delete' | 'move' | 'search' | 'execute' | 'fetch' | 'other';

/** A place that an editor could jump to. */
export interface FileLocation {
  path: string;
  /** Counted from 1. */
  line?: number;
}

/** A file, or one stretch of it, before and after a change. */
export interface FileDiff {
  path: string;
  /** Null when nothing earlier is known. */
  oldText: string | null;
  newText: string;
}

/** One line of a file that was read. */
export interface ReadFileLine {
  /** Its position in the whole file, counted from 1. */
  number: number;
  /** Without the newline. */
  text: string;
}

/** A line that matched a search. */
export interface SearchLineMatch {
  /** Counted from 1. */
  lineNumber: number;
  line: string;
}

/** The matches in one file. */
export interface SearchFileMatches {
  path: string;
  matches: SearchLineMatch[];
}

/** A page that a web search found. */
export interface WebSource {
  url: string;
  title?: string;
  snippet?: string;
  /** In ISO 8601 form. */
  publishedAt?: string;
}

/** Any call that has no card of its own. Reads, searches and fetches use it too, with a `kind`. */
export interface GenericCallView {
  card: 'generic';
  title: string;
  /** `other` when absent. */
  kind?: ToolCallKind;
  /** The one input that is worth showing. */
  rawInput?: unknown;
  /** Text to show under the title. */
  content?: ContentBlock[];
  /** The files that the call touches. */
  locations?: FileLocation[];
}

/** A command that is about to run. */
export interface TerminalCallView {
  card: 'terminal';
  /** The command. */
  title: string;
  /** What it is for. */
  description?: string;
  /** Where it runs. The workspace when absent, and the base of a relative path. */
  cwd?: string;
}

/** A change that is about to be made. */
export interface DiffCallView {
  card: 'diff';
  title: string;
  diffs: FileDiff[];
  /** The files that the call touches. */
  locations?: FileLocation[];
}

/** How to draw a call that has not returned yet. */
export type ToolCallView = GenericCallView | TerminalCallView | DiffCallView;

interface Retitled {
  /** Replaces the call's title. */
  title?: string;
}

/** Any result that has no card of its own. */
export interface GenericResultView extends Retitled {
  card: 'generic';
  /** When absent, the UI shows what the model read. */
  content?: ContentBlock[];
}

/** What a command did. The command, its folder and its description come from the call's view. */
export interface TerminalResultView extends Retitled {
  card: 'terminal';
  output?: string;
  /** Never together with `signal`. */
  exitCode?: number;
  /** The signal that killed it, such as `SIGTERM`. */
  signal?: string;
}

/** A change that was made. */
export interface DiffResultView extends Retitled {
  card: 'diff';
  /** An empty list is drawn as no card. */
  diffs: FileDiff[];
}

interface SearchTotals extends Retitled {
  card: 'search';
  /** Whether hits were left out. */
  truncated: boolean;
  /** The number of hits before any were left out. */
  total: number;
}

/** Lines that a search found. */
export interface SearchMatchesResultView extends SearchTotals {
  shape: 'matches';
  files: SearchFileMatches[];
}

/** Files that a search found. */
export interface SearchPathsResultView extends SearchTotals {
  shape: 'paths';
  paths: string[];
}

/** What a search of files found, told apart by `shape`. */
export type SearchResultView = SearchMatchesResultView | SearchPathsResultView;

/** Lines that were read from a file. */
export interface ReadResultView extends Retitled {
  card: 'read';
  path: string;
  /** The first line that was asked for, counted from 1. */
  offset: number;
  lines: ReadFileLine[];
  /** The length of the whole file. */
  totalLines: number;
  /** The language, for highlighting. */
  lang?: string;
  /** Plain text for a UI that lacks this card. */
  content?: ContentBlock[];
}

/** Pages that a web search found. */
export interface WebSearchResultView extends Retitled {
  card: 'web';
  kind: 'search';
  sources: WebSource[];
  /** The search provider's own answer. */
  answer?: string;
  /** Whether sources were left out. */
  truncated: boolean;
}

/** A page that was fetched. */
export interface WebFetchResultView extends Retitled {
  card: 'web';
  kind: 'fetch';
  /** The address after redirects. */
  url: string;
  /** The HTTP status. */
  statusCode: number;
  /** Whether the page was cut short. */
  truncated: boolean;
}

/** What a web tool did, told apart by `kind`. */
export type WebResultView = WebSearchResultView | WebFetchResultView;

/** How to draw a call that has returned. It takes the place of the call's view. */
export type ToolResultView =
  GenericResultView | TerminalResultView | DiffResultView | SearchResultView | ReadResultView | WebResultView;

/** One view, as a message to a UI. */
export type ToolEventView = { for: 'call'; view: ToolCallView } | { for: 'result'; view: ToolResultView };

/** Both views of one call. */
export interface ToolCard {
  call: ToolCallView;
  /** Absent until the call has returned. */
  result?: ToolResultView;
}

/**
 * How a tool is drawn. Both functions are synchronous and use nothing but their arguments, so that a restored thread
 * looks as the live one did. Returning `undefined` or throwing gives the generic card.
 */
export interface Presenters<Args = unknown> {
  /** The view of a call that has not returned yet. */
  presentCall?(args: Args): ToolCallView | undefined;
  /** The view of a call that has returned. */
  presentResult?(args: Args, result: ToolResult): ToolResultView | undefined;
}
