import { asObject } from '../core/json.ts';

/** Whether a request, or a response's echo of one, asks for a summary of the model's reasoning. */
export function asksForSummary({ reasoning }: { reasoning?: unknown }): boolean {
  const { summary, generate_summary: olderName } = asObject(reasoning);
  const level = summary ?? olderName;
  return Boolean(level) && level !== 'none';
}
