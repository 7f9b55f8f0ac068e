import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { answers, freePort, programs, startProgram } from './programs.ts';

const here = import.meta.dirname;

/** Starts llama.cpp and Ollama on the tiny model. Tests get their base URLs from `inject`. */
export default async function startServers(project) {
  execFileSync('bash', [join(here, 'install.sh')], { stdio: 'inherit' });
  const folder = mkdtempSync(join(tmpdir(), 'responses-client-'));
  const stops = [];
  const stopAll = async () => {
    await Promise.all(stops.map((stop) => stop()));
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    execFileSync(process.execPath, [join(here, 'tiny-model.mjs'), join(folder, 'tiny.gguf')]);
    project.provide('llama.cpp', await startLlama(folder, stops));
    project.provide('llama.cpp, small window', await startLlama(folder, stops, '-np 1 -c 4096'));
    project.provide('ollama', await startOllama(folder, stops));
  } catch (error) {
    await stopAll();
    throw error;
  }
  return stopAll;
}

export async function startLlama(folder, stops, slots = '-np 2 -c 131072') {
  const port = await freePort();
  const flags = `-a tiny --host 127.0.0.1 --port ${port} --offline --no-ui -t 1 ${slots} -n 512 --cache-ram 0 --reasoning off`;
  const args = ['-m', join(folder, 'tiny.gguf'), ...flags.split(' ')];
  const ready = answers(`http://127.0.0.1:${port}/health`);
  stops.push(await startProgram(join(programs, 'llama-9222/bin/llama-server'), args, { ready }));
  return `http://127.0.0.1:${port}/v1`;
}

export async function startOllama(folder, stops) {
  const host = `127.0.0.1:${await freePort()}`;
  const ollama = join(programs, 'ollama-0.24.0/bin/ollama');
  // Ollama writes a key under HOME.
  const env = { HOME: folder, OLLAMA_HOST: host, OLLAMA_NO_CLOUD: '1', OLLAMA_MODELS: join(folder, 'models') };
  stops.push(await startProgram(ollama, ['serve'], { env, ready: answers(`http://${host}/api/version`) }));
  copyFileSync(join(here, 'Modelfile'), join(folder, 'Modelfile'));
  execFileSync(ollama, ['create', 'tiny', '-f', 'Modelfile'], {
    cwd: folder,
    env: { ...process.env, ...env },
    stdio: 'pipe',
  });
  return `http://${host}/v1`;
}
