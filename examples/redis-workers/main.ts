// Two processes resume one approval, and the tool runs once. Needs redis-server on PATH.
// npm ci --prefix examples/redis-workers && npx tsx examples/redis-workers/main.ts
import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Thread } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { connect } from '../support/connect.ts';
import { openShop } from './shop.ts';

const folder = await mkdtemp(join(tmpdir(), 'redis-workers-'));
const redisSocket = join(folder, 'redis.sock');
const redisServer = spawn('redis-server', ['--port', '0', '--unixsocket', redisSocket, '--save', ''], {
  cwd: folder,
  stdio: 'ignore',
});
await once(redisServer, 'spawn').catch(async (cause) => {
  await rm(folder, { recursive: true });
  throw new Error('This example starts a Redis of its own. Install redis-server.', { cause });
});
process.once('exit', () => redisServer.kill());
const { client, model, close } = await connect([
  reply.functionCall('refund', { order: 'A-17' }),
  'Your money is on its way back.',
]);

try {
  while (!existsSync(redisSocket)) {
    if (redisServer.exitCode !== null) throw new Error('redis-server stopped before it was ready.');
    await sleep(20);
  }
  const { redis, options } = await openShop(redisSocket, model);
  try {
    const thread = new Thread(client, options);
    const { status, pending } = await thread.send('Please refund order A-17.').final();
    await redis.set(`thread:${thread.id}`, JSON.stringify(thread));
    console.log(`Saved a thread that is ${status}.`);

    if (pending.length > 0) await race([redisSocket, client.baseURL, model, thread.id]);

    const latest = Thread.restore(client, await redis.get(`thread:${thread.id}`), options);
    console.log(`Refunds paid: ${await redis.lLen('refunds')}. Calls still waiting: ${latest.pending.length}.`);
  } finally {
    await redis.close();
  }
} finally {
  await close();
  redisServer.kill();
  await rm(folder, { recursive: true, force: true });
}

async function race(args: string[]): Promise<void> {
  const workers = [1, 2].map(() => fork(new URL('worker.ts', import.meta.url), args));
  const finished = Promise.all(
    workers.map(async (worker) => {
      const [code] = await once(worker, 'exit');
      if (code !== 0) throw new Error(`Worker ${worker.pid} failed.`);
    }),
  );
  try {
    await Promise.race([finished, Promise.all(workers.map((worker) => once(worker, 'message')))]);
    for (const worker of workers) worker.send('go');
    await finished;
  } finally {
    for (const worker of workers) worker.kill();
  }
}
