/** @module responses-client/relay */

export type { NodeResponse } from '../serve/write-response.ts';
export { type ChatTurnOptions, chatTurn } from './ai-sdk/chat-turn.ts';
export { chatMessages } from './ai-sdk/messages.ts';
export type { ChatMessage, ChatPart } from './ai-sdk/types.ts';
export { LiveTurns, type LiveTurnsOptions } from './live/live-turns.ts';
export type { TurnName } from './live/name.ts';
export type { RedisClient } from './live/redis-record.ts';
export { relayTo } from './node.ts';
export type { RelayOptions, RelaySource } from './options.ts';
export { pipeResponse } from './pipe.ts';
export type { ProtocolOptions, RelayTurnOptions, TurnEnd } from './turn/options.ts';
export { relayTurn } from './turn/relay-turn.ts';
export { relay } from './web.ts';
