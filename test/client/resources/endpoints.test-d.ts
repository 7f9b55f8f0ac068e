import type { ResponsesClient, StoredItem, WebhookEvent } from 'responses-client';
import { Thread } from 'responses-client/agent';
import { expectTypeOf, test } from 'vitest';

declare const client: ResponsesClient;

test('a compaction and listed items can be sent back as input', async () => {
  const { output } = await client.compact({ model: 'm', input: 'Hi' });
  await client.create({ input: [...output, { role: 'user', content: 'Go on' }] });
  for await (const item of client.inputItems('resp_1')) {
    expectTypeOf(item).toEqualTypeOf<StoredItem>();
    if (item.type === 'function_call') expectTypeOf(item.arguments).toBeString();
    await client.conversations.items.create('conv_1', { items: [item] });
  }
  // @ts-expect-error A compaction needs a model.
  await client.compact({ input: 'Hi' });
});

test('a webhook event narrows on its type', () => {
  const event = {} as WebhookEvent;
  expectTypeOf(event.data).toBeUnknown();
  if (event.type === 'response.failed') expectTypeOf(event.data.id).toBeString();
});

test('a thread takes a socket as its client', async () => {
  expectTypeOf(new Thread(await client.connect(), { model: 'm' })).toEqualTypeOf<Thread>();
});
