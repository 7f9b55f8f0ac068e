import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Where install.sh puts what it installs. */
export const programs = process.env.INTEROP_DIR ?? join(homedir(), '.cache', 'responses-client');

/** A loopback port that was free a moment ago. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts a program and waits until `ready()` is true. Returns the function that stops it. */
export async function startProgram(command, args, { env = {}, ready }) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  let log = '';
  for (const output of [child.stdout, child.stderr]) {
    output.on('data', (chunk) => {
      log = (log + chunk).slice(-4000);
    });
  }
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  const stop = async (signal) => {
    child.kill(signal);
    await exited;
  };
  const deadline = Date.now() + 60_000;
  while (!(await ready().catch(() => false))) {
    if (child.exitCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error(`${command} did not start:\n${log}`);
    }
    await sleep(100);
  }
  return stop;
}

export const answers = (url) => async () => (await fetch(url)).ok;
