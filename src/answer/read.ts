import { tryParseJson } from '../core/json.ts';
import { amendError, type ErrorDetails, excerpt, ResponsesError } from '../errors.ts';
import type { OutputMessage } from '../protocol/items.ts';
import { answerMessages, functionCalls, outputText } from '../protocol/output.ts';
import type { ModelResponse } from '../protocol/response.ts';
import { depthError, formatIssues, MAX_JSON_DEPTH, markLongNumbers, nestsDeeperThan } from '../schema/json-value.ts';
import { JsonParser } from '../schema/partial/json-parser.ts';
import type { PreparedSchema } from '../schema/prepare.ts';
import { withoutFence } from './fence.ts';

const RAISE_THE_LIMIT = 'Raise max_output_tokens, which also counts reasoning, or ask for less.';

/** An error that says why `response` gives no value, and holds it. */
export function answerError(response: ModelResponse, message: string, details: ErrorDetails): ResponsesError {
  return new ResponsesError(message, { ...details, partial: response, http: response.http });
}

/** The model's explanation, if it declined to answer. */
export function refusalOf({ output }: ModelResponse): string | undefined {
  const parts = output.flatMap((item) => (item.type === 'message' ? (item.content ?? []) : []));
  return parts.find((part) => part.type === 'refusal')?.refusal;
}

/** Throws `refused` or `incomplete` if the response itself says that it holds no answer. */
export function assertAnswered(response: ModelResponse): void {
  const refusal = refusalOf(response);
  if (refusal !== undefined) {
    const message = `The model refused: "${excerpt(refusal)}" Change the request; the response is in error.partial.`;
    throw answerError(response, message, { kind: 'refused' });
  }
  if (response.status === 'completed') return;
  const reason = response.incomplete_details?.reason;
  const remedy = reason === 'max_output_tokens' ? RAISE_THE_LIMIT : 'What it wrote is in error.partial.';
  const message = `The response stopped before its answer was whole (${excerpt(String(reason ?? response.status))}). ${remedy}`;
  throw answerError(response, message, { kind: 'incomplete', code: reason });
}

/**
 * The value of an answer's JSON, or `undefined` if it is not JSON. Throws `incomplete` for JSON that stops midway and
 * `limit` for JSON that nests too deeply.
 */
export function parseAnswerJson(response: ModelResponse, text: string): unknown {
  const value = tryParseJson(markLongNumbers(text));
  if (nestsDeeperThan(MAX_JSON_DEPTH, value)) throw tooDeepError(response);
  if (value !== undefined) return value;
  const parser = new JsonParser();
  try {
    parser.write(text);
  } catch {
    throw tooDeepError(response);
  }
  if (parser.unfinished) throw cutShortError(response, 'The answer stops in the middle of its JSON');
  return undefined;
}

function tooDeepError(response: ModelResponse): ResponsesError {
  return amendError(depthError(), { partial: response, http: response.http });
}

/** The error for a response that says `completed`, but looks as if it ran out of tokens. */
export function cutShortError(response: ModelResponse, fact: string): ResponsesError {
  const message = `${fact}. The response says "completed", but some servers say that at the token limit too. ${RAISE_THE_LIMIT}`;
  return answerError(response, message, { kind: 'incomplete' });
}

/** The text to parse: the last message that is not commentary. Models that mark no phases put their remarks first. */
export function finalText(response: ModelResponse): string {
  const messages = response.output.filter(
    (item): item is OutputMessage =>
      item.type === 'message' && item.phase !== 'commentary' && outputText([item]).trim() !== '',
  );
  const last = messages.findLast(({ phase }) => phase === 'final_answer') ?? messages.at(-1);
  const text = last ? outputText([last]) : '';
  if (messages.length < 2 || tryParseJson(withoutFence(text)) !== undefined) return text;
  // One answer can also be spread over several messages, and be cut inside a string, so nothing goes between them.
  const joined = outputText(answerMessages(response));
  return tryParseJson(withoutFence(joined)) === undefined ? text : joined;
}

/** The value of a response to a `text.format` request. Throws `incomplete`, `invalid_output` or `limit`. */
export async function readTextAnswer<T>(response: ModelResponse, schema: PreparedSchema<T>): Promise<T> {
  const text = finalText(response);
  if (text === '') throw noAnswerError(response);

  const wireValue = parseAnswerJson(response, withoutFence(text));
  if (wireValue === undefined) {
    const message = `The answer is not JSON: "${excerpt(text, 80)}". The server probably ignores text.format. Pass mode: 'tool' to get the answer through a function call.`;
    throw answerError(response, message, { kind: 'invalid_output', issues: [{ path: [], message: 'Not JSON' }] });
  }
  const decoded = await schema.decode(wireValue);
  if (!decoded.issues) return decoded.value;
  const message = `The answer does not match the schema. ${formatIssues(decoded.issues, 5)}. Explain the rule in the prompt, or pass mode: 'tool', which lets the model correct itself and works on servers that ignore text.format.`;
  throw answerError(response, message, { kind: 'invalid_output', ...decoded });
}

/** The error for a response with no text: it either asks for a tool or never got as far as answering. */
export function noAnswerError(response: ModelResponse): ResponsesError {
  const [call] = functionCalls(response);
  if (!call) return cutShortError(response, 'The response holds no answer');
  const message = `The model called "${excerpt(String(call.name))}" instead of answering. Use a Thread, which runs tools, or send the call's result yourself; it is in error.partial.`;
  return answerError(response, message, { kind: 'invalid_output', issues: [{ path: [], message: 'No answer' }] });
}
