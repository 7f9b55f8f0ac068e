// How the cost of parseStream().partials() grows with the size of the answer. Run: npx tsx bench/partials.ts
import { deepStrictEqual } from 'node:assert';
import { ResponsesClient } from 'responses-client';
import { z } from 'zod';

const SIZES = [20_000, 200_000, 2_000_000];
const DELTA_LENGTH = 4;
const EVENTS_PER_CHUNK = 500;
const ROUNDS = 5;

const schema = z.object({
  text: z.string(),
  rows: z.array(z.object({ id: z.int(), name: z.string(), note: z.string().optional() })),
});

const rowsOf = (size: number) =>
  Array.from({ length: size / 40 }, (_, index) => ({ id: 100_000 + index, name: 'abcde' }));
const WORKLOADS: Record<string, (size: number) => z.output<typeof schema>> = {
  'one long string': (size) => ({ text: 'word '.repeat(size / 5), rows: [] }),
  'many small objects': (size) => ({ text: '', rows: rowsOf(size) }),
};

/** The SSE body of a response that writes `text`, encoded ahead of time so that only the client is measured. */
function chunksOf(text: string): Uint8Array[] {
  const place = { item_id: 'msg_1', output_index: 0, content_index: 0 };
  const events: object[] = [{ type: 'response.created', response: { id: 'resp_1', status: 'in_progress' } }];
  for (let at = 0; at < text.length; at += DELTA_LENGTH) {
    events.push({ type: 'response.output_text.delta', ...place, delta: text.slice(at, at + DELTA_LENGTH) });
  }
  const message = { type: 'message', id: 'msg_1', role: 'assistant', content: [{ type: 'output_text', text }] };
  events.push({ type: 'response.completed', response: { id: 'resp_1', status: 'completed', output: [message] } });

  const frames = events.map((event, sequence_number) => `data: ${JSON.stringify({ ...event, sequence_number })}\n\n`);
  return Array.from({ length: Math.ceil(frames.length / EVENTS_PER_CHUNK) }, (_, index) =>
    Buffer.from(frames.slice(index * EVENTS_PER_CHUNK, (index + 1) * EVENTS_PER_CHUNK).join('')),
  );
}

/** A function that reads `value` `repeats` times, checks it, and gives the CPU time of one reading. */
function sampler(value: z.output<typeof schema>, repeats: number): () => Promise<{ ms: number; partials: number }> {
  const chunks = chunksOf(JSON.stringify({ ...value, rows: value.rows.map((row) => ({ ...row, note: null })) }));
  const fetch = async (): Promise<Response> => {
    const unsent = chunks.values();
    const body = new ReadableStream({
      pull(controller) {
        const next = unsent.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
    });
    return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
  };
  const client = new ResponsesClient({ baseURL: 'http://127.0.0.1/v1', apiKey: 'none', fetch });

  return async () => {
    let last: unknown;
    let partials = 0;
    const start = process.cpuUsage();
    for (let repeat = 0; repeat < repeats; repeat++) {
      for await (last of client.parseStream({ model: 'm', input: 'Go', schema }).partials()) partials++;
    }
    const { user, system } = process.cpuUsage(start);
    deepStrictEqual(last, value);
    return { ms: (user + system) / 1000 / repeats, partials: partials / repeats };
  };
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

for (const [name, make] of Object.entries(WORKLOADS)) {
  // Small sizes are repeated until they are long enough to time, and to meet their share of garbage collection.
  const cases = SIZES.map((size) => ({
    size,
    sample: sampler(make(size), Math.ceil(1_000_000 / size)),
    times: [] as number[],
    partials: 0,
  }));
  for (let round = 0; round <= ROUNDS; round++) {
    for (const each of cases) {
      const { ms, partials } = await each.sample();
      each.partials = partials;
      // The first round warms up the compiler.
      if (round > 0) each.times.push(ms);
    }
  }
  console.log(name);
  console.table(
    cases.map(({ size, times, partials }, index) => ({
      KB: size / 1000,
      partials,
      'CPU ms': Number(median(times).toFixed(1)),
      growth: index === 0 ? '' : Number((median(times) / median(cases[index - 1]?.times ?? [])).toFixed(1)),
    })),
  );
}
