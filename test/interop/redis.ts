import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { createClient } from '@redis/client';
import { onTestFinished } from 'vitest';
import { freePort } from './programs.ts';

/** A redis-server of the test's own. It and its clients close with the test. */
export async function startRedis() {
  const port = await freePort();
  const folder = mkdtempSync(`${tmpdir()}/redis-`);
  const server = spawn('redis-server', ['--bind', '127.0.0.1', '--port', `${port}`, '--save', ''], {
    cwd: folder,
    stdio: 'ignore',
  });
  await once(server, 'spawn');
  const url = `redis://127.0.0.1:${port}`;
  const clients = [];
  onTestFinished(() => {
    for (const client of clients) client.destroy();
    server.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true });
  });
  async function connect(options = {}) {
    const client = createClient({ url, socket: { reconnectStrategy: 50 }, ...options }).on('error', () => {});
    clients.push(client);
    return client.connect();
  }
  return { url, server, connect, admin: await connect() };
}
