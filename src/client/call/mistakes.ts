import { isObject, type JsonObject } from '../../core/json.ts';
import { respelt } from '../../core/option-checks.ts';
import { excerpt, usageError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import { CALL_OPTIONS, CLIENT_ONLY_REMEDIES } from '../settings/option-names.ts';

/** Fields of Chat Completions, and what stands for each here. Servers that do not refuse them ignore them. */
const CHAT_FIELDS = new Map([
  ['messages', 'Pass the same list as `input`.'],
  ['max_tokens', 'Use `max_output_tokens`.'],
  ['max_completion_tokens', 'Use `max_output_tokens`.'],
  ['response_format', 'Use `text.format`, or parse() with a schema.'],
  ['reasoning_effort', 'Use `reasoning.effort`.'],
  ['functions', 'Use `tools`.'],
  ['function_call', 'Use `tool_choice`.'],
  ['web_search_options', "Use tools: [{ type: 'web_search' }]."],
]);

const RESUME = 'To pick a background response up, call resume(id, { startingAfter }).';

const MISPLACED = new Map([
  ...CLIENT_ONLY_REMEDIES,
  // The `openai` package takes these three out of the parameters before it sends them.
  ['response_id', RESUME],
  ['starting_after', RESUME],
  ['betas', "Send it as a header: pass { headers: { 'openai-beta': 'name=v1' } } as the last argument."],
  // Other SDKs have this name for it, and a server that ignores it would answer without the prompt.
  ['system', 'Use `instructions`.'],
  ...CALL_OPTIONS.map((name): [string, string] => [name, `Pass { ${name} } as the last argument.`]),
]);

const LONG_FIELD_NAMES: (keyof ResponseParams)[] = [
  'max_output_tokens',
  'max_tool_calls',
  'parallel_tool_calls',
  'previous_response_id',
  'tool_choice',
  'top_p',
  'top_logprobs',
  'service_tier',
  'prompt_cache_key',
  'safety_identifier',
  'context_management',
];

const A_FUNCTION = 'A function cannot be sent. Loop over the events, await final(), or use middleware.';

const CHAT_PARTS = new Map<unknown, string>([
  ['text', "{ type: 'input_text', text }, or 'output_text' in an assistant message"],
  ['image_url', "{ type: 'input_image', image_url }, with the URL as a string"],
  ['file', "{ type: 'input_file', filename, file_data }"],
]);

/** Refuses what can work on no server, and what some would ignore without a word. Other unknown fields are sent. */
export function checkParams(params: unknown): void {
  if (!isObject(params)) throw usageError("The parameters must be an object, such as { model, input: 'Hello' }.");
  const { schema, text, tools } = params;
  for (const [name, remedy] of CHAT_FIELDS) {
    // Beside `text.format` nothing is lost, and there are servers that read only this one.
    const isRepeat = name === 'response_format' && isObject(text) && text.format != null;
    if (params[name] != null && !isRepeat) throw usageError(`\`${name}\` belongs to Chat Completions. ${remedy}`);
  }
  if (isValidator(schema) || (isObject(text) && isObject(text.format) && isValidator(text.format.schema))) {
    throw usageError(
      "A validator cannot be sent as JSON. Pass it as `schema` to parse(), parseStream() or a thread's send().",
    );
  }
  if (Array.isArray(tools)) tools.forEach(checkTool);
  for (const name in params) checkField(name, params[name]);
}

/** An option of ours would be sent to the server, a key included, and JSON drops a function without a word. */
function checkField(name: string, value: unknown): void {
  const remedy = MISPLACED.get(name) ?? (typeof value === 'function' ? A_FUNCTION : wireSpelling(name));
  const isServersOwn = name === 'signal' && !(value instanceof AbortSignal);
  if (remedy && value !== undefined && !isServersOwn) {
    throw usageError(`\`${excerpt(name, 40)}\` is among the request's fields, where it has no effect. ${remedy}`);
  }
}

/** Our options are in camel case and the wire's fields are not, which makes `maxOutputTokens` an easy slip. */
function wireSpelling(name: string): string | undefined {
  const meant = /[A-Z]/.test(name) ? respelt(name, LONG_FIELD_NAMES) : undefined;
  return meant && `Write it as ${meant}.`;
}

function checkTool(tool: unknown, index: number): void {
  if (!isObject(tool)) return;
  if (isObject(tool.function) && tool.name === undefined) {
    throw usageError(
      `tools[${index}] has the Chat Completions shape. Drop the \`function\` wrapper: { type: 'function', name, description, parameters }.`,
    );
  }
  if (isObject(tool.definition) && tool.type === undefined) {
    throw usageError(
      `tools[${index}] comes from defineTool(), and only a Thread runs those. To answer its calls yourself, pass its \`definition\`.`,
    );
  }
  if (isValidator(tool.parameters)) {
    throw usageError(
      `tools[${index}].parameters is a validator, which cannot be sent as JSON. Pass JSON Schema, or use functionTool() or defineTool().`,
    );
  }
}

/** The output of `z.toJSONSchema` can validate too, but is a plain object that hides that from JSON. */
function isValidator(value: unknown): boolean {
  if (typeof value === 'function') return '~standard' in value;
  if (!isObject(value) || !('~standard' in value)) return false;
  return Object.getPrototypeOf(value) !== Object.prototype || Object.keys(value).includes('~standard');
}

/** Advice on a Chat Completions message in `input`, which servers refuse in words that do not say so. */
export function adviceOnInput(input: unknown): string | undefined {
  if (!Array.isArray(input)) return undefined;
  for (const [index, item] of input.entries()) {
    const remedy = isObject(item) ? remedyForMessage(item) : undefined;
    if (remedy) return `input[${index}] has the Chat Completions shape. ${remedy}.`;
  }
  return undefined;
}

function remedyForMessage({ role, tool_calls: calls, content }: JsonObject): string | undefined {
  if (role === 'tool') return "Send a result as { type: 'function_call_output', call_id, output }";
  if (calls) return "Send each call as an item: { type: 'function_call', call_id, name, arguments }";
  const part = Array.isArray(content) ? content.find((each) => CHAT_PARTS.has(each?.type)) : undefined;
  return part && `Write its '${part.type}' part as ${CHAT_PARTS.get(part.type)}`;
}
