import { asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { ResponseEmitter } from '../../emit/emitter.ts';
import { excerpt, ResponsesError } from '../../errors.ts';
import type { KnownEvent } from '../../protocol/events.ts';
import type { ServerError, Usage, WireResponse } from '../../protocol/response.ts';
import { MAX_JSON_DEPTH, nestsDeeperThan } from '../../schema/json-value.ts';
import { invalidReply, reportedError } from '../failures.ts';
import type { Conversion } from '../request/convert-request.ts';
import { writeContent } from './delta-content.ts';
import { newId } from './new-id.ts';
import { Output } from './output.ts';
import { ToolCalls } from './tool-calls.ts';
import { convertUsage } from './usage.ts';
import { asString } from './values.ts';

type Ending = 'completed' | 'max_output_tokens' | 'content_filter';

const OUT_OF_TOKENS = /^(length|model_length|max_tokens|model_context_window_exceeded)$/i;
const FILTERED = /^(content_filter|sensitive|safety|recitation|prohibited_content|refusal)/i;
const BROKE_OFF = /error|abort|cancel|timeout|malformed|insufficient_system_resource/i;

/** Turns Chat chunks, or one whole completion, into the events of a response. It does no I/O. */
export class ReplyConverter {
  readonly #conversion: Conversion;
  readonly #emitter: ResponseEmitter;
  readonly #output: Output;
  readonly #calls: ToolCalls;
  #sawChoice = false;
  #ending: Ending | undefined;
  #usage: Usage | undefined;
  #model = '';

  constructor(conversion: Conversion, maxItems: number, emit: (event: KnownEvent) => void) {
    const head: WireResponse = {
      id: newId('resp'),
      object: 'response',
      created_at: unixTime(),
      completed_at: null,
      status: 'in_progress',
      error: null,
      incomplete_details: null,
      usage: null,
      ...conversion.echo,
    };
    this.#conversion = conversion;
    this.#emitter = new ResponseEmitter(head, emit);
    this.#output = new Output(this.#emitter, maxItems);
    this.#calls = new ToolCalls(this.#output, conversion.names, conversion.chat.tool_choice);
  }

  /** Whether the server has said why the model stopped. Only usage can follow that. */
  get hasStopped(): boolean {
    return this.#ending !== undefined;
  }

  /** Takes a chunk or a completion. Throws if it reports a failure. */
  add(chunk: JsonObject): void {
    // Half of the depth leaves room for the events and the later requests that carry parts of the chunk.
    if (nestsDeeperThan(MAX_JSON_DEPTH / 2, chunk)) {
      throw new ResponsesError(`The reply nests over ${MAX_JSON_DEPTH / 2} levels.`, { kind: 'limit' });
    }
    // Only one answer is ever asked for, so choices that have no number are all parts of it.
    const choices = asObjects(chunk.choices).filter(({ index }) => !index);
    const usage = chunk.usage ?? choices[0]?.usage ?? asObject(chunk.x_groq).usage;
    if (isObject(usage)) this.#usage = convertUsage(usage) ?? this.#usage;
    if (chunk.error || chunk.object === 'error' || chunk.type === 'error') throw reportedError(chunk);
    this.#model ||= asString(chunk.model);
    if (Array.isArray(chunk.citations)) this.#output.sources = chunk.citations;
    // Once deltas have come, a `message` only repeats them.
    const mayBeWhole = this.#output.isEmpty;
    for (const choice of choices) this.#addChoice(choice, mayBeWhole && saysNothing(choice.delta));
  }

  /** Ends the response. `endMarked` says that the reply is known to be whole: it said `[DONE]`, or was one JSON text. */
  finish(endMarked: boolean): WireResponse {
    const ending = this.#ending ?? this.#inferEnding(endMarked);
    const status = ending === 'completed' ? ending : 'incomplete';
    this.#calls.finish(status === 'incomplete');
    this.#output.endItem(status);
    return this.#end(
      ending === 'completed'
        ? { status, completed_at: unixTime() }
        : { status, incomplete_details: { reason: ending } },
    );
  }

  fail(error: ServerError): WireResponse {
    this.#emitter.announceError(error);
    return this.#end({ status: 'failed', error: { code: error.code ?? 'server_error', message: error.message } });
  }

  #end(fields: Partial<WireResponse>): WireResponse {
    return this.#emitter.finish({ ...fields, usage: this.#usage ?? null, ...(this.#model && { model: this.#model }) });
  }

  #addChoice(choice: JsonObject, isWhole: boolean): void {
    if (choice.error) throw reportedError(choice);
    this.#sawChoice = true;
    const delta = asObject(isWhole ? choice.message : choice.delta);
    const calls = asObjects(delta.tool_calls);
    if (calls.length === 0 && isObject(delta.function_call)) calls.push({ function: delta.function_call });

    writeContent(this.#output, delta, choice.logprobs);
    for (const call of calls) this.#calls.add(call, isWhole);

    const reason = asString(choice.finish_reason);
    // A model that writes on had not stopped after all, and a cut from here on must still be noticed.
    if (!reason && this.#ending === 'completed' && (delta.content || calls.length > 0)) this.#ending = undefined;
    if (reason && (this.#ending ?? 'completed') === 'completed') this.#ending = endingOf(reason);
  }

  /** Some servers never send a finish_reason. */
  #inferEnding(endMarked: boolean): Ending {
    if (endMarked) {
      if (!this.#sawChoice) throw invalidReply('The server ended its reply without an answer.');
      const limit = this.#conversion.chat.max_tokens;
      if (typeof limit === 'number' && (this.#usage?.output_tokens ?? 0) >= limit) return 'max_output_tokens';
      if (!this.#calls.hasUnfinished) return 'completed';
    }
    throw new ResponsesError('The upstream reply ended before the model had finished.', { kind: 'truncated' });
  }
}

/** Perplexity puts a blank delta beside a whole message. */
function saysNothing(delta: unknown): boolean {
  return Object.entries(asObject(delta)).every(([field, value]) => field === 'role' || ![value].flat().some(Boolean));
}

function endingOf(finishReason: string): Ending {
  if (OUT_OF_TOKENS.test(finishReason)) return 'max_output_tokens';
  if (FILTERED.test(finishReason)) return 'content_filter';
  if (!BROKE_OFF.test(finishReason)) return 'completed';
  throw reportedError({ message: `The model stopped with finish_reason "${excerpt(finishReason)}".` });
}

function unixTime(): number {
  return Math.floor(Date.now() / 1000);
}
