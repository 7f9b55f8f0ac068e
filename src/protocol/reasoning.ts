import { asObject } from '../core/json.ts';

/** Whether a request, or a response's echo of one, asks for a summary of the model's reasoning. */
export function asksForSummary({ reasoning }: { reasoning?: unknown }): boolean {
  const { summary, generate_summary: olderName } = asObject(reasoning);
  const level = summary ?? olderName;
  return Boolean(level) && level !== 'none';
}

/** Whether an event shows that the item at its `output_index` is reasoning. */
export function tellsOfReasoning({ type, item, part }: { type: string; item?: unknown; part?: unknown }): boolean {
  if (type.startsWith('response.reasoning')) return true;
  return (
    (item !== undefined && asObject(item).type === 'reasoning') ||
    (part !== undefined && asObject(part).type === 'reasoning_text')
  );
}
