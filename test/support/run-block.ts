import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { Server, Socket } from 'node:net';
import { join } from 'node:path';
import { format } from 'node:util';
import { onTestFinished, vi } from 'vitest';
import { root } from './manual.ts';

/** An empty folder inside the project, so that packages resolve from it. It goes when the test ends. */
export function scratchFolder() {
  mkdirSync(join(root, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(root, '.cache/manual-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/**
 * For the rest of this test, a connection can go only to a server that this process opens from now on. Any other is
 * stopped before it is made, and its address is added to the list that this returns.
 */
export function confineToOwnServers() {
  const servers = new Set();
  const strays = [];
  const { listen } = Server.prototype;
  const { connect } = Socket.prototype;
  vi.spyOn(Server.prototype, 'listen').mockImplementation(function (...args) {
    servers.add(this);
    return listen.apply(this, args);
  });
  vi.spyOn(Socket.prototype, 'connect').mockImplementation(function (...args) {
    // net.connect() hands its arguments over as one list.
    const [{ host, port }] = args.flat();
    const isOwn = [...servers].some((server) => server.address()?.port === Number(port));
    if (isOwn && ['127.0.0.1', 'localhost'].includes(host)) return connect.apply(this, args);
    strays.push(`${host}:${port}`);
    throw new Error(`The test did not open ${host}:${port}.`);
  });
  onTestFinished(() => {
    for (const server of servers) server.close().closeAllConnections?.();
  });
  return strays;
}

/** Runs each block of code as a module of its own, in this process and in an empty folder. Gives what they printed. */
export async function runBlocks(blocks) {
  const folder = scratchFolder();
  const before = process.cwd();
  let printed = '';
  const print = (text) => {
    printed += text;
    return true;
  };
  const spies = [
    vi.spyOn(process.stdout, 'write').mockImplementation(print),
    ...['log', 'warn', 'error'].map((name) =>
      vi.spyOn(console, name).mockImplementation((...args) => void print(`${format(...args)}\n`)),
    ),
  ];
  process.chdir(folder);
  try {
    for (const [index, code] of blocks.entries()) {
      const path = join(folder, `ts-block-${index + 1}.ts`);
      writeFileSync(path, code);
      await import(path);
    }
  } finally {
    process.chdir(before);
    for (const spy of spies) spy.mockRestore();
  }
  return printed;
}
