import type { JsonObject } from '../core/json.ts';
import { asObjects } from '../core/json.ts';
import type { WireResponse } from '../protocol/response.ts';
import { joinedText } from './items.ts';
import { isHandWritten } from './offered-tools.ts';
import { Rejection } from './rejection.ts';
import { conversationOf, inputOf, type RecordedRequest, typeOf } from './request.ts';

/** A response that the server keeps. */
export interface StoredResponse {
  /** The response as it will be once finished. */
  response: WireResponse;
  /** Everything that the model saw. */
  history: JsonObject[];
  /** The same, each item with an id to page by. Made when first asked for. */
  listing?: JsonObject[];
  /** How far it has got. Only a background response is ever anything but `finished`. */
  progress: 'queued' | 'in_progress' | 'finished' | 'cancelled';
  /** Whether polling never sees it finish. */
  stalled: boolean;
  /** Whether it was created with both `background` and `stream`. */
  resumable: boolean;
  /** Aborts when it is cancelled. */
  cancellation: AbortController;
}

/** A client would take `resp_1000` for one of Ollama's random ids, which never begin with a zero. */
function idOf(prefix: string, count: number): string {
  return `${prefix}_${prefix === 'resp' && count > 999 ? '0' : ''}${count}`;
}

/** What a scripted server remembers between requests. */
export class Memory {
  readonly responses = new Map<string, StoredResponse>();
  /** For an item that came straight after a reasoning item, the id of that reasoning. */
  readonly reasoningBefore = new Map<unknown, string>();
  /** The `call_id` of each call in a response that also had reasoning text. */
  readonly reasonedCalls = new Set<unknown>();
  /** Each call that was made in a namespace, by its `call_id`. */
  readonly namespacedCalls = new Map<unknown, JsonObject>();
  readonly #handWritten = new Set<string>();
  readonly #items = new Map<unknown, JsonObject>();
  readonly #conversations = new Map<string, JsonObject[]>();
  readonly #ciphertexts = new Set<unknown>();
  readonly #counts = new Map<string, number>();
  readonly #issuer: string;

  /** `issuer` tells this server's ciphertext from that of other kinds of server. */
  constructor(issuer: string) {
    this.#issuer = issuer;
  }

  /** Gives ids such as `msg_1`, passing over those in `items`, which may come from an earlier server. */
  idSource(items: JsonObject[]): (prefix: string) => string {
    const taken = new Set(items.flatMap((item) => [item.id, item.call_id]));
    return (prefix) => {
      let count = (this.#counts.get(prefix) ?? 0) + 1;
      while (taken.has(idOf(prefix, count))) count++;
      this.#counts.set(prefix, count);
      return idOf(prefix, count);
    };
  }

  /** Depends on nothing remembered, so that a history saved from one server is good on the next of its dialect. */
  ciphertextFor(id: unknown): string {
    return Buffer.from(`${this.#issuer} ${id} sealed`).toString('base64url');
  }

  canDecrypt({ id, encrypted_content: ciphertext }: JsonObject): boolean {
    const sealedId = id ?? Buffer.from(String(ciphertext), 'base64url').toString().split(' ')[1];
    return this.#ciphertexts.has(ciphertext) || ciphertext === this.ciphertextFor(sealedId);
  }

  /** Whether the script wrote out a call or result of this type and `call_id` by hand. */
  sentHandWritten({ type, call_id }: JsonObject): boolean {
    return this.#handWritten.has(`${type} ${call_id}`);
  }

  /** A stored output item. */
  item(id: unknown): JsonObject | undefined {
    return this.#items.get(id);
  }

  /** What is held for a request, then its input, with references looked up. */
  historyOf(body: JsonObject): JsonObject[] {
    const input = inputOf(body).map((item) => (typeOf(item) === 'item_reference' && this.item(item.id)) || item);
    const previousId = body.previous_response_id;
    if (previousId == null) return [...(this.#conversations.get(conversationOf(body) ?? '') ?? []), ...input];
    if (body.conversation != null) {
      throw new Rejection("Mutually exclusive parameters: 'previous_response_id' and 'conversation'.", {
        code: 'mutually_exclusive_parameters',
      });
    }
    const previous = this.responses.get(String(previousId));
    if (!previous?.response.store) {
      throw new Rejection(`Previous response with id '${previousId}' not found.`, {
        param: 'previous_response_id',
        code: 'previous_response_not_found',
      });
    }
    return [
      ...previous.history,
      ...(previous.progress === 'finished' ? asObjects(previous.response.output) : []),
      ...input,
    ];
  }

  /** Notes what a response held, and keeps the response itself if it is to be stored. */
  remember(response: WireResponse, { body, history }: RecordedRequest, stalled: boolean): StoredResponse {
    const output = asObjects(response.output);
    const reasoned = output.some((item) => item.type === 'reasoning' && joinedText(item.content));
    for (const [index, item] of output.entries()) {
      const before = output[index - 1];
      if (before?.type === 'reasoning') this.reasoningBefore.set(item.id, String(before.id));
      if (reasoned && item.call_id) this.reasonedCalls.add(item.call_id);
      if (isHandWritten(item)) this.#handWritten.add(`${item.type} ${item.call_id}`);
      if (item.namespace) this.namespacedCalls.set(item.call_id, item);
      else this.namespacedCalls.delete(item.call_id);
      if (item.encrypted_content) this.#ciphertexts.add(item.encrypted_content);
      if (response.store) this.#items.set(item.id, item);
    }
    const conversation = conversationOf(body);
    if (conversation && response.status !== 'failed') this.#conversations.set(conversation, [...history, ...output]);

    const background = response.background === true;
    const stored: StoredResponse = {
      response,
      history,
      progress: background ? 'queued' : 'finished',
      stalled,
      resumable: background && body.stream === true,
      cancellation: new AbortController(),
    };
    if (response.store || background) this.responses.set(response.id, stored);
    return stored;
  }

  forget({ response }: StoredResponse): void {
    this.responses.delete(response.id);
    for (const item of asObjects(response.output)) this.#items.delete(item.id);
  }
}
