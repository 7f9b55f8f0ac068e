import { expect, test } from 'vitest';
import { json, loopback } from '../../support/loopback.ts';
import { failure } from '../../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const upload = (client) => client.files.create({ file: new Blob(['x']), filename: 'a.txt', purpose: 'batch' });
const post = (client) => client.request('POST', '/anything', { body: {} });

test.each([
  ['an upload', 413, undefined, undefined, upload],
  ['an upload', 400, 'request_too_large', undefined, upload],
  ['a new store', 413, undefined, undefined, (client) => client.vectorStores.create({ name: 'a' })],
  ['any endpoint', 413, undefined, undefined, post],
  ['any endpoint', 400, 'context_length_exceeded', true, post],
  ['a response', 413, undefined, true, (client) => client.create(params)],
  ['a compaction', 413, undefined, true, (client) => client.compact(params)],
])('for %s, a %i with the code %s has contextOverflow: %s', async (_, status, code, contextOverflow, send) => {
  const server = await loopback(json({ error: { message: 'No.', code } }, status));
  const error = await failure(send(server.client()));
  expect([error.status, error.contextOverflow, error.retryable]).toEqual([status, contextOverflow, false]);
});
