/** @module responses-client/testing */

export type { DialectName } from './dialects.ts';
export type { ScriptedServerOptions } from './options.ts';
export type { ScriptedRateLimits } from './rate-limits.ts';
export { createRecorder, type Recorder, type ReplayOptions, replayServer } from './recording/recording.ts';
export { type DetailedReply, type Fault, type Reply, reply, type ScriptedItem, type ScriptedOutput } from './reply.ts';
export type { RecordedRequest } from './request.ts';
export { type ScriptedServer, scriptedServer } from './server.ts';
