// The benchmark's server, in a process of its own. The model name says what to send, as in `deltas 50000`.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { callFrames, deltasOf, messageOf, responseOf, structureOf, textFrames } from './traffic.ts';

const CHUNK_BYTES = 64 * 1024;
const SSE = { 'content-type': 'text/event-stream; charset=utf-8' };

const FRAMES: Record<string, (size: number) => string[]> = {
  deltas: (count) => textFrames([deltasOf(count)]),
  paced: (count) => textFrames([deltasOf(count)]),
  burst: (count) => textFrames([deltasOf(count)]),
  items: (count) => textFrames(deltasOf(count).map((delta) => [delta])),
  event: (size) => textFrames([['x'.repeat(size)]]),
  string: (size) => callFrames(JSON.stringify(structureOf('string', size))),
  objects: (size) => callFrames(JSON.stringify(structureOf('objects', size))),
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
    if (kind !== 'paced' && kind !== 'burst') writes = inChunks(Buffer.concat(writes));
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
    else await new Promise((written) => response.write(bytes, written));
  }
  if (kind === 'cut') response.destroy();
  else if (kind !== 'stall') response.end();
}

const server = createServer(async (request, response) => {
  const body = (await json(request).catch(() => ({ model: '' }))) as { model: string; stream?: boolean };
  const [kind = '', size] = body.model.split(' ');
  if (!(kind in FRAMES)) response.writeHead(400).end('{"error":{"message":"No such model"}}');
  else if (body.stream) await stream(response, kind, Number(size));
  else {
    const answer = responseOf('completed', [messageOf(deltasOf(Number(size)).join(''))]);
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
  }
});
await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }), 'listening');
process.send?.(`http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`);
process.on('disconnect', () => process.exit());
