/** @module responses-client/page */

export type { JsonValue, ToolCard } from '../cards/types.ts';
export type { TurnStatus } from '../core/turn-status.ts';
export { type ErrorKind, ResponsesError } from '../errors.ts';
export type {
  Attachment,
  EntryCitation,
  MessageEntry,
  ReasoningEntry,
  ToolEntry,
  ToolState,
  TranscriptEntry,
} from '../transcript/entries.ts';
export type { TurnChange } from '../transcript/updates.ts';
export { type ReadTurnOptions, readTurn } from './read-turn.ts';
export { type PageTurnResult, TurnReader } from './turn-reader.ts';
