import {
  type Attributes,
  type Context,
  context,
  type Histogram,
  type Span,
  type SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import { ResponsesError } from 'responses-client';
import { ERROR_TYPE, errorType, METRIC_ATTRIBUTES, type Opening } from './conventions.ts';

interface WorkSettings {
  tracer: Tracer;
  kind: SpanKind;
  duration: Histogram;
  signal: AbortSignal;
  captureContent: boolean;
}

/** One listener serves all the work that shares a signal, since Node warns of a leak from the eleventh. */
const openWork = new WeakMap<AbortSignal, Set<TracedWork>>();

/** A response, turn or tool call, with its span and its duration. */
export class TracedWork {
  readonly startedAt = performance.now();
  readonly #settings: WorkSettings;
  readonly #span: Span;
  readonly #attributes: Attributes;
  #hasEnded = false;

  constructor({ name, attributes }: Opening, settings: WorkSettings) {
    this.#settings = settings;
    this.#attributes = definedOf(attributes);
    this.#span = settings.tracer.startSpan(name, { kind: settings.kind, attributes: { ...this.#attributes } });
  }

  get metricAttributes(): Attributes {
    return definedOf(Object.fromEntries(METRIC_ATTRIBUTES.map((name) => [name, this.#attributes[name]])));
  }

  /** Runs `work` as the active span, and ends the span however that goes. */
  async run<T>(work: () => Promise<T>, parent: Context = context.active()): Promise<T> {
    const peers = TracedWork.#watch(this.#settings.signal).add(this);
    try {
      return await context.with(trace.setSpan(parent, this.#span), work);
    } catch (error) {
      this.fail(error);
      throw error;
    } finally {
      peers.delete(this);
      this.#end();
    }
  }

  set(attributes: Attributes): void {
    if (this.#hasEnded) return;
    const defined = definedOf(attributes);
    Object.assign(this.#attributes, defined);
    this.#span.setAttributes(defined);
  }

  /** `describe` is called only if its content will be kept. */
  setContent(describe: () => Attributes): void {
    if (!this.#settings.captureContent || !this.#span.isRecording()) return;
    try {
      this.#span.setAttributes(definedOf(describe()));
    } catch {
      // Parameters that cannot be written as JSON get a proper error from the client, and that is the one to report.
    }
  }

  fail(error: unknown): void {
    if (this.#hasEnded) return;
    this.set({ [ERROR_TYPE]: errorType(error) });
    // A message can quote the prompt, so it is content. Only the client's own have had keys masked.
    const isSafe = this.#settings.captureContent && error instanceof ResponsesError && error.kind !== 'callback';
    this.#span.setStatus({ code: SpanStatusCode.ERROR, message: isSafe ? error.message : undefined });
  }

  #end(): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#settings.duration.record((performance.now() - this.startedAt) / 1000, this.metricAttributes);
    this.#span.end();
  }

  /** A tool or a middleware may ignore its signal and never settle. Its span ends when its caller stops waiting. */
  static #watch(signal: AbortSignal): Set<TracedWork> {
    const known = openWork.get(signal);
    if (known) return known;
    const open = new Set<TracedWork>();
    openWork.set(signal, open);
    const endAll = (): void => {
      for (const work of open) {
        work.fail(new ResponsesError('The call was aborted.', { kind: 'aborted' }));
        work.#end();
      }
    };
    // Work that does heed the signal gets a moment to report what it had done.
    signal.addEventListener('abort', () => open.size > 0 && setTimeout(endAll), { once: true });
    return open;
  }
}

function definedOf(attributes: Attributes): Attributes {
  return Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));
}
