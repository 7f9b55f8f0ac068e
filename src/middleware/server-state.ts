import type { ResponseParams } from 'responses-client';

/** Fields of an item or a hosted tool whose value is the id of something that one server keeps. */
const ID_FIELDS = new Set(['file_id', 'file_ids', 'vector_store_ids', 'container', 'container_id', 'skill_id']);
/** These hold schemas, credentials or what a tool once found. A server looks up no id in them. */
const OPAQUE_FIELDS = new Set(['parameters', 'input_schema', 'output_schema', 'headers', 'annotations', 'results']);

/** Whether the request refers to something that only its own server has. */
export function namesServerState(params: Readonly<ResponseParams>): boolean {
  const { previous_response_id, conversation, background, prompt, input, tools } = params;
  if (previous_response_id || conversation || background || prompt) return true;
  const items: readonly unknown[] = Array.isArray(input) ? input : [];
  return items.some(itemNamesState) || holdsId(tools);
}

function itemNamesState(item: unknown): boolean {
  if (typeof item !== 'object' || item === null) return false;
  const { type, role, content, output, tools }: Record<string, unknown> = { ...item };
  // A reference may leave out its type.
  return type === 'item_reference' || (type == null && role == null) || holdsId([content, output, tools]);
}

function holdsId(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([name, field]) => {
    if (OPAQUE_FIELDS.has(name)) return false;
    return (ID_FIELDS.has(name) && [field].flat().some((id) => typeof id === 'string')) || holdsId(field);
  });
}
