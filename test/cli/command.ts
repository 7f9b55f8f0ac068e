import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished, vi } from 'vitest';

/** Runs `responses-client` from its source. It is stopped with the test. */
export function runCommand(args, env = {}) {
  const child = spawn(process.execPath, ['--import', 'tsx', 'src/cli/main.ts', ...args], {
    env: { ...process.env, BRIDGE_UPSTREAM_KEY: '', BRIDGE_TOKEN: '', ...env },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const printed = (pattern) => vi.waitUntil(() => pattern.exec(output.stdout), { timeout: 25_000 });
  return { child, output, printed, exitCode: once(child, 'close').then(([code]) => code) };
}

export async function startBridge(upstream, env = {}) {
  const command = runCommand(['bridge', '--upstream', upstream, '--port', '0'], env);
  const [, baseURL] = await command.printed(/Serving (\S+)\/responses/);
  return { ...command, baseURL };
}
