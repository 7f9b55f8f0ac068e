// What pacing adds to create() while no limit is near, in instructions, which a busy machine does not change.
// Needs valgrind and a build: node bench/pacing-cost.mjs
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { devNull } from 'node:os';
import { promisify } from 'node:util';
import { ResponsesClient } from '../dist/index.js';
import { scriptedServer } from '../dist/testing.js';

const [FEW, MANY] = [500, 2500];
const params = { model: 'm', input: 'Hello' };

async function call(baseURL, pace, count) {
  const client = new ResponsesClient({ baseURL, apiKey: 'bench-key', pace });
  for (let i = 0; i < count; i++) await client.create(params);
}

async function instructions(...args) {
  const valgrind = ['--tool=cachegrind', '--cache-sim=no', `--cachegrind-out-file=${devNull}`];
  const node = [process.execPath, '--predictable', import.meta.filename, ...args.map(String)];
  const { stderr } = await promisify(execFile)('valgrind', [...valgrind, ...node]);
  return Number(/I\s+refs:\s+([\d,]+)/.exec(stderr)[1].replaceAll(',', ''));
}

async function compare() {
  // One reply is played again and again, with headers that show both limits far off.
  const scripted = scriptedServer(['Hello there.'], { rateLimits: { requests: 30_000, tokens: 150_000_000 } });
  const reply = await scripted.fetch(`${scripted.baseURL}/responses`, { method: 'POST', body: JSON.stringify(params) });
  const [headers, body] = [Object.fromEntries(reply.headers), await reply.text()];
  const server = createServer((request, response) => {
    request.resume().on('end', () => response.writeHead(200, headers).end(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const baseURL = `http://127.0.0.1:${server.address().port}/v1`;
  // The difference between two runs leaves out starting up.
  const perCall = async (pace) => {
    const [few, many] = await Promise.all([FEW, MANY].map((count) => instructions(baseURL, pace, count)));
    return (many - few) / (MANY - FEW);
  };
  const [off, on] = await Promise.all([false, true].map(perCall));
  server.close();
  const more = ((on / off - 1) * 100).toFixed(1);
  console.log(`Instructions for each create(): ${off.toFixed(0)} unpaced, ${on.toFixed(0)} paced, ${more}% more`);
}

const [baseURL, pace, count] = process.argv.slice(2);
await (baseURL ? call(baseURL, pace === 'true', Number(count)) : compare());
