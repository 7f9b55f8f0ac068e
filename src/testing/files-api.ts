import { unescape as percentDecode } from 'node:querystring';
import { asList, type JsonObject } from '../core/json.ts';
import { splitExtension } from '../protocol/file-names.ts';
import { pageOfList } from './input-items.ts';
import type { ScriptedServerOptions } from './options.ts';
import { invalidParameter, missingParameter, Rejection } from './rejection.ts';
import type { RecordedRequest } from './request.ts';

const PURPOSES = ['assistants', 'batch', 'fine-tune', 'vision', 'user_data', 'evals'];
const SEARCHABLE = /^\.(c|cpp|cs|css|docx?|go|html|java|js|json|md|pdf|php|pptx|py|rb|sh|tex|ts|txt)$/i;

interface Upload {
  record: JsonObject;
  content: File;
}

interface Store {
  record: JsonObject;
  files: Map<string, JsonObject>;
}

/** The endpoints of files, vector stores and containers' files. Nothing is searched: the script says what was found. */
export class FilesApi {
  readonly #uploads = new Map<string, Upload>();
  readonly #stores = new Map<string, Store>();
  readonly #scripted: Map<string, string | Uint8Array>;
  readonly #counts = { file: 0, store: 0 };

  constructor({ files = {} }: ScriptedServerOptions) {
    this.#scripted = new Map(Object.entries(files));
  }

  /** Answers, throws a `Rejection`, or gives `undefined` for a route that is not one of these. */
  answer(request: RecordedRequest): Response | undefined {
    const { method, path, url, body } = request;
    // Names and ids take turns in these paths.
    const segments = path.split('/').slice(1);
    const route = segments.map((segment, index) => (index % 2 === 1 ? ':id' : segment)).join('/');
    const [, id = '', , fileId = ''] = segments.map((segment) => percentDecode(segment));
    const maxLimit = route === 'files' ? 10_000 : 100;
    const list = (all: JsonObject[], field: string, wanted: string | null): Response =>
      Response.json(
        pageOfList(wanted ? all.filter((each) => each[field] === wanted) : all, url.searchParams, maxLimit),
      );
    switch (`${method} ${route}`) {
      case 'POST files':
        return Response.json(this.#upload(request));
      case 'GET files':
        return list(recordsOf(this.#uploads), 'purpose', url.searchParams.get('purpose'));
      case 'GET files/:id':
        return Response.json(find(this.#uploads, id, 'File').record);
      case 'GET files/:id/content':
        return this.#content(id);
      case 'GET containers/:id/files/:id/content':
        return this.#content(fileId);
      case 'DELETE files/:id':
        for (const store of this.#stores.values()) store.files.delete(id);
        return remove(this.#uploads, id, 'File', 'file');
      case 'POST vector_stores':
        return Response.json(viewOf(this.#createStore(body)));
      case 'GET vector_stores':
        return list([...this.#stores.values()].map(viewOf), 'status', null);
      case 'GET vector_stores/:id':
        return Response.json(viewOf(this.#index(this.#store(id))));
      case 'DELETE vector_stores/:id':
        return remove(this.#stores, id, 'Vector store', 'vector_store.deleted');
      case 'POST vector_stores/:id/files':
        return Response.json(this.#add(this.#store(id), body));
      case 'GET vector_stores/:id/files':
        return list([...this.#index(this.#store(id)).files.values()], 'status', url.searchParams.get('filter'));
      case 'GET vector_stores/:id/files/:id':
        return this.#poll(this.#store(id), fileId);
      case 'DELETE vector_stores/:id/files/:id':
        return remove(this.#store(id).files, fileId, 'File', 'vector_store.file.deleted');
    }
    return undefined;
  }

  #upload({ form }: RecordedRequest): JsonObject {
    const [content, purpose] = [form?.get('file'), form?.get('purpose')];
    if (!content || typeof content === 'string') throw missingParameter('file');
    if (!purpose) throw missingParameter('purpose');
    if (!PURPOSES.includes(String(purpose))) throw invalidParameter('purpose', 'invalid_value', PURPOSES.join(', '));
    const id = `file-${++this.#counts.file}`;
    const record = { id, object: 'file', bytes: content.size, created_at: now(), filename: content.name, purpose };
    this.#uploads.set(id, { record, content });
    return record;
  }

  #content(id: string): Response {
    const content = this.#scripted.get(id) ?? find(this.#uploads, id, 'File').content;
    return new Response(content as BodyInit, { headers: { 'content-type': 'application/octet-stream' } });
  }

  #store(id: string): Store {
    return find(this.#stores, id, 'Vector store');
  }

  #createStore({ name = null, metadata = {}, file_ids }: JsonObject): Store {
    const id = `vs_${++this.#counts.store}`;
    const store = { record: { id, object: 'vector_store', name, metadata, created_at: now() }, files: new Map() };
    for (const file_id of asList(file_ids)) this.#add(store, { file_id });
    this.#stores.set(id, store);
    return store;
  }

  #add(store: Store, { file_id: id, attributes = {} }: JsonObject): JsonObject {
    if (typeof id !== 'string') throw missingParameter('file_id');
    find(this.#uploads, id, 'File');
    const identity = { id, object: 'vector_store.file', vector_store_id: store.record.id, created_at: now() };
    const file = { ...identity, attributes, status: 'in_progress', last_error: null };
    store.files.set(id, file);
    return file;
  }

  /** Time plays no part: a file is in progress at the first poll, and finished at the second. */
  #poll(store: Store, fileId: string): Response {
    const reply = Response.json(find(store.files, fileId, 'File'), { headers: { 'openai-poll-after-ms': '10' } });
    this.#index(store);
    return reply;
  }

  #index(store: Store): Store {
    for (const [id, file] of store.files) {
      const last_error = indexingError(find(this.#uploads, id, 'File').content);
      Object.assign(file, { status: last_error ? 'failed' : 'completed', last_error });
    }
    return store;
  }
}

function indexingError({ name, size }: File): JsonObject | null {
  if (size === 0) return { code: 'invalid_file', message: 'The file is empty.' };
  if (SEARCHABLE.test(splitExtension(name)[1])) return null;
  return { code: 'unsupported_file', message: 'The file type is not supported.' };
}

function viewOf({ record, files }: Store): JsonObject {
  const count = (status: string): number => [...files.values()].filter((file) => file.status === status).length;
  const counts = ['in_progress', 'completed', 'failed', 'cancelled'].map((status) => [status, count(status)]);
  const file_counts = { ...Object.fromEntries(counts), total: files.size };
  return { ...record, status: count('in_progress') > 0 ? 'in_progress' : 'completed', file_counts };
}

function recordsOf(uploads: Map<string, Upload>): JsonObject[] {
  return [...uploads.values()].map(({ record }) => record);
}

function find<T>(all: Map<string, T>, id: string, kind: string): T {
  const found = all.get(id);
  if (!found) throw new Rejection(`${kind} with id '${id}' not found.`, { status: 404 });
  return found;
}

function remove(all: Map<string, unknown>, id: string, kind: string, object: string): Response {
  find(all, id, kind);
  all.delete(id);
  return Response.json({ id, object, deleted: true });
}

function now(): number {
  return Math.floor(Date.now() / 1000);
}
