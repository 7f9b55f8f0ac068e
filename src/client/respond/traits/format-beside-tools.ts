import { type JsonObject, tryParseJson } from '../../../core/json.ts';
import { answerMessages, functionCalls, outputText } from '../../../protocol/output.ts';
import type { JsonSchemaFormat, ResponseParams } from '../../../protocol/request.ts';
import type { ModelResponse } from '../../../protocol/response.ts';
import { lazyModule } from '../../../transport/lazy-module.ts';
import type { Check, Delivery } from '../delivery.ts';
import { withTrueStatus } from '../token-limit.ts';

const loadSchemas = /* @__PURE__ */ lazyModule(() => import('../../../schema/prepare.ts'));

/**
 * Asks for tool calls or else an answer in `format`, where a format that is enforced rules calls out. The model is first
 * told the schema and left free. If it neither calls a tool nor fits the schema, it is asked again and held to it. The
 * caller sees only the response that stands.
 */
export async function sendFormatBesideTools(
  params: ResponseParams,
  format: JsonSchemaFormat,
  delivery: Delivery,
  check: Check,
): Promise<ModelResponse> {
  const free = await delivery.sendUnseen(withFormatInWords(params, format), check);
  if (!(await canStand(withTrueStatus(params, free), format))) return delivery.send(params, check);
  return delivery.show?.(free) ?? free;
}

function withFormatInWords(params: ResponseParams, { schema }: JsonSchemaFormat): ResponseParams & JsonObject {
  const rule = `When you answer and call no tool, write only JSON that fits this schema: ${JSON.stringify(schema)}`;
  return {
    ...params,
    instructions: params.instructions ? `${params.instructions}\n\n${rule}` : rule,
    text: { ...params.text, format: undefined },
    response_format: undefined,
  };
}

async function canStand(response: ModelResponse, { schema }: JsonSchemaFormat): Promise<boolean> {
  if (functionCalls(response).length > 0 || response.status !== 'completed') return true;
  const value = tryParseJson(outputText(answerMessages(response)));
  if (value === undefined) return false;
  const { prepareSchema } = await loadSchemas();
  try {
    return !(await prepareSchema(schema, { strict: false }).decode(value)).issues;
  } catch {
    // The server may well compile a schema that we cannot check.
    return false;
  }
}
