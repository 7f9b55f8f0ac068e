// How the cost of a long thread grows with the bytes that it sends.
import { strictEqual } from 'node:assert';
import { z } from 'zod';
import { defineTool, Thread } from '../dist/agent.js';
import { ResponsesClient } from '../dist/index.js';

const TURNS = 1000;
const BLOCK = 250;

const weather = defineTool({
  name: 'get_weather',
  parameters: z.object({ city: z.string() }),
  execute: ({ city }) => ({ city, celsius: 18, sky: 'clear' }),
});

/** The body of the nth response: reasoning, then a call and an answer by turns. */
function bodyOf(n: number): string {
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
  const response = { id: `resp_${n}`, status: 'completed', output: [reasoning, item] };
  return `data: ${JSON.stringify({ type: 'response.completed', response })}\n\n`;
}

/** Runs one thread against a stand-in for the network that only counts, so that the time is the client's. */
async function measure(chain: boolean, turns: number): Promise<object[]> {
  let requests = 0;
  let bytes = 0;
  const fetch = async (_: unknown, init?: RequestInit): Promise<Response> => {
    bytes += Buffer.byteLength(String(init?.body));
    return new Response(bodyOf(++requests), { headers: { 'content-type': 'text/event-stream' } });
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
    const [ms, megabytes] = [(user + system) / 1000, bytes / 1e6];
    rows.push({
      turns: `${first}-${first + BLOCK - 1}`,
      'MB sent': Number(megabytes.toFixed(2)),
      'CPU ms': Math.round(ms),
      'ms per MB': Number((ms / megabytes).toFixed(1)),
    });
  }
  strictEqual(requests, turns * 2);
  return rows;
}

for (const chain of [false, true]) {
  // Warms up the compiler.
  await measure(chain, chain ? TURNS : BLOCK);
  console.log(`\nA thread of ${TURNS} turns, ${chain ? 'chained' : 'replayed'}`);
  console.table(await measure(chain, TURNS));
}
