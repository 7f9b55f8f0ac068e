import { type } from 'arktype';
import type { ResponseStream, ResponsesClient } from 'responses-client';
import { expectTypeOf, test } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';

declare const client: ResponsesClient;
const schema = z.object({ size: z.string().transform(Number), tags: z.array(z.object({ name: z.string() })) });

test('output_parsed has the type that the schema gives', async () => {
  expectTypeOf((await client.parse({ schema })).output_parsed).toEqualTypeOf<z.output<typeof schema>>();
  expectTypeOf((await client.parse({ schema: type({ 'a?': 'number' }) })).output_parsed).toEqualTypeOf<{
    a?: number;
  }>();
  const beside = { validator: mini.string(), jsonSchema: { type: 'string' } };
  expectTypeOf((await client.parse({ schema: beside })).output_parsed).toEqualTypeOf<string>();
  expectTypeOf((await client.parse({ schema: { type: 'string' } })).output_parsed).toBeUnknown();
});

test('plain JSON Schema can be typed as an interface or a record, or come from zod', async () => {
  interface Document {
    type?: string;
  }
  await client.parse({ schema: {} as Document });
  await client.parse({ schema: {} as Record<string, unknown> });
  await client.parse({ schema: z.toJSONSchema(schema) });
});

test("a server's own fields do not cost the inference", async () => {
  const { output_parsed } = await client.parse({ schema, mode: 'tool', top_k: 3 });
  expectTypeOf(output_parsed.size).toBeNumber();
});

test('partials have the type before transforms, with every key optional', async () => {
  const stream = client.parseStream({ schema });
  for await (const partial of stream.partials()) {
    expectTypeOf(partial).toEqualTypeOf<{
      readonly size?: string;
      readonly tags?: readonly { readonly name?: string }[];
    }>();
  }
  expectTypeOf((await stream.final()).output_parsed.size).toBeNumber();
  expectTypeOf(stream).toExtend<ResponseStream>();
});

test('a schema is required, and must be able to describe itself', async () => {
  // @ts-expect-error There is no schema.
  await client.parse({ input: 'Hello' });
  // @ts-expect-error zod/mini gives no JSON Schema.
  await client.parse({ schema: mini.string() });
});
