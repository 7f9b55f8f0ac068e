import { asObject, isObject, type JsonObject } from '../../../core/json.ts';
import type { InputItem } from '../../../protocol/items.ts';
import type { JsonSchemaFormat, ResponseParams } from '../../../protocol/request.ts';
import type { Traits } from '../server-traits.ts';
import { withOnlyFunctions } from './only-functions.ts';

/** A request in a form that reaches the model whole. */
export interface Mended {
  params: ResponseParams;
  /** The traits that made a difference. Two mends of one request are the same if these are. */
  changes: string;
  /** Set where the model may call tools and must otherwise answer in this format, which the server cannot combine. */
  formatBesideTools?: JsonSchemaFormat;
}

const ANY_OBJECT: JsonSchemaFormat = { type: 'json_schema', name: 'answer', schema: { type: 'object' } };

/**
 * The one step that changes a request to suit a server. With no traits, it gives `params` itself. Only a thread's
 * tools are changed, since only a thread can answer them when they are called as functions.
 */
export function mendRequest(given: ResponseParams, traits: Traits, { fromThread }: { fromThread: boolean }): Mended {
  let params = given;
  let changes = '';
  const apply = (trait: keyof Traits, mend: (params: ResponseParams) => ResponseParams | undefined): void => {
    const mended = traits[trait] && mend(params);
    if (!mended) return;
    params = mended;
    changes += ` ${trait}`;
  };
  apply('dropsDeveloperMessages', withSystemMessages);
  if (fromThread) apply('onlyFunctions', withOnlyFunctions);
  apply('needsSchemaForJson', withSchemaForJson);
  apply('readsChatFormat', withChatFormat);
  const mayCall = Boolean(params.tools?.length) && params.tool_choice !== 'none';
  return { params, changes, formatBesideTools: traits.readsChatFormat && mayCall ? schemaFormatOf(params) : undefined };
}

function itemsOf({ input }: ResponseParams): readonly InputItem[] {
  return Array.isArray(input) ? input : [];
}

function withSystemMessages(params: ResponseParams): ResponseParams | undefined {
  const isDeveloperMessage = (item: unknown): boolean =>
    isObject(item) && item.role === 'developer' && (item.type ?? 'message') === 'message';
  const items = itemsOf(params);
  if (!items.some(isDeveloperMessage)) return undefined;
  // Only a message passes the test, and every message can have this role.
  return {
    ...params,
    input: items.map((item) => (isDeveloperMessage(item) ? ({ ...item, role: 'system' } as InputItem) : item)),
  };
}

function withSchemaForJson(params: ResponseParams): ResponseParams | undefined {
  if (params.text?.format?.type !== 'json_object') return undefined;
  return { ...params, text: { ...params.text, format: ANY_OBJECT } };
}

function withChatFormat(params: ResponseParams): (ResponseParams & JsonObject) | undefined {
  const format = schemaFormatOf(params);
  if (!format || asObject(params).response_format != null) return undefined;
  const { type, ...json_schema } = format;
  return { ...params, response_format: { type, json_schema } };
}

function schemaFormatOf({ text }: ResponseParams): JsonSchemaFormat | undefined {
  return text?.format?.type === 'json_schema' ? text.format : undefined;
}
