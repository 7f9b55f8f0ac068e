import { isObject } from '../../core/json.ts';
import { usageError } from '../../errors.ts';
import type {
  VectorStore,
  VectorStoreFile,
  VectorStoreFileListParams,
  VectorStoreFileParams,
  VectorStoreListParams,
  VectorStoreParams,
} from '../../protocol/files.ts';
import type { WithExtras } from '../../protocol/request.ts';
import type { Deletion } from '../../protocol/resources.ts';
import { callForJson } from '../call/json-call.ts';
import { pathSegment } from '../call/path-segment.ts';
import type { RequestOptions } from '../settings/options.ts';
import { callToDelete } from './deletion.ts';
import { filePath } from './files.ts';
import { type IndexingOptions, readStoreFile, waitUntilIndexed } from './indexing.ts';
import { listStored, readStored, type SettingsFor, withHeaders } from './stored.ts';

const readStore = /* @__PURE__ */ readStored<VectorStore>('a vector store');

/** Indexes for the `file_search` tool: `client.vectorStores`. */
export class VectorStores {
  /** The files in a store. */
  readonly files: VectorStoreFiles;
  readonly #settingsFor: SettingsFor;

  /** @internal */
  constructor(settingsFor: SettingsFor) {
    this.#settingsFor = withHeaders(settingsFor, { 'openai-beta': 'assistants=v2' });
    this.files = new VectorStoreFiles(this.#settingsFor);
  }

  /** Makes a store. A request that may have arrived is not sent again. */
  async create(params: WithExtras<VectorStoreParams> = {}, options?: RequestOptions): Promise<VectorStore> {
    if (!isObject(params)) throw usageError('The parameters must be an object, such as { name }.');
    const lastingEffect = { clause: 'The store may have been made' };
    const request = { method: 'POST', path: '/vector_stores', body: params, lastingEffect } as const;
    return callForJson(this.#settingsFor(options), request, readStore);
  }

  /** Looks a store up. */
  async retrieve(id: string, options?: RequestOptions): Promise<VectorStore> {
    return callForJson(this.#settingsFor(options), { method: 'GET', path: storePath(id) }, readStore);
  }

  /** Every store, newest first unless `order` is `asc`. It pages by itself. */
  list(params: VectorStoreListParams = {}, options?: RequestOptions): AsyncIterable<VectorStore> {
    return listStored(this.#settingsFor(options), '/vector_stores', params, ['before']);
  }

  /** Deletes a store. Its files stay in `client.files`. */
  async delete(id: string, options?: RequestOptions): Promise<Deletion> {
    return callToDelete(this.#settingsFor(options), storePath(id), id);
  }
}

/** A file in a store, named as everywhere in this client or as in the `openai` package. */
type StoreFileArguments =
  | [storeId: string, fileId: string, options?: RequestOptions | undefined]
  | [fileId: string, store: { vector_store_id: string }, options?: RequestOptions | undefined];

/** The files of vector stores: `client.vectorStores.files`. */
export class VectorStoreFiles {
  readonly #settingsFor: SettingsFor;

  /** @internal */
  constructor(settingsFor: SettingsFor) {
    this.#settingsFor = settingsFor;
  }

  /** Adds an uploaded file to a store. A search does not find it until it is indexed: see `wait()`. */
  async create(
    storeId: string,
    params: WithExtras<VectorStoreFileParams>,
    options?: RequestOptions,
  ): Promise<VectorStoreFile> {
    if (typeof params?.file_id !== 'string') throw usageError("Pass the uploaded file's id as { file_id }.");
    const request = { method: 'POST', path: `${storePath(storeId)}/files`, body: params } as const;
    return callForJson(this.#settingsFor(options), request, readStoreFile);
  }

  /** Polls until the file is indexed. If that fails, it rejects with the `code` and message of `last_error`. */
  async wait(storeId: string, fileId: string, options?: IndexingOptions): Promise<VectorStoreFile> {
    return waitUntilIndexed(this.#settingsFor(options, ['maxIntervalMs']), locate(storeId, fileId).path, options);
  }

  /** Looks a store's file up. It resolves whatever the file's status is, `failed` included. */
  async retrieve(...[first, second, options]: StoreFileArguments): Promise<VectorStoreFile> {
    const { path } = locate(first, second);
    return callForJson(this.#settingsFor(options), { method: 'GET', path }, readStoreFile);
  }

  /** Every file of a store, newest first unless `order` is `asc`. It pages by itself. */
  list(
    storeId: string,
    params: VectorStoreFileListParams = {},
    options?: RequestOptions,
  ): AsyncIterable<VectorStoreFile> {
    return listStored(this.#settingsFor(options), `${storePath(storeId)}/files`, params, ['before', 'filter']);
  }

  /** Takes a file out of a store. It stays in `client.files`. */
  async delete(...[first, second, options]: StoreFileArguments): Promise<Deletion> {
    const { path, fileId } = locate(first, second);
    return callToDelete(this.#settingsFor(options), path, fileId);
  }
}

function storePath(id: unknown): string {
  return `/vector_stores/${pathSegment(id, 'vector store')}`;
}

function locate(first: string, second: StoreFileArguments[1]): { path: string; fileId: string } {
  const namesStore = isObject(second) && 'vector_store_id' in second;
  // `filePath` refuses anything that is not a string.
  const [storeId, fileId] = namesStore ? [second.vector_store_id, first] : [first, second as string];
  return { path: storePath(storeId) + filePath(fileId), fileId };
}
