import { describe, expect, test } from 'vitest';
import { json, loopback } from '../../support/loopback.ts';
import { failure } from '../../support/wire.ts';

describe.each([
  ['an upload', (client) => client.files.create({ file: new Blob(['x']), filename: 'a.txt', purpose: 'batch' })],
  ['a new store', (client) => client.vectorStores.create({ name: 'a' })],
  ['a POST to any endpoint', (client) => client.request('POST', '/batches', { body: {} })],
  ['an addition of items', (client) => client.conversations.items.create('conv_1', { items: [] })],
])('%s', (_, send) => {
  test.each([
    [500, 1, true],
    [503, 3, undefined],
    [429, 3, undefined],
  ])('that meets a %i is sent %i times', async (status, times, mayHaveHadEffect) => {
    const server = await loopback(json({ error: { message: 'Sorry.' } }, status));
    const error = await failure(send(server.client()));
    expect([error.status, error.mayHaveHadEffect, server.requests.length]).toEqual([status, mayHaveHadEffect, times]);
  });
});
