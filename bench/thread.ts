// How the cost of a long thread grows with the bytes that it sends.
import { strictEqual } from 'node:assert';
import { z } from 'zod';
import { defineTool, Thread } from '../dist/agent.js';
import { ResponsesClient } from '../dist/index.js';
import { shown, table } from './report.ts';

const TURNS = 1000;
const BLOCK = 250;

const weather = defineTool({
  name: 'get_weather',
  parameters: z.object({ city: z.string() }),
  execute: ({ city }) => ({ city, celsius: 18, sky: 'clear' }),
});

/** The body of the nth response: reasoning, then a call and an answer by turns. */
function bodyOf(n: number, store: boolean): string {
  const reasoning = { type: 'reasoning', id: `rs_${n}`, summary: [], encrypted_content: 'x'.repeat(400) };
  const item =
    n % 2 === 1
      ? {
          type: 'function_call',
          id: `fc_${n}`,
          call_id: `call_${n}`,
          name: 'get_weather',
          arguments: '{"city":"Paris"}',
        }
      : {
          type: 'message',
          id: `msg_${n}`,
          role: 'assistant',
          content: [{ type: 'output_text', text: 'It is clear.' }],
        };
  const response = { id: `resp_${n}`, status: 'completed', store, output: [reasoning, item] };
  return `data: ${JSON.stringify({ type: 'response.completed', response })}\n\n`;
}

/** Runs one thread against a stand-in for the network that only counts, so that the time is the client's. */
async function measure(chain: boolean, turns: number): Promise<{ ms: number; megabytes: number }[]> {
  let requests = 0;
  let bytes = 0;
  const fetch = async (_: unknown, init?: RequestInit): Promise<Response> => {
    bytes += Buffer.byteLength(String(init?.body));
    return new Response(bodyOf(++requests, chain), { headers: { 'content-type': 'text/event-stream' } });
  };
  const client = new ResponsesClient({ baseURL: 'http://127.0.0.1/v1', apiKey: 'none', fetch });
  const thread = new Thread(client, { model: 'm', tools: [weather], chain });

  const rows = [];
  for (let first = 1; first <= turns; first += BLOCK) {
    bytes = 0;
    const start = process.cpuUsage();
    for (let turn = 0; turn < BLOCK; turn++) {
      strictEqual((await thread.send('What is the weather in Paris?').final()).text, 'It is clear.');
    }
    const { user, system } = process.cpuUsage(start);
    rows.push({ ms: (user + system) / 1000, megabytes: bytes / 1e6 });
  }
  strictEqual(requests, turns * 2);
  return rows;
}

// The first run of each warms up the compiler.
const replayed = await measure(false, BLOCK).then(() => measure(false, TURNS));
const chained = await measure(true, TURNS).then(() => measure(true, TURNS));
const rows = replayed.map(({ ms, megabytes }, i) => [
  `${shown(i * BLOCK + 1)}–${shown((i + 1) * BLOCK)}`,
  ...[shown(megabytes), shown(ms), shown(ms / megabytes, 1)],
  ...[shown(Number(chained[i]?.megabytes), 1), shown(Number(chained[i]?.ms))],
]);
console.log(table(['Turns', 'Replayed: MB sent', 'CPU, ms', 'ms for each MB', 'Chained: MB sent', 'CPU, ms'], rows));
