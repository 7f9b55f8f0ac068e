import { asObject, asObjects, type JsonObject } from '../core/json.ts';
import { Rejection } from './rejection.ts';
import type { RecordedRequest } from './request.ts';

/** What reaches the model of a request. */
export interface Reading {
  history: JsonObject[];
  tokens: number;
  /** A part of the request that the server dropped without a word, so that the script cannot speak for the model. */
  missed?: string;
}

/** Not a tokeniser: only numbers that grow with the text, as real ones do. */
export function countTokens(items: readonly unknown[]): number {
  return items.reduce<number>((sum, item) => sum + Math.ceil(JSON.stringify(item).length / 4), 0);
}

function inputTokens(history: JsonObject[], { instructions }: JsonObject): number {
  return countTokens(history) + (instructions ? countTokens([instructions]) : 0);
}

export function readWhole({ history, body }: RecordedRequest, window = Number.POSITIVE_INFINITY): Reading {
  const tokens = inputTokens(history, body);
  if (tokens <= window) return { history, tokens };
  throw new Rejection('Your input exceeds the context window of this model.', {
    param: 'input',
    code: 'context_length_exceeded',
  });
}

export function readAsLlamaCpp({ history, body }: RecordedRequest, window = Number.POSITIVE_INFINITY): Reading {
  const tokens = inputTokens(history, body);
  if (tokens > window) {
    throw new Rejection(`request (${tokens} tokens) exceeds the available context size (${window} tokens)`, {
      type: 'exceed_context_size_error',
    });
  }
  const missesFormat = formatTypeOf(body) !== 'text' && asObject(body.response_format).type !== 'json_schema';
  return { history, tokens, missed: missesFormat ? 'text.format' : toolMissedIn(body) };
}

export const OLLAMA_WINDOW = 4096;

/** Ollama keeps system messages and the newest of the others that fit. A last item that is too long is cut to fit. */
export function readAsOllama({ history: sent, body }: RecordedRequest, window = OLLAMA_WINDOW): Reading {
  const known = sent.filter(({ role }) => role !== 'developer');
  let tokens = inputTokens(known, body);
  const history = known.filter((item, index) => {
    const stays = tokens <= window || item.role === 'system' || index === known.length - 1;
    if (!stays) tokens -= countTokens([item]);
    return stays;
  });
  let missed = toolMissedIn(body);
  if (formatTypeOf(body) === 'json_object') missed = 'text.format';
  if (known.length < sent.length) missed = 'a developer message';
  return { history, tokens: Math.min(tokens, window), missed };
}

function formatTypeOf({ text }: JsonObject): unknown {
  return asObject(asObject(text).format).type ?? 'text';
}

function toolMissedIn({ tools, tool_choice: choice }: JsonObject): string | undefined {
  const missed = choice === 'none' ? undefined : asObjects(tools).find(({ type }) => type !== 'function');
  return missed && `the ${missed.type} tool`;
}
