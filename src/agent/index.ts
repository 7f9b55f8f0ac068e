/** @module responses-client/agent */

export { ToolError } from '../core/tool-error.ts';
export type { TurnStatus } from '../core/turn-status.ts';
export { type ForeignParameters, foreignParameters } from '../schema/foreign/parameters.ts';
export type {
  Attachment,
  EntryCitation,
  MessageEntry,
  ReasoningEntry,
  ToolEntry,
  ToolState,
  TranscriptEntry,
} from '../transcript/entries.ts';
export type { TranscriptOptions } from '../transcript/options.ts';
export type { Decision } from './approvals/decision.ts';
export { applyDiff } from './diff/apply-diff.ts';
export type {
  PendingCall,
  ThreadCard,
  ToolArgumentsEvent,
  ToolCallEvent,
  ToolProgressEvent,
  ToolResultEvent,
  TurnEvent,
} from './events.ts';
export type { ToolOutput } from './history/calls.ts';
export type { ThreadInput } from './history/import-items.ts';
export type { SavedThread } from './history/steps.ts';
export type {
  AnswerOptions,
  StepChanges,
  StepInfo,
  ThreadClient,
  ThreadOptions,
  TurnOptions,
} from './options.ts';
export { type ThreadToolOptions, threadTool } from './sub-agent/thread-tool.ts';
export type { SubAgentProgress } from './sub-agent-progress.ts';
export { Thread } from './thread.ts';
export type {
  PatchOperation,
  PatchToolOptions,
  ShellAction,
  ShellRun,
  ShellToolOptions,
  ToolSearchOptions,
} from './tools/built-in/options.ts';
export { type DefinedTool, defineTool } from './tools/define-tool.ts';
export type { ToolContext } from './tools/handler.ts';
export type { ToolNamespace } from './tools/namespace.ts';
export type { CustomToolOptions, FunctionToolOptions } from './tools/tool-options.ts';
export { Turn } from './turn/turn.ts';
export type { ParsedTurnResult, TurnResult } from './turn/turn-result.ts';
export type { CompactionOptions } from './window/compactor.ts';
