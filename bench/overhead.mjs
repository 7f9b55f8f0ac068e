// What pacing and middleware add to create(), in instructions, which a busy machine does not change. It needs valgrind.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { devNull } from 'node:os';
import { promisify } from 'node:util';
import { ResponsesClient } from '../dist/index.js';

const [FEW, MANY] = [500, 2500];
const params = { model: 'm', input: 'Hello' };

const passOn = (request, next) => next(request);
const SETUPS = {
  'The defaults': {},
  '`pace: false`': { pace: false },
  'Three middlewares that do nothing': { middleware: [passOn, passOn, passOn] },
};

async function call(baseURL, setup, count) {
  const client = new ResponsesClient({ baseURL, apiKey: 'bench-key', ...SETUPS[setup] });
  for (let i = 0; i < count; i++) await client.create(params);
}

async function instructions(...args) {
  const valgrind = ['--tool=cachegrind', '--cache-sim=no', `--cachegrind-out-file=${devNull}`];
  const node = [process.execPath, '--predictable', import.meta.filename, ...args.map(String)];
  const { stderr } = await promisify(execFile)('valgrind', [...valgrind, ...node]);
  return Number(/I\s+refs:\s+([\d,]+)/.exec(stderr)[1].replaceAll(',', ''));
}

async function compare() {
  // Imported here, so that the processes which are counted do not load them.
  const [{ scriptedServer }, { shown, table }] = [await import('../dist/testing.js'), await import('./report.ts')];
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
  const costs = [];
  for (const setup of Object.keys(SETUPS)) {
    const [few, many] = await Promise.all([FEW, MANY].map((count) => instructions(baseURL, setup, count)));
    costs.push((many - few) / (MANY - FEW));
  }
  server.close();
  const rows = Object.keys(SETUPS).map((setup, i) => [setup, shown(costs[i]), shown(costs[i] / costs[0], 3)]);
  console.log(table(['Client', 'Instructions for each `create()`', 'Share'], rows));
}

const [baseURL, setup, count] = process.argv.slice(2);
await (baseURL ? call(baseURL, setup, Number(count)) : compare());
