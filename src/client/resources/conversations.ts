import { isObject, type JsonObject } from '../../core/json.ts';
import { usageError } from '../../errors.ts';
import type { InputItem } from '../../protocol/items.ts';
import type { WithExtras } from '../../protocol/request.ts';
import type { Conversation, ConversationParams, Deletion, StoredItem } from '../../protocol/resources.ts';
import { callForJson, readJson } from '../call/json-call.ts';
import { pathSegment } from '../call/path-segment.ts';
import type { LookupOptions, RequestOptions } from '../settings/options.ts';
import { callToDelete, deleteOnce } from './deletion.ts';
import { checkItems, LIST_OPTIONS, type ListOptions, listItems, readPage } from './item-list.ts';
import type { SettingsFor } from './stored.ts';

/** Histories that the server keeps: `client.conversations`. */
export class Conversations {
  /** The items in a conversation. */
  readonly items: ConversationItems;
  readonly #settingsFor: SettingsFor;

  /** @internal */
  constructor(settingsFor: SettingsFor) {
    this.#settingsFor = settingsFor;
    this.items = new ConversationItems(settingsFor);
  }

  /** Starts a conversation. Keep its id: conversations cannot be listed. */
  async create(params: WithExtras<ConversationParams> = {}, options?: RequestOptions): Promise<Conversation> {
    if (!isObject(params)) throw usageError('The parameters must be an object, such as { items, metadata }.');
    const request = { method: 'POST', path: '/conversations', body: params } as const;
    return callForJson(this.#settingsFor(options), request, readConversation);
  }

  /** Looks a conversation up, without its items. */
  async retrieve(id: string, options?: RequestOptions): Promise<Conversation> {
    return callForJson(this.#settingsFor(options), { method: 'GET', path: pathOf(id) }, readConversation);
  }

  /** Sets a conversation's metadata. */
  async update(
    id: string,
    params: WithExtras<{ metadata: Record<string, string> | null }>,
    options?: RequestOptions,
  ): Promise<Conversation> {
    if (!isObject(params)) throw usageError('The parameters must be an object, such as { metadata }.');
    const request = { method: 'POST', path: pathOf(id), body: params } as const;
    return callForJson(this.#settingsFor(options), request, readConversation);
  }

  /** Deletes a conversation. */
  async delete(id: string, options?: RequestOptions): Promise<Deletion> {
    return callToDelete(this.#settingsFor(options), pathOf(id), id);
  }
}

/** The items of conversations: `client.conversations.items`. */
export class ConversationItems {
  readonly #settingsFor: SettingsFor;

  /** @internal */
  constructor(settingsFor: SettingsFor) {
    this.#settingsFor = settingsFor;
  }

  /** Appends items and gives them as stored. A request that may have arrived is not sent again. */
  async create(
    conversationId: string,
    params: WithExtras<{ items: readonly InputItem[] }>,
    options?: LookupOptions,
  ): Promise<StoredItem[]> {
    if (!Array.isArray(params?.items)) throw usageError('Pass the items as { items: [...] }.');
    const settings = this.#settingsFor(options, ['include']);
    const request = {
      method: 'POST',
      path: `${pathOf(conversationId)}/items`,
      query: { include: options?.include },
      body: params,
      lastingEffect: { clause: 'The items may have been added' },
    } as const;
    return (await callForJson(settings, request, (text) => readPage(text, settings))).data;
  }

  /** Every item of a conversation, newest first unless `order` is `asc`. It pages by itself. */
  list(conversationId: string, options?: ListOptions): AsyncIterable<StoredItem> {
    return listItems(this.#settingsFor(options, LIST_OPTIONS), `${pathOf(conversationId)}/items`, options);
  }

  /** Looks one item up. */
  async retrieve(conversationId: string, itemId: string, options?: LookupOptions): Promise<StoredItem> {
    const settings = this.#settingsFor(options, ['include']);
    const path = itemPathOf(conversationId, itemId);
    return callForJson(settings, { method: 'GET', path, query: { include: options?.include } }, (text) => {
      const item = readJson<StoredItem>(text, 'an item', isItem);
      checkItems([item], settings);
      return item;
    });
  }

  /** Removes one item, and gives the conversation. */
  async delete(conversationId: string, itemId: string, options?: RequestOptions): Promise<Conversation> {
    const path = itemPathOf(conversationId, itemId);
    const settings = this.#settingsFor(options);
    const lookUp = (): Promise<Conversation> =>
      callForJson(settings, { method: 'GET', path: pathOf(conversationId) }, readConversation);
    return deleteOnce(settings, path, readConversation, lookUp);
  }
}

function pathOf(id: string): string {
  return `/conversations/${pathSegment(id, 'conversation')}`;
}

function itemPathOf(conversationId: string, itemId: string): string {
  return `${pathOf(conversationId)}/items/${pathSegment(itemId, 'item')}`;
}

function readConversation(text: string): Conversation {
  return readJson(text, 'a conversation', ({ id, error }) => typeof id === 'string' && !error);
}

// An item can hold an `error` of its own, as a failed MCP call does, so only the type tells it from a failure.
function isItem({ type }: JsonObject): boolean {
  return typeof type === 'string' && !type.endsWith('error');
}
