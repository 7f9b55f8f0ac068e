// A typed value from an ordinary schema, shown while it is written. Run: npx tsx examples/structured-output.ts
import { ResponsesClient, ResponsesError } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';
import { z } from 'zod';

const Recipe = z.object({
  title: z.string(),
  serves: z.int().min(1).default(2),
  steps: z.array(z.object({ text: z.string(), minutes: z.number().optional() })),
});

// What a strict model writes: every key, with null for those that it leaves out.
const written = {
  title: 'Tomato toast',
  serves: null,
  steps: [
    { text: 'Toast the bread', minutes: 3 },
    { text: 'Rub it with tomato', minutes: null },
  ],
};
const server = scriptedServer([
  JSON.stringify(written),
  reply.functionCall('structured_output', { ...written, serves: 0 }),
  reply.functionCall('structured_output', { ...written, serves: 4 }),
  reply.incomplete('{"title":"Tomato to'),
]);
const client = new ResponsesClient(server.clientOptions);
const request = { model: 'scripted', input: 'A quick recipe, please.', schema: Recipe };

console.log('While it is written:');
const stream = client.parseStream(request);
for await (const partial of stream.partials()) console.log(' ', JSON.stringify(partial));
console.log('Validated, with its default:', (await stream.final()).output_parsed);

// For servers that ignore text.format. The first answer is invalid, so it goes back to the model with its issues.
const { output_parsed } = await client.parse({ ...request, mode: 'tool' });
console.log(`\nIn tool mode, after a correction: ${output_parsed.title} for ${output_parsed.serves}`);

try {
  await client.parse({ ...request, max_output_tokens: 16 });
} catch (error) {
  if (!(error instanceof ResponsesError)) throw error;
  console.log(`\n${error.kind}: ${error.message}`);
}
