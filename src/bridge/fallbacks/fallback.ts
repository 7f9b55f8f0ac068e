import type { ChatRequest } from '../request/chat-request.ts';

/** A request in a form that the server may take, with what that form loses. */
export interface Fallback {
  chat: ChatRequest;
  warning?: string;
}
