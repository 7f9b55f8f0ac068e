import { asIndex, asObject, isObject, type JsonObject } from '../../core/json.ts';
import { type Limits, resolveLimits } from '../../core/limits.ts';
import type { Optional } from '../../core/optional.ts';
import type { WarningHandler } from '../../core/warning.ts';
import { guardWarnings, withoutRepeats } from '../../core/warning.ts';
import { amendError, ResponsesError, usageError } from '../../errors.ts';
import { checkEvent } from '../../protocol/check.ts';
import { ERROR_EVENTS, TERMINAL, wasFiltered } from '../../protocol/endings.ts';
import type { StreamEvent } from '../../protocol/events.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { failedError, readFailure } from '../../protocol/server-error.ts';
import type { RawEvent } from '../decode/decoder.ts';
import { continuesRun } from './delta-run.ts';
import { DraftOutput } from './draft-output.ts';
import type { Fold } from './fold.ts';
import { ITEM_FOLDS } from './item-folds.ts';
import { checkTexts, faultOf, modelResponse, outputOf, runningResponse, statusOf } from './model-response.ts';
import { OutputMeter } from './output-meter.ts';
import { PART_FOLDS } from './part-folds.ts';
import { readRelayedFailure } from './relayed-failure.ts';

const FOLDS = new Map<string, Fold>(
  Object.entries({ ...ITEM_FOLDS, ...PART_FOLDS }).map(([name, fold]) => [`response.${name}`, fold]),
);

const RUNNING = new Set(['response.created', 'response.queued', 'response.in_progress']);

/** Options for reading events without a client. */
export interface AccumulatorOptions {
  /** Caps on what the events can make us hold. */
  limits?: Optional<Limits> | undefined;
  /** Told of each field that has an unexpected type, once. */
  onWarning?: WarningHandler | undefined;
}

/** Checks stream events and folds them, in the order given, into the response that they describe. */
export class ResponseAccumulator {
  readonly #limits: Limits;
  readonly #onWarning: WarningHandler | undefined;
  readonly #meter: OutputMeter;
  #output: DraftOutput;
  #openedId: unknown;
  #hasOutputEvent = false;
  #fields: JsonObject = {};
  #finalOutput: JsonObject[] | undefined;
  #snapshot: ModelResponse | undefined;
  #terminated = false;
  #errorEvent: RawEvent | undefined;
  #highestNumber = -1;
  #hasUnnumberedOutput = false;

  constructor({ limits, onWarning }: AccumulatorOptions = {}) {
    this.#limits = resolveLimits(limits);
    this.#onWarning = onWarning && withoutRepeats(guardWarnings(onWarning));
    this.#meter = new OutputMeter(this.#limits);
    this.#output = new DraftOutput(this.#limits.maxItems);
  }

