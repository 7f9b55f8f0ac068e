import type { JsonValue } from '../../cards/types.ts';

// These are the shapes of the `ai` package, as far as we write them. They are spelt out so that nobody needs that package
// on the server, and test/interop checks that its own types accept them.

/** A message as `useChat` holds it. It fits the `UIMessage` of the `ai` package. */
export interface ChatMessage {
  /** For the user's message, its key in the transcript. For a reply, that key and `:reply`. */
  id: string;
  /** Who said it. One assistant message holds all that came of one message of the user's. */
  role: 'user' | 'assistant';
  /** Present on a reply that stops short of an answer. */
  metadata?: { incomplete: boolean };
  /** What it shows, in order. */
  parts: ChatPart[];
}

/** One part of a message of `useChat`. */
export type ChatPart = { type: 'step-start' } | WrittenPart | FilePart | SourcePart | SteeringPart | ToolPart;

/** A part whose text comes in deltas. */
export type WrittenPart =
  | { type: 'text'; text: string; state?: 'done'; citations?: Citation[] }
  | { type: 'reasoning'; id: string; text: string; state: 'done' };

export type FilePart = { type: 'file'; url: string; mediaType: string; filename?: string };

export type UserPart = { type: 'text'; text: string } | FilePart;

export type SteeringPart = { type: 'steering-message'; id: string; parts: UserPart[] };

export type Source =
  | { sourceType: 'url'; id: string; url: string; title?: string }
  | { sourceType: 'document'; id: string; mediaType: string; title: string; filename?: string };

export type Citation = { source: Source & { type: 'source' }; startIndex: number; endIndex: number };

export type SourcePart =
  | { type: 'source-url'; sourceId: string; url: string; title?: string }
  | { type: 'source-document'; sourceId: string; mediaType: string; title: string; filename?: string };

export type ToolPart = {
  type: `tool-${string}`;
  toolCallId: string;
  title: string;
  toolMetadata: Record<string, JsonValue>;
  providerExecuted: true;
} & ToolStanding;

export type ToolStanding =
  | { state: 'input-streaming'; input?: undefined }
  | { state: 'input-available'; input: JsonValue }
  | { state: 'approval-requested'; input: JsonValue; approval: { id: string } }
  | { state: 'approval-responded'; input: JsonValue; approval: { id: string; approved: true; isAutomatic: true } }
  | { state: 'output-available'; input: JsonValue; output: JsonValue }
  | { state: 'output-error'; input: JsonValue; errorText: string }
  | { state: 'output-denied'; input: JsonValue; approval: { id: string; approved: false } };

/** One frame of the stream that `useChat` reads. */
export type Chunk = { type: string; [field: string]: unknown };
