// Waits for one background job and picks another's stream up, on a scripted server: npx tsx examples/background.ts
import { ResponsesClient } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';

const server = await scriptedServer(
  [
    'The report is ready.',
    reply.cut('This connection drops half-way, and the stream goes on by itself.', { afterEvents: 8 }),
    'One client reads the start, and another client reads the rest.',
  ],
  { delayMs: 15 },
).listen();
const client = new ResponsesClient(server.clientOptions);
const job = { model: 'scripted', input: 'Write a report.', background: true, store: true };

try {
  const { id, status } = await client.create(job);
  console.log(`The job is ${status}.`);
  console.log((await client.wait(id, { signal: AbortSignal.timeout(60_000) })).output_text);

  for await (const text of client.stream(job).text()) process.stdout.write(text);
  console.log();

  // Leaving the loop closes the connection but not the job. An id and a number are all that it takes to come back.
  const stream = client.stream(job);
  let startingAfter: number | undefined;
  for await (const event of stream) {
    if (event.type !== 'response.output_text.delta') continue;
    process.stdout.write(event.delta);
    startingAfter = event.sequence_number;
    if (event.delta.endsWith(',')) break;
  }
  const resumed = new ResponsesClient(server.clientOptions).resume(stream.snapshot.id, { startingAfter });
  for await (const text of resumed.text()) process.stdout.write(text);
  console.log();
} finally {
  await server.close();
}
