import { asObject, isObject, type JsonObject } from '../../core/json.ts';
import { echoedSettings } from '../../emit/echo.ts';
import { excerpt } from '../../errors.ts';
import { MAX_JSON_DEPTH, nestsDeeperThan } from '../../schema/json-value.ts';
import type { ToolNames } from '../tool-names.ts';
import type { ChatPart, ChatRequest } from './chat-request.ts';
import { invalid, type LeaveOut, objectsIn, optional } from './fields.ts';
import { MessageList } from './messages.ts';
import { convertSettings, extraFields, refuseWhatChatLacks, withUpdates } from './settings.ts';
import { convertTools, isBridged } from './tools.ts';

const MAX_WARNINGS = 20;

/** A request in Chat's terms, with what is needed to turn its reply back. */
export interface Conversion {
  chat: ChatRequest;
  names: ToolNames;
  /** The Chat names of the tools that `allowed_tools` leaves out. */
  ruledOut: ReadonlySet<string>;
  /** The parts of the user's message that awaits its answer. Without them the answer would be to another question. */
  question: readonly ChatPart[];
  /** The kind of text in which the caller wants the model's reasoning. */
  reasoningAs: 'reasoning_text' | 'reasoning_summary_text';
  /** The settings that a response repeats. */
  echo: JsonObject;
  /** What was left out, and why. */
  warnings: string[];
}

/** Converts the body of `POST /responses`, or throws a `usage` error whose `param` is the field at fault. */
export function convertRequest(request: JsonObject): Conversion {
  for (const [field, value] of Object.entries(request)) {
    if (nestsDeeperThan(MAX_JSON_DEPTH, value)) throw invalid(excerpt(field), `nests over ${MAX_JSON_DEPTH} levels.`);
  }
  refuseWhatChatLacks(request);
  const warnings = new Set<string>();
  const leaveOut: LeaveOut = (subject, reason) => {
    if (warnings.size < MAX_WARNINGS) warnings.add(`${excerpt(subject)} was left out: ${reason}`);
  };

  const items = inputItems(request.input);
  const { fields, names, ruledOut } = convertTools(request, items, leaveOut);
  const list = new MessageList(optional('string', request.instructions, 'instructions'), names, leaveOut);
  for (const [item, path] of items) list.add(item, path);
  const messages = list.messages();
  if (messages.length === 0) throw invalid('input', 'holds no message. Send at least one.');

  const updated = withUpdates(request, items);
  const converted = Object.entries({ ...convertSettings(updated, leaveOut), ...fields });
  const chat = {
    ...extraFields(request),
    ...Object.fromEntries(converted.filter(([, value]) => value !== undefined)),
    messages,
  };
  const reasoningAs = asksForSummary(updated) ? 'reasoning_summary_text' : 'reasoning_text';
  return {
    chat,
    names,
    ruledOut,
    question: list.question,
    reasoningAs,
    echo: echoOf(request),
    warnings: [...warnings],
  };
}

function asksForSummary({ reasoning }: JsonObject): boolean {
  const { summary, generate_summary } = asObject(reasoning);
  return (summary ?? generate_summary ?? 'none') !== 'none';
}

function inputItems(input: unknown): [JsonObject, string][] {
  if (typeof input === 'string') return [[{ role: 'user', content: input }, 'input']];
  if (input != null && !Array.isArray(input)) throw invalid('input', 'must be a string or an array of items.');
  return objectsIn(input, 'input');
}

function echoOf(request: JsonObject): JsonObject {
  // Only what the model was offered, and the bridge itself shortens no input.
  const tools = Array.isArray(request.tools) ? request.tools.filter(isObject).filter(isBridged) : [];
  return {
    ...echoedSettings({ ...request, tools, truncation: 'disabled' }),
    previous_response_id: null,
    background: false,
    store: false,
  };
}
