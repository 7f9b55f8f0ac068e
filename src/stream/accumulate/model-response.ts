import { asObjects, type JsonObject } from '../../core/json.ts';
import { type Limits, limitError } from '../../core/limits.ts';
import type { WarningHandler } from '../../core/warning.ts';
import { amendError, excerpt, ResponsesError } from '../../errors.ts';
import { checkResponse, malformedError } from '../../protocol/check.ts';
import type { HttpInfo } from '../../protocol/http-info.ts';
import type { OutputItem } from '../../protocol/items.ts';
import { outputText } from '../../protocol/output.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { failedError, readFailure } from '../../protocol/server-error.ts';
import { notResponsesError } from '../decode/foreign-reply.ts';
import { isResponse } from '../decode/json-body.ts';
import { hasTextlessPart, withParts, writtenIn } from './item-fields.ts';
import { type TextListSnapshot, withList } from './snapshot-list.ts';

/** A response as users get it, from checked wire fields and items. */
export function modelResponse(fields: JsonObject, items: unknown[]): ModelResponse {
  const output = items as OutputItem[];
  return { id: '', status: 'in_progress', ...fields, output, output_text: outputText(output) } as ModelResponse;
}

/** The same for a response that is still being built, whose text has been joined already. */
export function runningResponse(fields: JsonObject, output: TextListSnapshot): ModelResponse {
  return withList({ ...modelResponse(fields, []), output_text: output.text }, 'output', output);
}

/** Checks a response that came as a JSON reply. Its status is not judged. */
export function readResponse(reply: JsonObject, limits: Limits, onWarning?: WarningHandler): ModelResponse {
  if (!isResponse(reply)) throw notResponsesError(`{ ${Object.keys(reply).join(', ')} }`, reply);
  checkResponse(reply, onWarning);
  const output = outputOf(reply, limits);
  checkTexts(reply, output);
  // Mocks and gateways that copy an SDK's object may have the text in output_text alone.
  if (output.length === 0 && reply.output_text && typeof reply.output_text === 'string')
    output.push(withParts({ type: 'message', role: 'assistant', content: reply.output_text }));
  return modelResponse({ ...reply, status: statusOf(reply) }, output);
}

/** The status that a response claims, or else the one that its other fields imply. */
export function statusOf(response: JsonObject): unknown {
  if (response.status != null) return response.status;
  if (response.error) return 'failed';
  return response.incomplete_details ? 'incomplete' : 'completed';
}

export function outputOf({ output }: JsonObject, { maxItems }: Limits): JsonObject[] {
  if (!Array.isArray(output)) return [];
  if (output.length > maxItems) throw limitError('The number of output items', 'maxItems', maxItems);
  return output.map(withParts);
}

/**
 * A message with no `text` is how LiteLLM says that the model only called a tool. In a completed response whose
 * `output` has nothing else to show, it is a malformed answer, which must not pass for an empty one.
 */
export function checkTexts(response: JsonObject, output: JsonObject[]): void {
  if (statusOf(response) !== 'completed' || !asObjects(response.output).some(hasTextlessPart)) return;
  const isAnswer = (item: JsonObject): boolean =>
    item.type === 'message' ? writtenIn(item) !== '' : item.type !== 'reasoning';
  if (!output.some(isAnswer)) throw malformedError('a response', 'output[].content[].text', 'a string');
}

/** Hidden from loops and `JSON.stringify`, so that a stored or relayed response carries no headers. */
export function withHttp<T extends object>(value: T, http: HttpInfo | undefined): T {
  return http ? Object.defineProperty(value, 'http', { value: http, configurable: true }) : value;
}

/** Why a response is not an answer; `undefined` if it is one. */
export function faultOf(response: ModelResponse): ResponsesError | undefined {
  const { status } = response;
  const reported = response.error ? readFailure(response) : {};
  // Some servers send an error object with blank fields beside a healthy response.
  if (status === 'failed' || reported.message || reported.code)
    return amendError(failedError(reported), { partial: response });
  if (status === 'completed' || status === 'incomplete') return undefined;
  if (status === 'cancelled') {
    return new ResponsesError('The response was cancelled on the server.', {
      kind: 'failed',
      code: 'cancelled',
      partial: response,
    });
  }
  const running = status === 'queued' || status === 'in_progress';
  const shown = typeof status === 'string' ? excerpt(status) : 'unreadable';
  return new ResponsesError(`The server returned a response that has not finished: its status is ${shown}.`, {
    kind: running ? 'truncated' : 'protocol',
    partial: response,
  });
}
