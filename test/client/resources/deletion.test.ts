import { expect, test, vi } from 'vitest';
import { drop, json, loopback } from '../../support/loopback.ts';
import { failure } from '../../support/wire.ts';

const notFound = json({ error: { message: 'No such id.' } }, 404);

test.each([
  ['a lost reply', drop],
  ["a gateway's error", json({}, 502)],
])('a 404 after %s means that the delete worked', async (_, first) => {
  const onRetry = vi.fn();
  const conversation = { id: 'conv_1', object: 'conversation' };
  const server = await loopback(first, notFound, first, notFound, first, notFound, json(conversation));
  const client = server.client({ onRetry });
  expect(await client.delete('resp_1')).toEqual({ id: 'resp_1', deleted: true });
  expect(await client.conversations.delete('conv_2')).toEqual({ id: 'conv_2', deleted: true });
  expect(await client.conversations.items.delete('conv_1', 'msg_1')).toEqual(conversation);
  expect(onRetry).toHaveBeenCalledTimes(3);
});

test.each([
  ['at once', [notFound]],
  ['after a 429, which deleted nothing', [json({}, 429), notFound]],
])('a 404 %s is an error', async (_, replies) => {
  expect((await failure((await loopback(...replies)).client().delete('resp_1'))).status).toBe(404);
});
