export {
  type CustomToolOptions,
  type DefinedTool,
  defineTool,
  type FunctionToolOptions,
  type ToolContext,
} from './define-tool.ts';
export type {
  PendingCall,
  ThreadCard,
  ToolArgumentsEvent,
  ToolCallEvent,
  ToolResultEvent,
  TurnEvent,
} from './events.ts';
export type {
  AnswerOptions,
  Decision,
  ThreadClient,
  ThreadInput,
  ThreadOptions,
} from './options.ts';
export type { SavedThread } from './steps.ts';
export { Thread } from './thread.ts';
export { Turn } from './turn.ts';
export type { ParsedTurnResult, TurnResult, TurnStatus } from './turn-result.ts';
