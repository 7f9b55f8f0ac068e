import { AsyncLocalStorage } from 'node:async_hooks';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { openAsBlob } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import OpenAI from 'openai';
import { ResponsesClient } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { platform } from '#platform';
import { drop, json, silence } from '../../support/loopback.ts';

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
const upload = (file = EVERY_BYTE) => ({ file, filename: 'a.pdf', purpose: 'user_data' });
const stored = json({ id: 'file-1' });
const all = async (list) => {
  const ids = [];
  for await (const { id } of list) ids.push(id);
  return ids;
};

/** As `loopback()`, but the handlers read the request themselves. */
async function bare(...handlers) {
  const requests = [];
  const server = createServer((request, response) =>
    (handlers[requests.push(request) - 1] ?? handlers.at(-1))(response, request),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const baseURL = `http://127.0.0.1:${server.address().port}/v1`;
  return { requests, client: (options) => new ResponsesClient({ baseURL, maxRetryDelayMs: 5, ...options }) };
}
const afterBody = (handler) => async (response, request) => {
  request.bytes = await buffer(request);
  handler(response);
};

async function kit(options) {
  const server = await scriptedServer([], options).listen();
  onTestFinished(() => server.close());
  return { server, client: new ResponsesClient(server.clientOptions) };
}

async function onDisk(bytes) {
  const folder = await mkdtemp(join(tmpdir(), 'upload-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'a'), bytes);
  return { path: join(folder, 'a'), blob: await openAsBlob(join(folder, 'a')) };
}

const TRANSPORTS = [
  ['undici', {}],
  ['fetch', { fetch: (url, init) => fetch(url, init) }],
];

test('the same arguments make the same requests as in the openai package', async () => {
  const intercept = ({ url }) => {
    const isLast = url.searchParams.has('after');
    return Response.json({ id: 'x', deleted: true, data: [{ id: isLast ? 'b' : 'a' }], has_more: !isLast });
  };
  const { server, client } = await kit({ intercept });
  const requestsOf = async ({ files, vectorStores: stores }) => {
    const from = server.requests.length;
    const file = new File([EVERY_BYTE], 'docs/報告 "3".pdf', { type: 'application/pdf' });
    await files.create({ file, purpose: 'batch', expires_after: { anchor: 'created_at', seconds: 3600 } });
    await files.retrieve('file 1/2');
    await all(files.list({ purpose: 'batch', limit: 1, order: 'asc' }));
    await (await files.content('f')).text();
    await files.delete('f');
    await stores.create({ name: 'n', file_ids: ['f'] });
    await stores.retrieve('vs');
    await all(stores.list({ limit: 1 }));
    await stores.files.create('vs', { file_id: 'f', attributes: { year: 2026 } });
    await stores.files.retrieve('f', { vector_store_id: 'vs' });
    await all(stores.files.list('vs', { filter: 'failed' }, { headers: { 'OpenAI-Beta': 'mine' } }));
    await stores.files.delete('f', { vector_store_id: 'vs' });
    await stores.delete('vs');
    return server.requests.slice(from).map(({ method, url, headers, body, form }) => ({
      line: `${method} ${url.pathname}`,
      query: Object.fromEntries(url.searchParams),
      headers: [headers.accept, headers.authorization, headers['openai-beta'], headers['content-type']?.split(';')[0]],
      body,
      fileType: form?.get('file').type,
    }));
  };
  const ours = await requestsOf(client);
  expect(ours).toHaveLength(16);
  expect(ours).toEqual(await requestsOf(new OpenAI(server.clientOptions)));
});

describe.each(TRANSPORTS)('through %s', (_, transport) => {
  test('bytes of every kind go up and come back whole', async () => {
    const { server } = await kit();
    const client = new ResponsesClient({ ...server.clientOptions, ...transport, headers: { 'content-type': 'a/b' } });
    const bytes = Buffer.concat([Buffer.from([0xff, 0xfe, 0xef, 0xbb, 0xbf]), randomBytes(2_200_000)]);
    const view = new DataView(new Uint8Array([1, 2, 3, 4]).buffer, 1, 2);
    for (const [file, expected] of [
      [(await onDisk(bytes)).blob, bytes],
      [view, Buffer.from([2, 3])],
      [new ArrayBuffer(0), Buffer.alloc(0)],
    ]) {
      const { id } = await client.files.create(upload(file));
      expect(expected.equals(Buffer.from(await (await client.files.content(id)).arrayBuffer()))).toBe(true);
      expect(expected.equals((await client.download({ file_id: id })).bytes)).toBe(true);
    }
  });

  test('an upload that outlasts timeoutMs but moves is not stopped, and reports in its own context', async () => {
    class SlowFile extends Blob {
      slice(...range) {
        return { arrayBuffer: () => sleep(400).then(() => super.slice(...range).arrayBuffer()) };
      }
    }
    const { client } = await bare(afterBody(stored));
    const [context, seen, totalBytes] = [new AsyncLocalStorage(), [], 5 * 2 ** 20];
    const onProgress = (progress) => seen.push({ ...progress, user: context.getStore() });
    await context.run('earlier', () => client(transport).files.create(upload()));
    const file = new SlowFile([new Uint8Array(totalBytes)]);
    await context.run('me', () => client(transport).files.create(upload(file), { timeoutMs: 1500, onProgress }));
    expect(seen).toEqual(
      Array.from({ length: 80 }, (_, index) => ({ sentBytes: (index + 1) * 65_536, totalBytes, user: 'me' })),
    );
  });

  test('an upload that nobody reads times out, and has not been read ahead', async () => {
    const { client, requests } = await bare(silence);
    let sent = 0;
    const options = { timeoutMs: 500, onProgress: ({ sentBytes }) => (sent = sentBytes) };
    const sending = client(transport).files.create(upload(new Uint8Array(48 * 2 ** 20)), options);
    await expect(sending).rejects.toMatchObject({ kind: 'timeout', retryable: false });
    expect(sent).toBeLessThan(24 * 2 ** 20);
    expect(requests).toHaveLength(1);
  });

  test('a rejected upload is sent again whole, and one that may have arrived is not', async () => {
    const { client, requests } = await bare(...[json({}, 429), stored, drop, json({}, 502)].map(afterBody));
    expect(await client(transport).files.create(upload())).toEqual({ id: 'file-1' });
    expect(requests[1].bytes).toEqual(requests[0].bytes);
    expect(requests[1].headers['content-length']).toBe(String(requests[1].bytes.length));
    await expect(client(transport).files.create(upload())).rejects.toThrow('may have been stored');
    await expect(client(transport).files.create(upload())).rejects.toMatchObject({ status: 502, retryable: false });
    expect(requests).toHaveLength(4);
  });

  test('a file that has changed since it was opened is named as the cause', async () => {
    const { path, blob } = await onDisk('one');
    await writeFile(path, 'another');
    const { client } = await bare(silence);
    await expect(client(transport).files.create(upload(blob))).rejects.toMatchObject({
      kind: 'usage',
      message: expect.stringContaining('cannot be read'),
    });
  });

  test('a reply is decompressed, a rejection is read as text, and an empty reply has no body', async () => {
    const zipped = (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(EVERY_BYTE));
    const { client } = await bare(zipped, json({ error: { message: '見つからない id' } }, 404), (response) =>
      response.writeHead(204).end(),
    );
    const reply = await client(transport).files.content('f');
    expect([Buffer.from(await reply.arrayBuffer()), reply.headers.get('content-encoding')]).toEqual([EVERY_BYTE, null]);
    await expect(client(transport).files.content('f')).rejects.toThrow('見つからない');
    expect((await client(transport).request('DELETE', '/x')).status).toBe(204);
  });

  test('content that is cut or stalls fails, and download() tries again', async () => {
    const half = (then) => (response) =>
      response.writeHead(200, { 'content-length': 9 }).write('abc', () => then(response));
    const cut = half((response) => setTimeout(drop, 50, response));
    const whole = (response) => response.writeHead(200, { 'content-type': 'Text/CSV; charset=utf-8' }).end('a,b');
    const { client } = await bare(cut, half(silence), cut, whole);
    const read = async (options) => (await client(transport).files.content('f', options)).text();
    await expect(read()).rejects.toMatchObject({ kind: 'connection' });
    await expect(read({ idleTimeoutMs: 50 })).rejects.toMatchObject({ kind: 'timeout' });
    expect(await client(transport).download({ file_id: 'f', filename: '../a' })).toEqual({
      bytes: new TextEncoder().encode('a,b'),
      filename: 'a',
      mediaType: 'text/csv',
    });
  });
});

describe('files.create()', () => {
  test('where fetch takes no stream, sends a Blob and reports at the end', async () => {
    vi.spyOn(platform, 'streamsUploads', 'get').mockReturnValue(false);
    const server = scriptedServer();
    const [fetch, onProgress] = [vi.fn(server.fetch), vi.fn()];
    const client = new ResponsesClient({ ...server.clientOptions, fetch });
    expect(await client.files.create(upload(), { onProgress })).toMatchObject({ bytes: 256 });
    expect(fetch.mock.calls[0][1].body).toBeInstanceOf(Blob);
    expect(onProgress.mock.calls).toEqual([[{ sentBytes: 256, totalBytes: 256 }]]);
  });

  test.each(['отчёт 報告 😀.pdf', 'a"; name="purpose\r\n\r\nb.txt'])('keeps the name %j as text', async (filename) => {
    const { client } = await kit();
    expect(await client.files.create({ ...upload(), filename })).toMatchObject({ filename, purpose: 'user_data' });
  });

  test('is stopped by its signal, and not by a hook that throws', async () => {
    const { client } = await bare(silence, afterBody(stored));
    const stop = new AbortController();
    const onWarning = vi.fn();
    const hooked = client({ onWarning });
    const stopped = hooked.files.create(upload(), {
      signal: stop.signal,
      onProgress: () => setTimeout(() => stop.abort(), 200),
    });
    await expect(stopped).rejects.toMatchObject({ kind: 'aborted' });
    await hooked.files.create(upload(), { onProgress: () => JSON.parse('') });
    expect(onWarning.mock.calls).toMatchObject([[{ code: 'hook_failed' }]]);
  });

  test.each([
    [{ file: 'a.pdf' }, 'openAsBlob'],
    [{ file: new Blob(['a']), filename: undefined }, 'no name'],
    [{ file: undefined }, '{ file, filename, purpose }'],
    [{ onProgress() {} }, 'last argument'],
  ])('refuses %o', async (fields, words) => {
    const { client, server } = await kit();
    await expect(client.files.create({ ...upload(), ...fields })).rejects.toThrow(words);
    expect(server.requests).toEqual([]);
  });
});

describe('vector stores', () => {
  test('a file is indexed, listed and removed', async () => {
    const { client } = await kit();
    const { files, vectorStores: stores } = client;
    const ids = [(await files.create(upload())).id, (await files.create(upload())).id];
    const store = await stores.create({ file_ids: [ids[0]] });
    expect(await stores.files.create(store.id, { file_id: ids[1] })).toMatchObject({ status: 'in_progress' });
    expect(await stores.files.wait(store.id, ids[1])).toMatchObject({ id: ids[1], status: 'completed' });
    expect(await all(stores.files.list(store.id, { limit: 1, order: 'asc' }))).toEqual(ids);
    await stores.files.delete(store.id, ids[0]);
    expect(await stores.retrieve(store.id)).toMatchObject({ status: 'completed', file_counts: { total: 1 } });
    await files.delete(ids[1]);
    expect([await all(files.list()), await all(stores.files.list(store.id))]).toEqual([[ids[0]], []]);
    await stores.delete(store.id);
    await expect(stores.retrieve(store.id)).rejects.toMatchObject({ status: 404 });
  });

  test('wait() rejects with last_error', async () => {
    const { client } = await kit();
    const file = await client.files.create({ ...upload(), filename: 'a.zip' });
    const store = await client.vectorStores.create({ file_ids: [file.id] });
    await expect(client.vectorStores.files.wait(store.id, file.id)).rejects.toMatchObject({
      kind: 'failed',
      code: 'unsupported_file',
      message: expect.stringContaining('not supported'),
    });
  });

  test('wait() takes no other status for success, and its signal ends a pause that the server asked for', async () => {
    const pausing = json({ id: 'f', status: 'in_progress' }, 200, { 'openai-poll-after-ms': '4000' });
    const { client, requests } = await bare(json({ id: 'f', status: 'cancelled' }), pausing);
    const { files } = client().vectorStores;
    await expect(files.wait('vs', 'f')).rejects.toMatchObject({ kind: 'failed', code: 'cancelled' });
    await expect(files.wait('vs', 'f', { signal: AbortSignal.timeout(800) })).rejects.toMatchObject({
      kind: 'aborted',
    });
    expect(requests).toHaveLength(2);
  });

  test('a store that may have been made is not made again, and an error under a 200 is no store', async () => {
    const { client, requests } = await bare(drop, json({ error: { message: 'No room.', code: 'invalid_request' } }));
    await expect(client().vectorStores.create()).rejects.toThrow('may have been made');
    expect(requests).toHaveLength(1);
    await expect(client().vectorStores.retrieve('vs')).rejects.toThrow('No room.');
  });
});

describe('download()', () => {
  const chart = { container_id: 'cntr/1', file_id: 'cfile_1', filename: 'chart.png' };

  test("gets a container's file", async () => {
    const { client, server } = await kit({ files: { cfile_1: EVERY_BYTE } });
    expect(await client.download(chart)).toEqual({
      bytes: new Uint8Array(EVERY_BYTE),
      filename: 'chart.png',
      mediaType: 'image/png',
    });
    expect(server.requests[0].path).toBe('/containers/cntr%2F1/files/cfile_1/content');
  });

  test('keeps to maxBodySize, and refuses what is no file', async () => {
    const { server } = await kit({ files: { cfile_1: EVERY_BYTE } });
    const under = (maxBodySize) => new ResponsesClient({ ...server.clientOptions, limits: { maxBodySize } });
    for (const file of [chart, { base64: EVERY_BYTE.toString('base64') }]) {
      expect((await under(256).download(file)).bytes).toEqual(new Uint8Array(EVERY_BYTE));
      await expect(under(255).download(file)).rejects.toMatchObject({ kind: 'limit' });
    }
    await expect(under(9).download({ base64: '%' })).rejects.toMatchObject({ kind: 'protocol' });
    await expect(under(9).download(undefined)).rejects.toMatchObject({ kind: 'usage' });
  });
});

describe('request()', () => {
  test('sends JSON or a form with the key and the query', async () => {
    const { client, server } = await kit({ intercept: () => Response.json({ id: 'b' }, { status: 201 }) });
    const reply = await client.request('POST', 'batches?a=1&a=2', { body: { n: 1 }, query: { v: 'x y' } });
    expect([reply.status, await reply.json()]).toEqual([201, { id: 'b' }]);
    const form = new FormData();
    form.append('model', 'm');
    form.append('file', new Blob([EVERY_BYTE]), 'a.wav');
    await (await client.request('put', '/audio', { body: form })).text();
    expect(server.requests).toMatchObject([
      {
        path: '/batches',
        url: { search: '?v=x+y&a=1&a=2' },
        headers: { authorization: 'Bearer scripted-key' },
        body: { n: 1 },
      },
      { method: 'PUT', body: { model: 'm', file: { filename: 'a.wav', bytes: 256 } } },
    ]);
  });

  test('repeats a GET, and not a POST that may have arrived; its errors hide the key', async () => {
    const { client, requests } = await bare(
      drop,
      json({}),
      drop,
      json({ error: { message: 'Bad sk-0123456789' } }, 401),
    );
    await (await client().request('GET', '/x')).text();
    await expect(client().request('POST', '/x')).rejects.toMatchObject({ kind: 'connection', retryable: false });
    const error = await client({ apiKey: 'sk-0123456789' })
      .request('GET', '/x')
      .catch((thrown) => thrown);
    expect([error.status, requests.length]).toEqual([401, 4]);
    expect(error.message).not.toContain('0123456789');
  });

  test('refuses a path that is not below the base URL, and a body that it would garble', async () => {
    const server = scriptedServer();
    const client = new ResponsesClient(server.clientOptions);
    const paths = [
      'http://a.test/x',
      '//a.test',
      '\\\\a.test',
      '/../x',
      '/a/%2E%2e/x',
      '/..%2fx',
      '/.\t./x',
      '/a#b',
      '',
      undefined,
    ];
    const mistakes = [
      ...paths.map((path) => ['GET', path]),
      ...['{}', new Blob([]), new Uint8Array(1), new URLSearchParams()].map((body) => ['POST', '/x', { body }]),
      ['GET', '/x', { body: {} }],
      ['/x'],
    ];
    for (const args of mistakes) await expect(client.request(...args)).rejects.toMatchObject({ kind: 'usage' });
    expect(server.requests).toEqual([]);
  });
});
