import { sleep } from '../../core/abort.ts';
import { numberOption } from '../../core/option-checks.ts';
import { withoutSecrets } from '../../core/secrets.ts';
import { excerpt, ResponsesError } from '../../errors.ts';
import type { VectorStoreFile } from '../../protocol/files.ts';
import { amount } from '../../protocol/reply-headers.ts';
import { HttpCall } from '../call/http-call.ts';
import { runForJson } from '../call/json-call.ts';
import { pollIntervalMs } from '../call/poll-interval.ts';
import type { RequestOptions } from '../settings/options.ts';
import type { Settings } from '../settings/settings.ts';
import { readStored } from './stored.ts';

/** How to wait for a file to be indexed. `signal` ends the wait, not the indexing. */
export interface IndexingOptions extends RequestOptions {
  /** The longest pause between polls. Below it, the server's wish is followed. Default 5,000. */
  maxIntervalMs?: number | undefined;
}

export const readStoreFile = /* @__PURE__ */ readStored<VectorStoreFile>("a vector store's file");

export async function waitUntilIndexed(
  settings: Settings,
  path: string,
  options: IndexingOptions | undefined,
): Promise<VectorStoreFile> {
  const maxIntervalMs = numberOption('maxIntervalMs', options?.maxIntervalMs ?? 5000, 1);
  for (let polls = 0; ; polls++) {
    const call = new HttpCall(settings, { method: 'GET', path });
    const file = await runForJson(call, settings, readStoreFile);
    if (file.status === 'completed') return file;
    if (file.status !== 'in_progress' && file.status !== 'queued')
      throw call.redact(notIndexedError(file, call.secrets));
    const asked = amount(file.http?.headers['openai-poll-after-ms']);
    await sleep(Math.min(asked || pollIntervalMs(polls), maxIntervalMs), settings.signal);
  }
}

function notIndexedError(file: VectorStoreFile, secrets: readonly string[]): ResponsesError {
  const { id, status, last_error: error, http } = file;
  const reason = excerpt(withoutSecrets(String(error?.message ?? `its status is ${status}`), secrets), 500);
  const message = `${excerpt(id)} was not indexed: ${reason.replace(/\.?$/, '.')} Searches will miss it until it is added again.`;
  return new ResponsesError(message, { kind: 'failed', code: error?.code ?? status, body: file, http });
}
