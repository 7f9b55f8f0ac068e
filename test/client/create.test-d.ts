import type { ModelResponse, ResponseParams, ResponseStream, ResponsesClient } from 'responses-client';
import { expectTypeOf, test } from 'vitest';

declare const client: ResponsesClient;
declare const params: ResponseParams;
declare const either: boolean;

test('`stream` decides what create() gives', async () => {
  expectTypeOf(await client.create({ input: 'Hi', vendor_field: 1 })).toEqualTypeOf<ModelResponse>();
  expectTypeOf(await client.create(params)).toEqualTypeOf<ModelResponse>();
  expectTypeOf(await client.create(JSON.parse('{}'))).toEqualTypeOf<ModelResponse>();
  expectTypeOf(await client.create({ stream: false })).toEqualTypeOf<ModelResponse>();
  expectTypeOf(await client.create({ stream: null })).toEqualTypeOf<ModelResponse>();
  expectTypeOf(await client.create({ stream: undefined })).toEqualTypeOf<ModelResponse>();
  expectTypeOf(await client.create({ ...params, stream: true })).toEqualTypeOf<ResponseStream>();
  expectTypeOf(await client.create({ stream: either })).toEqualTypeOf<ModelResponse | ResponseStream>();
  const perhaps = await client.create({ stream: either ? true : undefined });
  expectTypeOf(perhaps).toEqualTypeOf<ModelResponse | ResponseStream>();
});

test('a client fits an interface that asks only for responses', () => {
  const narrow: { create(params: ResponseParams): Promise<ModelResponse> } = client;
  expectTypeOf(narrow.create).returns.resolves.toEqualTypeOf<ModelResponse>();
});

test('a call that runs no model takes no middleware', () => {
  // @ts-expect-error: it would be a usage error.
  client.cancel('resp_1', { middleware: [] });
  // @ts-expect-error: it would be a usage error.
  client.conversations.retrieve('conv_1', { middleware: [] });
});
