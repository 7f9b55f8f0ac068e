import type { ServerResponse } from 'node:http';
import type { Http2ServerResponse } from 'node:http2';
import type { ResponsesClient } from 'responses-client';
import { type NodeResponse, relay } from 'responses-client/relay';
import { expectTypeOf, test } from 'vitest';
import { z } from 'zod';

declare const client: ResponsesClient;

test("Node's responses fit", () => {
  expectTypeOf<ServerResponse>().toExtend<NodeResponse>();
  expectTypeOf<Http2ServerResponse>().toExtend<NodeResponse>();
});

test('onResponse gets the parsed value with its type', () => {
  relay(client.parseStream({ model: 'm', input: 'Hi', schema: z.object({ n: z.number() }) }), {
    onResponse: ({ output_parsed }) => expectTypeOf(output_parsed).toEqualTypeOf<{ n: number }>(),
  });
});
