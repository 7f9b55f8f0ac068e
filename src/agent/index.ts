export type { SavedThread } from './history/steps.ts';
export type {
  AnswerOptions,
  Decision,
  ThreadClient,
  ThreadInput,
  ThreadOptions,
} from './options.ts';
export { Thread } from './thread.ts';
export {
  type CustomToolOptions,
  type DefinedTool,
  defineTool,
  type FunctionToolOptions,
  type ToolContext,
} from './tools/define-tool.ts';
export type {
  PendingCall,
  ThreadCard,
  ToolArgumentsEvent,
  ToolCallEvent,
  ToolResultEvent,
  TurnEvent,
} from './turn/events.ts';
export { Turn } from './turn/turn.ts';
export type { ParsedTurnResult, TurnResult, TurnStatus } from './turn/turn-result.ts';
