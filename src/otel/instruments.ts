import type { Attributes, Histogram, Meter } from '@opentelemetry/api';
import type { Usage } from 'responses-client';
import { ANY_MODALITY, METRICS, tokenCounts } from './conventions.ts';

const SECONDS = Array.from({ length: 14 }, (_, power) => 0.01 * 2 ** power);
const TOKENS = Array.from({ length: 14 }, (_, power) => 4 ** power);

/** The metrics of one meter. */
export interface Instruments {
  responseDuration: Histogram;
  firstChunk: Histogram;
  turnDuration: Histogram;
  toolDuration: Histogram;
  countTokens(usage: Usage | null | undefined, attributes: Attributes): void;
}

export function createInstruments(meter: Meter): Instruments {
  const histogram = (name: string, unit: string, explicitBucketBoundaries: number[]): Histogram =>
    meter.createHistogram(name, { unit, advice: { explicitBucketBoundaries } });
  const sizes: Record<string, Histogram> = {
    input_tokens: histogram(METRICS.inputTokens, '{token}', TOKENS),
    output_tokens: histogram(METRICS.outputTokens, '{token}', TOKENS),
  };
  const totals: Record<string, ReturnType<Meter['createCounter']>> = {};
  return {
    responseDuration: histogram(METRICS.responseDuration, 's', SECONDS),
    firstChunk: histogram(METRICS.firstChunk, 's', SECONDS),
    turnDuration: histogram(METRICS.turnDuration, 's', SECONDS),
    toolDuration: histogram(METRICS.toolDuration, 's', SECONDS),
    countTokens(usage, attributes) {
      for (const [name, count] of tokenCounts(usage)) {
        totals[name] ??= meter.createCounter(METRICS.usagePrefix + name, { unit: '{token}' });
        totals[name].add(count, { ...attributes, ...ANY_MODALITY });
        sizes[name]?.record(count, attributes);
      }
    },
  };
}
