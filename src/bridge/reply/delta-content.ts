import type { JsonObject } from '../../core/json.ts';
import { asObject, asObjects } from '../../core/json.ts';
import { invalidReply } from '../failures.ts';
import { convertAnnotations } from './citations.ts';
import type { Output } from './output.ts';
import { asString } from './values.ts';

/** Writes everything in a delta, or in a whole message, but its tool calls. */
export function writeContent(output: Output, delta: JsonObject, logprobs: unknown): void {
  writeReasoning(output, delta);
  const content = delta.content ?? '';
  if (Array.isArray(content)) for (const part of content) writePart(output, part);
  else if (typeof content !== 'string') throw invalidReply('The server sent content that is neither text nor a list.');
  else if (content) output.addText(content, asObjects(asObject(logprobs).content).map(convertLogprob));
  if (asString(delta.refusal)) output.addRefusal(asString(delta.refusal));
  for (const annotation of convertAnnotations(delta.annotations)) output.addAnnotation(annotation);
}

function writeReasoning(output: Output, delta: JsonObject): void {
  const details = asObjects(delta.reasoning_details);
  // Servers that send the text in several fields send the same text in each.
  const usual = asString(delta.reasoning_content);
  const other = asString(delta.reasoning) || details.map(({ text, summary }) => asString(text ?? summary)).join('');
  if (usual) output.addReasoning(usual);
  else if (other) output.addReasoning(other, 'reasoning');
  for (const detail of details) output.addReasoningDetail(detail);
}

function writePart(output: Output, part: unknown): void {
  const { type, text, thinking, refusal } = asObject(typeof part === 'string' ? { text: part } : part);
  if (type === 'thinking' || type === 'reasoning') {
    const pieces = asObjects(thinking).map((piece) => asString(piece.text));
    const thought = pieces.join('') || asString(thinking) || asString(text);
    if (thought) output.addReasoning(thought);
  } else if (asString(refusal)) {
    output.addRefusal(asString(refusal));
  } else if (asString(text)) {
    output.addText(asString(text), []);
  }
}

function convertLogprob(entry: JsonObject): JsonObject {
  return { ...convertToken(entry), top_logprobs: asObjects(entry.top_logprobs).map(convertToken) };
}

/** Chat servers send null where Responses allows none. JSON has no minus infinity, for which OpenAI writes -9999. */
function convertToken({ token, logprob, bytes }: JsonObject): JsonObject {
  return { token: asString(token), logprob: logprob ?? -9999, bytes: bytes ?? [] };
}
