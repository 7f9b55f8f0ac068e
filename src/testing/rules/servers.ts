import { joinedText } from '../items.ts';
import type { Memory } from '../memory.ts';
import { Rejection } from '../rejection.ts';
import { inputOf, type RecordedRequest, typeOf } from '../request.ts';

/** OpenRouter stores nothing, and says so. */
export function checkStateless({ body }: RecordedRequest): void {
  const field = ['store', 'previous_response_id'].find((name) => body[name]);
  if (field) throw new Rejection(`'${field}' is not supported: this API is stateless.`, { param: field });
}

/** No recording shows these rejections; their words are as the backend's users report them. */
export function checkCodex({ body }: RecordedRequest): void {
  if (body.store !== false) throw new Rejection('Store must be set to false');
  if (body.stream !== true) throw new Rejection('Stream must be set to true');
  if (body.previous_response_id != null) throw new Rejection('Unsupported parameter: previous_response_id');
}

/** Input items that neither llama.cpp nor Ollama knows. */
const UNKNOWN_LOCALLY =
  /^(item_reference|compaction|tool_search_(call|output)|(custom_tool|(local_)?shell|apply_patch)_call(_output)?)$/;

export function checkLlamaCpp({ body }: RecordedRequest): void {
  if (body.previous_response_id) throw new Rejection("llama.cpp does not support 'previous_response_id'.");
  for (const item of inputOf(body)) {
    if (UNKNOWN_LOCALLY.test(typeOf(item)) || (item.role === 'assistant' && item.type !== 'message')) {
      throw new Rejection("Cannot determine type of 'item'");
    }
    if (item.type === 'reasoning' && !Array.isArray(item.content)) {
      throw new Rejection("item['content'] is not an array");
    }
  }
}

export function checkOllama({ body }: RecordedRequest): void {
  const types = inputOf(body).map(typeOf);
  const index = types.findIndex((type) => UNKNOWN_LOCALLY.test(type));
  if (index >= 0) throw new Rejection(`input[${index}]: unknown input item type: "${types[index]}"`);
}

/** DeepSeek wants the reasoning of a tool turn back as text, and nothing said between a call and its result. */
export function checkDeepSeek({ history }: RecordedRequest, memory: Memory): void {
  const waiting = new Set<unknown>();
  const turnStart = history.findLastIndex((item) => item.role === 'user');
  let hasReasoning = false;
  for (const [index, item] of history.entries()) {
    if (item.type === 'reasoning') hasReasoning = joinedText(item.content) !== '';
    if (item.type === 'function_call') {
      waiting.add(item.call_id);
      if (index > turnStart && memory.reasonedCalls.has(item.call_id) && !hasReasoning) {
        throw new Rejection('The `reasoning_text` in the thinking mode must be passed back to the API.');
      }
    }
    if (item.type === 'function_call_output') {
      waiting.delete(item.call_id);
      hasReasoning = false;
    }
    if (typeOf(item) === 'message' && waiting.size > 0) {
      throw new Rejection(`No tool output found for tool call ${[...waiting][0]}.`);
    }
  }
}
