import type { JsonValue, ToolCard } from '../cards/types.ts';

/** One thing that a page shows of a conversation. Its `key` is the same in every process, and after every restore. */
export type TranscriptEntry = MessageEntry | ReasoningEntry | ToolEntry;

/** What the user or the model said. */
export interface MessageEntry {
  type: 'message';
  /** Names the entry. Pass that of a user's message to `thread.rewind()`. */
  key: string;
  /** Who said it. */
  role: 'user' | 'assistant';
  /** Plain text, which may be Markdown. Never put it in a page as HTML. */
  text: string;
  /** The pictures and files that the user attached, or the picture that the model made. */
  attachments?: Attachment[];
  /** The pages and files that the text cites. */
  citations?: EntryCitation[];
  /** `true` if the text is the model's reason for declining. */
  refused?: true;
  /** `true` if the model was stopped, or ran out of tokens, before it had finished. */
  incomplete?: true;
  /** `true` if the user said it in the middle of a turn, through `steer()`. */
  steered?: true;
}

/** A picture or a file in a message. */
export interface Attachment {
  /** Whether it can be shown as a picture. */
  kind: 'image' | 'file';
  /** An `http:`, `https:` or `data:` URL. A file that was uploaded has a `fileId` instead. */
  url?: string;
  /** The server's id for it. */
  fileId?: string;
  /** The name that it was given. */
  filename?: string;
  /** Such as `image/png`, where that is known. */
  mediaType?: string;
}

/** A source of a stretch of a message. A page has a `url`, and a file has a `fileId`. */
export interface EntryCitation {
  /** Where the stretch starts in the message's `text`, as `slice()` counts. */
  start: number;
  /** Where it ends. It equals `start` for a citation that marks a point. */
  end: number;
  /** An `http:` or `https:` URL. */
  url?: string;
  /** The title of that page. */
  title?: string;
  /** The server's id for the file. */
  fileId?: string;
  /** The name of that file. */
  filename?: string;
}

/** A summary of the model's reasoning. There is one only if the request asked for it. */
export interface ReasoningEntry {
  type: 'reasoning';
  /** Names the entry. */
  key: string;
  /** Plain text, with a blank line between two parts. */
  text: string;
}

/**
 * How a call stands.
 *
 * - `running`: it is being written, is about to run, or runs.
 * - `awaiting_approval`: it waits for `thread.decide()`.
 * - `done`, `error`: its tool gave a result, or failed.
 * - `refused`: the user rejected it, or sent a new message instead.
 * - `cancelled`: its turn ended before it had a result.
 */
export type ToolState = 'running' | 'awaiting_approval' | 'done' | 'error' | 'refused' | 'cancelled';

/** A call to a tool. */
export interface ToolEntry {
  type: 'tool';
  /** Names the entry. Pass it to `thread.decide()`. */
  key: string;
  /** The tool's name, as `crm.lookup` if it is in a namespace, or the type of the item for a hosted tool. */
  name: string;
  /** How the call stands. */
  state: ToolState;
  /** How to draw it. It shows a result only if your presenter drew that, or `results` names the tool. */
  card: ToolCard;
  /** The arguments as the model wrote them. Absent while they are being written, and for most hosted tools. */
  input?: JsonValue;
  /** What the tool's `output.presentationMeta` gave. */
  meta?: JsonValue;
  /** The text that the model was told. Present only if `results` names the tool. */
  output?: string;
  /** `true` if the model's server ran the tool. */
  hosted?: true;
  /** For a call inside a sub-agent that asked for approval: the key of the call to that sub-agent. */
  parent?: string;
  /** The latest progress of a running call. Only a reader's `snapshot` has it. */
  progress?: JsonValue;
}