  /** The response so far. Later events never change a snapshot that has been taken. */
  get snapshot(): ModelResponse {
    this.#snapshot ??= this.#finalOutput
      ? modelResponse(this.#fields, this.#finalOutput)
      : runningResponse(this.#fields, this.#output.snapshot());
    return this.#snapshot;
  }

  /** Whether a terminal event or an `error` event has been added. */
  get ended(): boolean {
    return this.#terminated || this.#errorEvent !== undefined;
  }

  /**
   * Folds in one event and returns it, as a copy if it lacked an index that had to be filled in.
   * Throws `protocol` for a malformed event and `limit` for one too many.
   */
  add<Event extends { type: string }>(event: Event): StreamEvent {
    if (!isObject(event) || typeof event.type !== 'string')
      throw usageError('add() takes an event object with a type.');
    // The casts hold because each path checks the event.
    try {
      if (this.#addToRun(event)) return event as unknown as StreamEvent;
      checkEvent(event, this.#onWarning);
      return this.#apply(event) as unknown as StreamEvent;
    } catch (error) {
      if (!(error instanceof ResponsesError)) throw error;
      // However badly a failure is written, its reason is what the user needs.
      if (event.type === 'response.failed') this.#errorEvent ??= { ...event, error: errorOf(event), type: 'error' };
      throw this.failure() ?? amendError(error, { partial: this.snapshot });
    }
  }

  /** The finished response. Throws `failed` if the server reported a failure, and `truncated` if it has not ended. */
  final(): ModelResponse {
    const error = this.ended ? this.failure() : this.truncation();
    if (error) throw error;
    return this.snapshot;
  }

  /** @internal The highest number so far, from which a resume goes on. Unnumbered output would come twice. */
  get cursor(): number | undefined {
    return this.#highestNumber < 0 || this.#hasUnnumberedOutput ? undefined : this.#highestNumber;
  }

  /** @internal Whether any output item has begun. */
  get hasOutput(): boolean {
    return this.#hasOutputEvent || this.#output.nextIndex > 0 || Boolean(this.#finalOutput?.length);
  }

  /** @internal A failure comes as `error`, as `response.failed`, or as both in either order. */
  get awaitsOtherHalf(): boolean {
    if (!this.#terminated) return this.#errorEvent !== undefined;
    return this.#fields.status === 'failed' && !this.#fields.error && !this.#errorEvent;
  }

  /** @internal The failure that the server has reported, if any. */
  failure(): ResponsesError | undefined {
    if (!this.#errorEvent) return this.#terminated ? faultOf(this.snapshot) : undefined;
    const relayed = readRelayedFailure(this.#errorEvent);
    if (relayed) return amendError(relayed, { partial: this.snapshot });
    return amendError(failedError(readFailure(this.#fields, this.#errorEvent)), { partial: this.snapshot });
  }

  /** @internal */
  truncation(): ResponsesError {
    return new ResponsesError('The stream ended before the response did. The output so far is in error.partial.', {
      kind: 'truncated',
      retryable: true,
      partial: this.snapshot,
    });
  }

  /** Adds a delta that goes where the one before it went, as `#apply` would. Returns false for any other event. */
  #addToRun(event: RawEvent): boolean {
    const { run } = this.#output;
    if (!run || !continuesRun(event, run)) return false;
    const number = asIndex(event.sequence_number);
    const isUnnumbered = event.sequence_number === undefined && this.#hasUnnumberedOutput;
    if (number === undefined ? !isUnnumbered : number < this.#highestNumber) return false;
    this.#highestNumber = number ?? this.#highestNumber;
    this.#meter.count(event);
    run.append(event.delta);
    return true;
  }

  #apply(event: RawEvent): RawEvent {
    const { type } = event;
    this.#output.run = undefined;
    // A keepalive's number may be a count of its own.
    const number = type === 'keepalive' ? undefined : asIndex(event.sequence_number);
    const late = number !== undefined && number < this.#highestNumber;
    if (number !== undefined && !late) this.#highestNumber = number;

    const fold = FOLDS.get(type);
    if (fold) {
      this.#meter.count(event);
      this.#hasOutputEvent = true;
      if (number === undefined) this.#hasUnnumberedOutput = true;
      this.#snapshot = undefined;
      const placed = fold(this.#output, event, late);
      // The next delta would need its indexes filled in too, or may not be late as this one is.
      if (placed !== event || late) this.#output.run = undefined;
      return placed;
    }
    // Audio belongs to no item, and neither may a vendor's own deltas.
    if ('delta' in event) this.#hasOutputEvent = true;
    if (ERROR_EVENTS.has(type)) this.#errorEvent ??= { ...event, type: 'error' };
    else if (!this.#terminated && (RUNNING.has(type) || TERMINAL.has(type))) this.#takeResponse(event);
    return event;
  }

  #takeResponse(event: RawEvent): void {
    const response = asObject(event.response);
    const output = outputOf(response, this.#limits);
    this.#snapshot = undefined;
    if (event.type === 'response.created') this.#open(response.id);
    this.#fields = { ...this.#fields, ...response };
    if (RUNNING.has(event.type)) {
      this.#output.seed(output);
      return;
    }
    const status = finalStatus(event.type, response);
    this.#output.settle(status === 'completed' ? 'completed' : 'incomplete');
    // What a content filter has taken out must stay out.
    const finalOutput = wasFiltered(response) && response.output ? output : this.#output.finish(output);
    checkTexts({ ...response, status }, finalOutput);
    this.#finalOutput = finalOutput;
    this.#fields.status = status;
    if (event.error) this.#fields.error = errorOf(event);
    this.#terminated = true;
  }

  /** A relay passes on one response after another when a request is made again. The last one is the answer. */
  #open(id: unknown): void {
    if (this.#openedId !== undefined && this.#openedId !== id) {
      this.#output = new DraftOutput(this.#limits.maxItems);
      this.#fields = {};
      this.#highestNumber = -1;
    }
    this.#openedId = id;
  }
}

/** The event and the response in it can disagree, and then the worse news is the true one. */
function finalStatus(type: string, response: JsonObject): unknown {
  if (type === 'response.done') return statusOf(response);
  const named = type.slice('response.'.length);
  const claimed = response.status;
  const worse = claimed === 'failed' || claimed === 'cancelled' || (claimed === 'incomplete' && named === 'completed');
  return worse ? claimed : named;
}

/** Some servers put the reason beside the response. */
function errorOf({ response, error }: JsonObject): unknown {
  return asObject(response).error ?? error;
}
