// Fields are picked one by one and never copied whole, since tools and items can hold credentials.
import type { Attributes } from '@opentelemetry/api';
import type { ModelResponse, ResponseParams, ToolOutcome } from 'responses-client';
import { CONTENT } from './conventions.ts';

type Fields = Record<string, unknown>;

export function requestContent({ input, instructions, tools }: Readonly<ResponseParams>): Attributes {
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : listOf(input);
  const definitions = listOf(tools).map(({ type, name, server_label, description, parameters }) => ({
    type,
    name: name ?? server_label ?? type,
    description,
    parameters,
  }));
  return {
    [CONTENT.input]: JSON.stringify(items.map((item) => ({ role: roleOf(item), parts: partsOfItem(item) }))),
    [CONTENT.instructions]: instructions ? JSON.stringify(partsOf(instructions)) : undefined,
    [CONTENT.tools]: definitions.length > 0 ? JSON.stringify(definitions) : undefined,
  };
}

export function responseContent({ output }: ModelResponse, finishReason: string | undefined): Attributes {
  const message = { role: 'assistant', parts: listOf(output).flatMap(partsOfItem), finish_reason: finishReason };
  return { [CONTENT.output]: JSON.stringify([message]) };
}

export function resultContent({ output }: ToolOutcome): Attributes {
  return { [CONTENT.result]: typeof output === 'string' ? output : JSON.stringify(partsOf(output)) };
}

function roleOf({ role, type }: Fields): unknown {
  return role ?? (String(type).endsWith('_output') ? 'tool' : 'assistant');
}

function partsOfItem(item: Fields): Fields[] {
  const { type, role, content, call_id, output } = item;
  if (role) return partsOf(content);
  if (type === 'reasoning') {
    return [...listOf(item.summary), ...listOf(content)].map(({ text }) => ({ type: 'reasoning', content: text }));
  }
  const id = call_id ?? item.id;
  if (String(type).endsWith('_output')) {
    return [{ type: 'tool_call_response', id, response: typeof output === 'string' ? output : partsOf(output) }];
  }
  if (!String(type).endsWith('_call')) return [{ type }];
  return [{ type: 'tool_call', id, name: item.name ?? type, arguments: parsed(item.arguments) ?? item.input }];
}

function partsOf(content: unknown): Fields[] {
  if (typeof content === 'string') return [{ type: 'text', content }];
  return listOf(content).map(({ type, text, refusal, file_id, image_url, file_url, file_data }) => {
    if (typeof (text ?? refusal) === 'string') return { type: 'text', content: text ?? refusal };
    const modality = type === 'input_image' ? 'image' : 'document';
    if (file_id) return { type: 'file', modality, file_id };
    const source = image_url ?? file_url ?? file_data;
    if (typeof source !== 'string') return { type };
    // The bytes would swamp a trace, and the query of a link is often its signature.
    if (!/^https?:/i.test(source) || !URL.canParse(source)) {
      return { type: 'blob', modality, mime_type: /^data:([^;,]{1,100})/.exec(source)?.[1], content: '' };
    }
    const { origin, pathname } = new URL(source);
    return { type: 'uri', modality, uri: origin + pathname };
  });
}

function parsed(json: unknown): unknown {
  try {
    return typeof json === 'string' ? JSON.parse(json) : json;
  } catch {
    return json;
  }
}

function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter((each) => typeof each === 'object' && each !== null) : [];
}
