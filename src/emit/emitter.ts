import type { JsonObject } from '../core/json.ts';
import type { KnownEvent } from '../protocol/events.ts';
import type { OutputItem } from '../protocol/items.ts';
import type { ServerError, WireResponse } from '../protocol/response.ts';
import { ItemWriter } from './item-writer.ts';
import { type SplitText, writeWholeItem } from './whole-item.ts';

/** Fields that only the end of a response can tell. */
const OUTCOME_FIELDS = ['usage', 'error', 'incomplete_details', 'completed_at'];

/**
 * Turns output into a complete, numbered event sequence as it is produced. Several items can be open at once.
 *
 * ```ts
 * const emitter = new ResponseEmitter(head, (event) => write(sseFrame(event)));
 * emitter.openMessage('msg_1').append('output_text', 'Hello');
 * emitter.finish({ status: 'completed', usage });
 * ```
 */
export class ResponseEmitter {
  readonly #head: WireResponse;
  readonly #emit: (event: KnownEvent) => void;
  readonly #writers: ItemWriter[] = [];
  #sequenceNumber = 0;
  #muted = false;

  /** Emits the opening events. `head` has the response's id and settings; its output is not used. */
  constructor(head: WireResponse, emit: (event: KnownEvent) => void) {
    this.#head = head;
    this.#emit = emit;
    const queues = head.background === true || head.status === 'queued';
    this.#send('created', { response: unstarted(head, queues ? 'queued' : 'in_progress') });
    if (queues) this.#send('queued', { response: unstarted(head, 'queued') });
    if (head.status !== 'queued') this.#send('in_progress', { response: unstarted(head, 'in_progress') });
  }

  /** Opens an item as it stands before any of its text. */
  open(item: OutputItem): ItemWriter {
    const writer = new ItemWriter(item, this.#writers.length, this.#send);
    this.#writers.push(writer);
    return writer;
  }

  /** Opens a message, for `output_text` and `refusal`. */
  openMessage(id: string): ItemWriter {
    return this.open({ id, type: 'message', role: 'assistant', status: 'in_progress', content: [] });
  }

  /** Opens a reasoning item, for `reasoning_text` and `reasoning_summary_text`. */
  openReasoning(id: string): ItemWriter {
    return this.open({ id, type: 'reasoning', summary: [] });
  }

  /** Opens a function call, for `function_call_arguments`. */
  openFunctionCall(call: CallIdentity): ItemWriter {
    return this.open({ ...call, type: 'function_call', status: 'in_progress', arguments: '' });
  }

  /** Opens a custom tool call, for `custom_tool_call_input`. */
  openCustomCall(call: CallIdentity): ItemWriter {
    return this.open({ ...call, type: 'custom_tool_call', status: 'in_progress', input: '' });
  }

  /** Emits every event of a finished item of any type. */
  add(item: OutputItem, split?: SplitText): void {
    writeWholeItem(item, (blank) => this.open(blank), split);
  }

  /** Says that the response goes on. It holds the output so far, since the `openai` package replaces its own with it. */
  announceProgress(): void {
    const output = this.#writers.map((writer) => writer.itemSoFar);
    this.#send('in_progress', { response: { ...unstarted(this.#head, 'in_progress'), output } });
  }

  /** Announces a failure ahead of `finish`. The `openai` package throws on this event, but not on `response.failed`. */
  announceError(error: ServerError): void {
    this.#send('error', { type: 'error', ...errorFields({ ...error }) });
  }

  /**
   * Closes what is open, emits the terminal event and returns the whole response. `ending` holds the status, and any
   * `usage`, `incomplete_details` or `error`. A running or cancelled response has no terminal event, and gets none.
   */
  finish(ending: Partial<WireResponse>): WireResponse {
    const status = ending.status ?? (ending.error ? 'failed' : 'completed');
    // Some clients run a call as soon as its item is done, so a failure must not mark a half-written one done.
    this.#muted = status === 'failed';
    for (const writer of this.#writers) {
      const cutShort = status !== 'completed' && 'status' in writer.item;
      writer.close(cutShort ? { status: 'incomplete' } : undefined);
    }
    this.#muted = false;
    const response = { ...this.#head, ...ending, status, output: this.#writers.map((writer) => writer.item) };
    if (status === 'completed' || status === 'incomplete' || status === 'failed') this.#send(status, { response });
    return response;
  }

  readonly #send = (name: string, payload: JsonObject): void => {
    if (this.#muted) return;
    // Names and payloads are paired in this folder alone, and its tests hold them to the OpenAPI file.
    this.#emit({ type: `response.${name}`, sequence_number: this.#sequenceNumber++, ...payload } as KnownEvent);
  };
}

/** What is known of a tool call before its arguments. */
export interface CallIdentity {
  id: string;
  call_id: string;
  name: string;
  namespace?: string;
}

/**
 * The fields of an `error` event. OpenAI's OpenAPI file has them flat, while real servers and Open Responses nest them.
 * Clients exist that read only one form, so both are sent.
 */
export function errorFields(error: JsonObject): JsonObject {
  const { code = null, message, param = null } = error;
  return { code, message, param, error: { ...error, type: error.type ?? 'server_error', code, param } };
}

/** A response as it stood before it had any output. */
export function unstarted(response: WireResponse, status: WireResponse['status']): WireResponse {
  const unknown = Object.fromEntries(OUTCOME_FIELDS.filter((field) => field in response).map((field) => [field, null]));
  return { ...response, ...unknown, ...('output_text' in response && { output_text: '' }), status, output: [] };
}
