// Extracts data from many documents under a rate limit and a budget. Results go to a file as they come, so a run that
// was stopped goes on where it left off. Run: npx tsx examples/batch.ts [results.jsonl] [dollars for this run]
import { appendFileSync, mkdtempSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type ModelResponse, ResponsesClient, ResponsesError } from 'responses-client';
import { budget } from 'responses-client/middleware';
import { scriptedServer } from 'responses-client/testing';
import { z } from 'zod';

const WORKERS = 16;
const Invoice = z.object({ customer: z.string(), total: z.number() });
const documents = Array.from({ length: 200 }, (_, i) => ({
  id: `invoice-${i}`,
  text: `Customer ${i} owes ${i * 3} euros.`,
}));

const server = scriptedServer(
  ({ body }) => {
    const [, customer, total] = /(Customer \d+) owes (\d+)/.exec(JSON.stringify(body.input)) ?? [];
    return JSON.stringify({ customer, total: Number(total) });
  },
  { rateLimits: { requests: 50, windowMs: 1000 } },
);
const client = new ResponsesClient(server.clientOptions);

// Made-up rates. docs/cost.md shows real ones.
const price = ({ usage }: ModelResponse) => usage && usage.input_tokens * 0.0001 + usage.output_tokens * 0.0004;

/** The ids that have a result. A crash can leave half a line at the end, which is cut off and done again. */
function finishedIn(file: string): Set<string> {
  const bytes = readFileSync(file, { flag: 'a+' });
  const whole = bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
  truncateSync(file, whole.length);
  const lines = String(whole)
    .split('\n')
    .filter((line) => line.trim());
  return new Set(lines.map((line) => JSON.parse(line).id));
}

async function run(file: string, maxUsd: number): Promise<void> {
  const cap = budget({ maxUsd, price });
  const finished = finishedIn(file);
  const todo = documents.filter(({ id }) => !finished.has(id)).values();
  const progress = () => `${finished.size} of ${documents.length} done, $${cap.spentUsd.toFixed(2)} spent`;
  let stop: ResponsesError | undefined;
  console.log(`Starting with ${finished.size} done and $${maxUsd} to spend.`);

  async function work(): Promise<void> {
    for (const { id, text } of todo) {
      if (stop) return;
      try {
        const request = { model: 'scripted', instructions: 'Extract the invoice.', input: text, schema: Invoice };
        const { output_parsed } = await client.parse(request, { middleware: [cap] });
        appendFileSync(file, `${JSON.stringify({ id, ...output_parsed })}\n`);
        finished.add(id);
      } catch (error) {
        if (!(error instanceof ResponsesError)) throw error;
        if (error.kind === 'budget' || error.outOfQuota) stop = error;
        else console.error(`\n${id} is left for the next run: ${error.message}`);
      }
      if (process.stdout.isTTY) process.stdout.write(`${progress()}\r`);
    }
  }
  await Promise.all(Array.from({ length: WORKERS }, work));
  console.log(`${progress()}.${stop ? ` Stopped: ${stop.code}.` : ''}`);
}

const [file, dollars = '5'] = process.argv.slice(2);
if (file) await run(file, Number(dollars));
else {
  const folder = mkdtempSync(join(tmpdir(), 'batch-'));
  await run(join(folder, 'results.jsonl'), 0.5);
  await run(join(folder, 'results.jsonl'), 5);
  console.log(`${server.requests.length} requests in all.`);
  rmSync(folder, { recursive: true });
}
