import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { ShellAction, ShellRun } from 'responses-client/agent';

const MAX_TIME_MS = 120_000;
const MAX_OUTPUT_LENGTH = 100_000;

/** Runs commands from `cwd`, in order. They are not confined there: they can do whatever the user can. */
export async function runCommands(cwd: string, action: ShellAction, signal: AbortSignal): Promise<ShellRun[]> {
  const timeoutMs = Math.min(action.timeout_ms ?? MAX_TIME_MS, MAX_TIME_MS);
  const runs: ShellRun[] = [];
  for (const command of action.commands) runs.push(await run(command, cwd, timeoutMs, signal));
  return runs;
}

async function run(command: string, cwd: string, timeoutMs: number, signal: AbortSignal): Promise<ShellRun> {
  signal.throwIfAborted();
  // What a command prints goes to the model, so it does not inherit the key.
  const env = { ...process.env, OPENAI_API_KEY: undefined };
  // A process group of its own, so that stopping it also stops whatever it started.
  const child = spawn(command, { cwd, env, shell: true, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const stop = (): void => {
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // It has already ended.
    }
  };
  const deadline = AbortSignal.timeout(timeoutMs);
  for (const each of [signal, deadline]) each.addEventListener('abort', stop);
  // A process left in the background would hold the pipes open.
  child.once('exit', stop);

  const output = { stdout: '', stderr: '' };
  for (const pipe of ['stdout', 'stderr'] as const) {
    child[pipe].setEncoding('utf8').on('data', (text: string) => {
      if (output[pipe].length > MAX_OUTPUT_LENGTH) return;
      output[pipe] += text;
      if (output[pipe].length > MAX_OUTPUT_LENGTH) output[pipe] += '\n[Any more output was dropped.]';
    });
  }
  await once(child, 'close').finally(() => {
    for (const each of [signal, deadline]) each.removeEventListener('abort', stop);
  });
  const exit_code = child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'];
  return { ...output, outcome: deadline.aborted ? { type: 'timeout' } : { type: 'exit', exit_code } };
}
