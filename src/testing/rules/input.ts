import { asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { ID_PREFIXES } from '../items.ts';
import type { Memory } from '../memory.ts';
import { invalidParameter, missingParameter, Rejection, unknownParameter } from '../rejection.ts';
import { type RecordedRequest, typeOf } from '../request.ts';
import { BUILT_IN_ITEMS, MAX_OUTPUT_LENGTH } from './built-in-items.ts';

/** The fields of the items that applications build or edit themselves, apart from those of built-in tools. */
const FIELDS: Record<string, { required: string[]; optional: string[] }> = {
  message: { required: ['role', 'content'], optional: ['status', 'phase'] },
  reasoning: { required: ['summary'], optional: ['content', 'encrypted_content'] },
  function_call: { required: ['call_id', 'name', 'arguments'], optional: ['status', 'namespace', 'caller', 'async'] },
  function_call_output: { required: ['call_id', 'output'], optional: ['status', 'caller', 'name', 'namespace'] },
  custom_tool_call: { required: ['call_id', 'name', 'input'], optional: ['status', 'namespace', 'caller', 'async'] },
  custom_tool_call_output: { required: ['call_id', 'output'], optional: ['status', 'caller', 'name'] },
};

/** OpenAI's rules for each input item by itself. */
export function checkInputItems({ body }: RecordedRequest, memory: Memory): void {
  const input: unknown = body.input;
  if (input == null || typeof input === 'string') return;
  if (!Array.isArray(input)) throw invalidParameter('input', 'invalid_type', 'a string or an array of items');
  input.forEach((item: unknown, index) => {
    const param = `input[${index}]`;
    if (!isObject(item)) throw invalidParameter(param, 'invalid_type', 'an input item');
    checkFields(item, param);
    checkIds(item, param);
    checkContent(item, param);
    // A server takes back what it sent, and a script may have left fields out.
    if (!memory.sentHandWritten(item)) BUILT_IN_ITEMS.get(item.type)?.(item, param);
  });
}

function checkFields(item: JsonObject, param: string): void {
  const { required = [], optional } = FIELDS[typeOf(item)] ?? {};
  const missing = required.find((field) => item[field] == null);
  if (missing) throw missingParameter(`${param}.${missing}`);
  const known = optional && ['type', 'id', ...required, ...optional];
  const unknown = Object.keys(item).find((field) => (known ? !known.includes(field) : field === 'created_by'));
  if (unknown !== undefined) throw unknownParameter(`${param}.${unknown}`);
  const stamped = asObjects(item.output).findIndex((result) => 'created_by' in result);
  if (stamped >= 0) throw unknownParameter(`${param}.output[${stamped}].created_by`);
}

function checkIds(item: JsonObject, param: string): void {
  const { id, call_id } = item;
  // Only for these types is OpenAI known to look at an id's prefix.
  const prefix = typeOf(item) in FIELDS && ID_PREFIXES[typeOf(item)];
  if (prefix && id != null && !String(id).startsWith(prefix)) {
    throw new Rejection(`Invalid '${param}.id': '${id}'. Expected an ID that begins with '${prefix}'.`, {
      param: `${param}.id`,
      code: 'invalid_value',
    });
  }
  if (call_id === '') throw invalidParameter(`${param}.call_id`, 'empty_string', 'at least 1 character');
  if (typeof call_id === 'string' && call_id.length > 64) {
    throw invalidParameter(`${param}.call_id`, 'string_above_max_length', 'at most 64 characters');
  }
}

function checkContent(item: JsonObject, param: string): void {
  const { role, content, output } = item;
  switch (typeOf(item)) {
    case 'message': {
      if (!['user', 'assistant', 'system', 'developer'].includes(String(role))) {
        throw invalidParameter(`${param}.role`, 'invalid_value', "'user', 'assistant', 'system' or 'developer'");
      }
      const allowed = role === 'assistant' ? /^(output_text|refusal)$/ : /^input_/;
      const wrong = asObjects(content).findIndex((part) => !allowed.test(String(part.type)));
      const expected = role === 'assistant' ? "'output_text' or 'refusal'" : "an input part, such as 'input_text'";
      if (wrong >= 0) throw invalidParameter(`${param}.content[${wrong}]`, 'invalid_value', expected);
      return;
    }
    case 'reasoning':
      if (asObjects(content).length === 0) return;
      throw invalidParameter(`${param}.content`, 'array_above_max_length', 'an array with maximum length 0');
    case 'function_call':
      if (typeof item.arguments === 'string') return;
      throw invalidParameter(`${param}.arguments`, 'invalid_type', 'a string');
    case 'function_call_output':
    case 'custom_tool_call_output':
      if (typeof output !== 'string' && !Array.isArray(output)) {
        throw invalidParameter(`${param}.output`, 'invalid_type', 'a string or an array of input parts');
      }
      if (output.length <= MAX_OUTPUT_LENGTH) return;
      throw invalidParameter(`${param}.output`, 'string_above_max_length', `at most ${MAX_OUTPUT_LENGTH} characters`);
  }
}
