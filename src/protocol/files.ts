import type { Open } from './open.ts';
import type { Resource } from './resources.ts';

/** What a file is for: `user_data` as input, `assistants` for a vector store, `vision` for an image, `batch` for a batch. */
export type FilePurpose = Open<'user_data' | 'assistants' | 'vision' | 'batch' | 'fine-tune' | 'evals'>;

/** What to upload. */
export interface FileParams {
  /** The content. A `Blob` from `fs.openAsBlob()` is read as it is sent, so it is never whole in memory. */
  file: Blob | ArrayBufferView | ArrayBuffer;
  /** Its name, whose extension tells the server what it is. Needed unless `file` is a `File`. */
  filename?: string | undefined;
  /** What it is for. */
  purpose: FilePurpose;
  /** When the server deletes it. */
  expires_after?: { anchor: Open<'created_at'>; seconds: number } | undefined;
}

/** A file that the server keeps. */
export interface StoredFile extends Resource {
  /** Names the file, as `file_id`. */
  id: string;
  /** The kind of object. */
  object?: Open<'file'>;
  /** The name that it was uploaded under. `download()` gives one that is safe to write. */
  filename?: string;
  /** Its size. */
  bytes?: number;
  /** What it is for. */
  purpose?: FilePurpose;
  /** When it was uploaded, in Unix seconds. */
  created_at?: number;
  /** When it will be deleted, in Unix seconds. */
  expires_at?: number | null;
}

/** Where a list starts, and its order. */
export interface PageParams {
  /** `asc` for oldest first. The server's default is `desc`. */
  order?: 'asc' | 'desc' | undefined;
  /** Starts after the entry with this id. */
  after?: string | undefined;
  /** How many entries each request fetches. It does not limit the loop: use `break` for that. */
  limit?: number | undefined;
}

/** Which files to list. */
export interface FileListParams extends PageParams {
  /** Only the files with this purpose. */
  purpose?: FilePurpose | undefined;
}

/** How a file is cut into passages. */
export type ChunkingStrategy =
  { type: 'auto' } | { type: 'static'; static: { max_chunk_size_tokens: number; chunk_overlap_tokens: number } };

/** What a vector store starts with. */
export interface VectorStoreParams {
  /** A name for people. */
  name?: string | undefined;
  /** What it holds. */
  description?: string | undefined;
  /** Uploaded files to index. */
  file_ids?: readonly string[] | undefined;
  /** How those files are cut up. */
  chunking_strategy?: ChunkingStrategy | undefined;
  /** How long the store may lie unused before it expires. */
  expires_after?: { anchor: Open<'last_active_at'>; days: number } | undefined;
  /** Pairs of your own. */
  metadata?: Record<string, string> | null | undefined;
}

/** An index of files, for the `file_search` tool. */
export interface VectorStore extends Resource {
  /** Names the store, in `vector_store_ids`. */
  id: string;
  /** The kind of object. */
  object?: Open<'vector_store'>;
  /** Its name for people. */
  name?: string | null;
  /** `in_progress` while any of its files is being indexed. */
  status?: Open<'in_progress' | 'completed' | 'expired'>;
  /** How many of its files have each status. */
  file_counts?: Record<'in_progress' | 'completed' | 'failed' | 'cancelled' | 'total', number>;
  /** The storage that it takes. */
  usage_bytes?: number;
  /** When it was made, in Unix seconds. */
  created_at?: number;
  /** When it will expire, in Unix seconds. */
  expires_at?: number | null;
  /** Pairs of your own. */
  metadata?: Record<string, string> | null;
}

/** Which file to add to a vector store. */
export interface VectorStoreFileParams {
  /** An uploaded file. */
  file_id: string;
  /** Values that a search can filter by. */
  attributes?: Record<string, string | number | boolean> | null | undefined;
  /** How it is cut up. */
  chunking_strategy?: ChunkingStrategy | undefined;
}

/** A file in a vector store. */
export interface VectorStoreFile extends Resource {
  /** The id of the uploaded file. */
  id: string;
  /** The kind of object. */
  object?: Open<'vector_store.file'>;
  /** The store. */
  vector_store_id?: string;
  /** A search finds the file once this is `completed`. */
  status?: Open<'in_progress' | 'completed' | 'failed' | 'cancelled'>;
  /** Why indexing failed. */
  last_error?: { code: Open<'server_error' | 'unsupported_file' | 'invalid_file'>; message: string } | null;
  /** Values that a search can filter by. */
  attributes?: Record<string, string | number | boolean> | null;
  /** The storage that it takes. */
  usage_bytes?: number;
  /** When it was added, in Unix seconds. */
  created_at?: number;
}

/** Which vector stores to list. */
export interface VectorStoreListParams extends PageParams {
  /** Ends before the entry with this id. */
  before?: string | undefined;
}

/** Which files of a vector store to list. */
export interface VectorStoreFileListParams extends VectorStoreListParams {
  /** Only the files with this status. */
  filter?: VectorStoreFile['status'] | undefined;
}
