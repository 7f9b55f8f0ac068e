import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ResponsesClient } from 'responses-client';
import { createRecorder, replayServer, scriptedServer } from 'responses-client/testing';
import { expect, onTestFinished, test } from 'vitest';

async function scratchFile() {
  const folder = await mkdtemp(join(tmpdir(), 'recording-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  return join(folder, 'files.json');
}

async function roundTrip(options, file) {
  const client = new ResponsesClient(options);
  const { id } = await client.files.create({ file, filename: 'a.png', purpose: 'vision' });
  return (await client.download({ file_id: id })).bytes;
}

test('an upload is matched by its content, and a reply that is not text replays byte for byte', async () => {
  const [server, recorder, file] = [await scriptedServer().listen(), createRecorder(), await scratchFile()];
  onTestFinished(() => server.close());
  const bytes = Uint8Array.from({ length: 256 }, (_, byte) => 255 - byte);
  expect(await roundTrip({ ...server.clientOptions, fetch: recorder.fetch }, bytes)).toEqual(bytes);
  await recorder.save(file);

  const { clientOptions } = await replayServer(file);
  await expect(roundTrip(clientOptions, bytes.toReversed())).rejects.toThrow("with this 'file'");
  expect(await roundTrip(clientOptions, bytes)).toEqual(bytes);
});

test('an upload leaves its length to fetch, which would otherwise send it twice', async () => {
  const lengths = [];
  const recorder = createRecorder(async (_, { headers }) => {
    lengths.push(headers.get('content-length'));
    return Response.json({ id: 'f' });
  });
  const client = new ResponsesClient({ baseURL: 'http://127.0.0.1:0/v1', fetch: recorder.fetch });
  await client.files.create({ file: new Uint8Array(9), filename: 'a.png', purpose: 'vision' });
  expect(lengths).toEqual([null]);
});

test('the key is masked in a reply that is not text', async () => {
  const [recorder, file] = [
    createRecorder(async () => new Response(Buffer.from('\xff sk-0123456789', 'latin1'))),
    await scratchFile(),
  ];
  const options = { baseURL: 'http://127.0.0.1:0/v1', apiKey: 'sk-0123456789', fetch: recorder.fetch };
  await new ResponsesClient(options).download({ file_id: 'f' });
  await recorder.save(file);
  expect(atob(JSON.parse(await readFile(file, 'utf8')).attempts[0].base64)).toBe('\xff REDACTED');
});

test('version 1, which kept the whole path of these endpoints, still replays', async () => {
  const file = await scratchFile();
  const exchange = { request: 'GET /v1/files/f', requestBody: {}, status: 200, headers: {}, body: ['{"id":"f"}'] };
  await writeFile(file, JSON.stringify({ version: 1, exchanges: [exchange] }));
  expect(await new ResponsesClient((await replayServer(file)).clientOptions).files.retrieve('f')).toEqual({ id: 'f' });
});

test('a dialect whose server keeps no files answers 404', async () => {
  const { clientOptions } = scriptedServer([], { dialect: 'ollama' });
  await expect(roundTrip(clientOptions, new Uint8Array(1))).rejects.toMatchObject({ status: 404 });
});
