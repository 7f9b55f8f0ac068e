import type { ModelResponse } from 'responses-client';

/** What one response cost in US dollars, or nothing if that is not known. */
export type Price = (response: ModelResponse) => number | null | undefined;

/** What OpenRouter and xAI add to `usage`. */
interface ReportedCost {
  cost?: unknown;
  is_byok?: unknown;
  cost_details?: { upstream_inference_cost?: unknown } | null;
  cost_in_usd_ticks?: unknown;
}

const TICKS_PER_USD = 1e10;

/**
 * What a response cost in US dollars: the server's own figure, else that of `price`, else `undefined`. Price each
 * response and add up the results, since a long input can move a whole request to a dearer tier.
 */
export function costOf(response: ModelResponse, price?: Price): number | undefined {
  // Each field is checked before it is used.
  return reportedCost((response.usage ?? {}) as ReportedCost) ?? amount(price?.(response));
}

function reportedCost({ cost, is_byok, cost_details, cost_in_usd_ticks }: ReportedCost): number | undefined {
  const ticks = amount(cost_in_usd_ticks);
  if (ticks !== undefined) return ticks / TICKS_PER_USD;
  const charged = amount(cost);
  if (charged === undefined || is_byok !== true) return charged;
  // With your own provider key, OpenRouter's figure is only its fee, and the provider bills the rest.
  const upstream = amount(cost_details?.upstream_inference_cost);
  return upstream === undefined ? undefined : charged + upstream;
}

function amount(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) && value >= 0 ? value : undefined;
}
