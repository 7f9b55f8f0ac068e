import { usedEveryToken } from '../../client/respond/token-limit.ts';
import { asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { ResponseEmitter } from '../../emit/emitter.ts';
import { ResponsesError } from '../../errors.ts';
import type { KnownEvent } from '../../protocol/events.ts';
import type { ServerError, Usage, WireResponse } from '../../protocol/response.ts';
import { MAX_JSON_DEPTH, nestsDeeperThan } from '../../schema/json-value.ts';
import { invalidReply, reportedError } from '../failures.ts';
import type { Conversion } from '../request/convert-request.ts';
import { DeltaContent } from './delta-content.ts';
import { type Ending, endingOf, throwIfFailed } from './endings.ts';
import { newId } from './new-id.ts';
import { Output } from './output.ts';
import { ToolCalls } from './tool-calls.ts';
import { convertUsage } from './usage.ts';
import { asString } from './values.ts';

/** Turns Chat chunks, or one whole completion, into the events of a response. It does no I/O. */
export class ReplyConverter {
  readonly #conversion: Conversion;
  readonly #emitter: ResponseEmitter;
  readonly #output: Output;
  readonly #content: DeltaContent;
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
    this.#output = new Output(this.#emitter, maxItems, conversion.reasoningAs);
    this.#content = new DeltaContent(this.#output);
    this.#calls = new ToolCalls(this.#output, conversion);
  }

  /** Whether the model has written anything, or stopped. */
  get hasBegun(): boolean {
    return !this.#output.isEmpty || this.#content.hasBegun || this.hasStopped;
  }

  /** Whether the server has said why the model stopped. Only usage can follow that. */
  get hasStopped(): boolean {
    return this.#ending !== undefined;
  }

  /** Whether only the usage, which has not come, can show that the token limit cut a call whose JSON is closed. */
  get needsUsage(): boolean {
    return this.#ending === 'completed' && !this.#calls.isEmpty && this.#tokenLimit !== undefined && !this.#usage;
  }

  /** Forgets a reply that failed before it had begun, so that the next one is judged by itself. */
  forgetReply(): void {
    this.#sawChoice = false;
    this.#usage = undefined;
    this.#model = '';
    this.#output.sources = [];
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
    throwIfFailed(chunk);
    this.#model ||= asString(chunk.model);
    if (Array.isArray(chunk.citations)) this.#output.sources = chunk.citations;
    // Once deltas have come, a `message` only repeats them.
    const mayBeWhole = this.#output.isEmpty && !this.#content.hasBegun;
    for (const choice of choices) this.#addChoice(choice, mayBeWhole && saysNothing(choice.delta));
  }

  /** Ends the response. `endMarked` says that the reply is known to be whole: it said `[DONE]`, or was one JSON text. */
  finish(endMarked: boolean): WireResponse {
    this.#content.flush();
    const ending = this.#trueEnding(endMarked);
    if (ending === 'context_window' && this.#output.isEmpty) {
      throw reportedError({
        code: 'context_length_exceeded',
        message: 'The input fills the context window. Send less.',
      });
    }
    const status = ending === 'completed' ? ending : 'incomplete';
    this.#calls.finish(status);
    this.#output.endItem(status);
    if (status === 'completed') return this.#end({ status, completed_at: unixTime() });
    const reason = ending === 'content_filter' ? ending : 'max_output_tokens';
    return this.#end({ status, incomplete_details: { reason } });
  }

  announceProgress(): void {
    this.#emitter.announceProgress();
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

    this.#content.add(delta, choice.logprobs);
    if (asString(delta.content).trim()) this.#calls.noteText();
    if (calls.length > 0) this.#content.flush();
    for (const call of calls) this.#calls.add(call, isWhole);

    // The worse of two endings stands.
    if ((this.#ending ?? 'completed') !== 'completed') return;
    // A model that writes on had not stopped after all, and a cut from here on must still be noticed.
    const writesOn = Boolean(delta.content) || calls.length > 0;
    this.#ending = endingOf(choice) ?? (writesOn ? undefined : this.#ending);
  }

  /** Some servers send no finish_reason, and once a call has begun vLLM says `tool_calls` even at the token limit. */
  #trueEnding(endMarked: boolean): Ending {
    if (this.#ending && this.#ending !== 'completed') return this.#ending;
    if (!this.#ending && !endMarked) throw truncatedReply();
    // A proxy can end a body cleanly just before the usage that would have shown the cut.
    if (!endMarked && this.needsUsage && this.#calls.endsInPlaceholder) throw truncatedReply();
    if (!this.#sawChoice) throw invalidReply('The server ended its reply without an answer.');
    const limit = this.#tokenLimit;
    const usage = this.#usage;
    // With no finish_reason to say that the model had finished, any count from the limit up stands for a cut.
    const isAtLimit =
      limit !== undefined && (this.#ending ? usedEveryToken(limit, usage) : (usage?.output_tokens ?? 0) >= limit);
    if (isAtLimit) return 'max_output_tokens';
    // Some models make their calls without closing the <think> block. With no call, an open block leaves no answer.
    const stopsMidway = this.#calls.isEmpty ? this.#content.isInThinkBlock : this.#calls.hasUnfinished;
    if (!stopsMidway) return 'completed';
    if (this.#ending) return 'max_output_tokens';
    throw truncatedReply();
  }

  get #tokenLimit(): number | undefined {
    const { max_tokens, max_completion_tokens } = this.#conversion.chat;
    const limit = max_tokens ?? max_completion_tokens;
    return typeof limit === 'number' ? limit : undefined;
  }
}

function truncatedReply(): ResponsesError {
  return new ResponsesError('The upstream reply ended before the model had finished.', { kind: 'truncated' });
}

/** Perplexity puts a blank delta beside a whole message. */
function saysNothing(delta: unknown): boolean {
  return Object.entries(asObject(delta)).every(([field, value]) => field === 'role' || ![value].flat().some(Boolean));
}

function unixTime(): number {
  return Math.floor(Date.now() / 1000);
}
