import { spawn } from 'node:child_process';
import { once } from 'node:events';

const MAX_OUTPUT_CHARS = 20_000;

export type CommandResult = { output: string; exitCode: number } | { output: string; signal: string };

/** Runs a command from `cwd`. It is not confined there: it can do whatever the user can. */
export async function runCommand(command: string, cwd: string, abort: AbortSignal): Promise<CommandResult> {
  abort.throwIfAborted();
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
  abort.addEventListener('abort', stop);
  // A process left in the background would hold the pipes open.
  child.once('exit', stop);

  let output = '';
  let dropped = 0;
  for (const pipe of [child.stdout, child.stderr]) {
    pipe.setEncoding('utf8').on('data', (text: string) => {
      const kept = text.slice(0, MAX_OUTPUT_CHARS - output.length);
      output += kept;
      dropped += text.length - kept.length;
    });
  }
  await once(child, 'close').finally(() => abort.removeEventListener('abort', stop));
  if (dropped > 0) output += `\n[${dropped} more characters]`;
  return child.exitCode === null ? { output, signal: String(child.signalCode) } : { output, exitCode: child.exitCode };
}
