// The benchmark's server, in a process of its own. The model name says what to send, as in `deltas 50000`.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo, Server } from 'node:net';
import { json } from 'node:stream/consumers';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { visit } from './browser.ts';
import {
  answerFrames,
  deltasOf,
  messageOf,
  responseOf,
  stepFrames,
  structureOf,
  textFrames,
  turnAnswer,
} from './traffic.ts';

const CHUNK_BYTES = 64 * 1024;
const EVENTS_PER_SECOND = 50;
const SSE = { 'content-type': 'text/event-stream; charset=utf-8' };

const FRAMES: Record<string, (size: number) => string[]> = {
  deltas: (count) => textFrames([deltasOf(count)]),
  paced: (count) => textFrames([deltasOf(count)]),
  burst: (count) => textFrames([deltasOf(count)]),
  timed: (count) => textFrames([deltasOf(count)]),
  logprobs: (count) => textFrames([deltasOf(count)], { hasLogprobs: true }),
  items: (count) => textFrames(deltasOf(count).map((delta) => [delta])),
  event: (size) => textFrames([['x'.repeat(size)]]),
  string: (size) => answerFrames(JSON.stringify(structureOf('string', size))),
  objects: (size) => answerFrames(JSON.stringify(structureOf('objects', size))),
  cut: (count) => textFrames([deltasOf(count)]).slice(0, count),
  stall: (count) => textFrames([deltasOf(count)]).slice(0, count),
};

const cache = new Map<string, Buffer[]>();

/** Encoded once, so that the server stays ahead of its clients. */
function writesFor(kind: string, size: number): Buffer[] {
  const key = `${kind} ${size}`;
  let writes = cache.get(key);
  if (!writes) {
    writes = (FRAMES[kind]?.(size) ?? []).map((frame) => Buffer.from(frame));
    if (!['paced', 'burst', 'timed'].includes(kind)) writes = inChunks(Buffer.concat(writes));
    cache.set(key, writes);
  }
  return writes;
}

function inChunks(whole: Buffer): Buffer[] {
  const length = Math.ceil(whole.length / CHUNK_BYTES);
  return Array.from({ length }, (_, i) => whole.subarray(i * CHUNK_BYTES, (i + 1) * CHUNK_BYTES));
}

async function stream(response: ServerResponse, kind: string, size: number): Promise<void> {
  response.writeHead(200, SSE);
  for (const bytes of writesFor(kind, size)) {
    if (response.destroyed) return;
    // Node sends the writes of one turn together, each still an HTTP chunk of its own.
    if (kind === 'burst') response.write(bytes);
    else if (kind === 'paced') await nextTurn(response.write(bytes));
    else if (kind === 'timed') await sleep(1000 / EVENTS_PER_SECOND, response.write(bytes));
    else await new Promise((written) => response.write(bytes, written));
  }
  if (kind === 'cut') response.destroy();
  else if (kind !== 'stall') response.end();
}

interface Item {
  type?: string;
  output?: string;
  encrypted_content?: string;
  content?: { image_url?: string }[];
}

/** Calls the tool until the history holds `calls` results. Nothing is stored, so each request must bring all of it. */
function step(response: ServerResponse, input: Item[], calls: number): void {
  const results = input.filter(({ type }) => type === 'function_call_output');
  const resultSize = results.reduce((sum, { output = '' }) => sum + output.length, 0);
  const parts = input.flatMap(({ content }) => content ?? []);
  const images = parts.filter(({ image_url: url = '' }) => url.length > 1_000_000).length;
  const inputTokens = Math.round(100 + resultSize / 3 + 250 * results.length + 1000 * images);
  const seen = { calls: input.filter((item) => item.encrypted_content).length, resultSize, images };
  const frames =
    results.length < calls ? stepFrames(results.length, inputTokens) : textFrames([turnAnswer(seen)], { inputTokens });
  response.writeHead(200, SSE);
  for (const frame of frames) response.write(frame);
  response.end();
}

async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const body = (await json(request).catch(() => ({ model: '' }))) as {
    model: string;
    stream?: boolean;
    input: Item[];
    count: number;
    port: number;
  };
  const [kind = '', size] = body.model.split(' ');
  if (request.url === '/v1/visit') {
    const visits = Array.from({ length: body.count }, () => visit(body.port, body.model));
    response.end(JSON.stringify(await Promise.all(visits)));
  } else if (kind === 'turn') step(response, body.input, Number(size));
  else if (!(kind in FRAMES)) response.writeHead(400).end('{"error":{"message":"No such model"}}');
  else if (body.stream) await stream(response, kind, Number(size));
  else {
    const whole = responseOf('completed', [messageOf(deltasOf(Number(size)).join(''))]);
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(whole));
  }
}

async function listen(scheme: string, server: Server): Promise<string> {
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }), 'listening');
  return `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

// Whoever starts this process has put the two files in its directory.
const identity = { key: readFileSync('key'), cert: readFileSync('cert') };
process.send?.({
  baseURL: await listen('http', createServer(answer)),
  secureURL: await listen('https', createSecureServer(identity, answer)),
});
process.on('disconnect', () => process.exit());
