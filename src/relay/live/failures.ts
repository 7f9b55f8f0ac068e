import { ResponsesError } from '../../errors.ts';
import type { TurnEnding } from '../../transcript/updates.ts';
import { outlineOf } from '../outline.ts';
import type { ProtocolName } from '../turn/protocols.ts';

export function turnLostError(message: string, cause?: unknown): ResponsesError {
  return new ResponsesError(message, { kind: 'connection', code: 'turn_lost', retryable: true, cause });
}

export function turnRunningError(): ResponsesError {
  return new ResponsesError('A turn of that name is live.', { kind: 'http', code: 'turn_running', retryable: true });
}

export function failureEnding(error: ResponsesError): TurnEnding {
  return { type: 'error', error: outlineOf(error) };
}

/** The reply for a turn that was not started. `readTurn()` reads the ending, while `useChat` shows a body as it is. */
export function rejection(status: number, error: ResponsesError, protocol: ProtocolName): Response {
  return protocol === 'responses-client'
    ? Response.json(failureEnding(error), { status })
    : new Response(outlineOf(error).message, { status });
}
