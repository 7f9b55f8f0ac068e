import { execFile, fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { deltasOf, structureOf, turnAnswer } from './traffic.ts';

/** What one sample does. With no `method`, it only imports and constructs. */
export interface Job {
  method?: 'stream' | 'snapshots' | 'create' | 'partials' | 'turn' | 'relay' | 'relayWeb' | 'relayTurn' | 'relayChat';
  model?: string;
  warmUp?: string;
  count?: number;
  concurrent?: boolean;
  tls?: boolean;
}

export interface Sample {
  cpuMs: number;
  /** The same work a second time in that process. Absent for a cold start. */
  againMs?: number;
  rssMb: number;
  /** What a relay sent to one browser. */
  bytes?: number;
}

export interface Server {
  baseURL: string;
  secureURL: string;
  /** The file of the certificate that `secureURL` shows. */
  certificate: string;
  stop(): void;
}

/** One contender's part in a comparison. */
export interface Entry {
  contender: string;
  job: Job;
  rounds: number;
}

/** Node's flags for each sample, such as `--cpu-prof`. */
const FLAGS = process.env.BENCH_FLAGS?.split(' ') ?? [];
const NEW_CERTIFICATE =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=bench -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert';

export const OURS = 'responses-client';

const run = promisify(execFile);

export async function startServer(): Promise<Server> {
  const cwd = mkdtempSync(join(tmpdir(), 'responses-client-bench-'));
  await run('openssl', NEW_CERTIFICATE.split(' '), { cwd });
  const server = fork(new URL('server.ts', import.meta.url), { cwd, execArgv: [] });
  const [urls] = await once(server, 'message');
  const stop = (): void => {
    server.disconnect();
    rmSync(cwd, { recursive: true });
  };
  return { ...urls, certificate: join(cwd, 'cert'), stop };
}

/** The median sample of each entry. Entries take turns, so that a slow minute is shared out among them. */
export async function measure(server: Server, entries: Entry[]): Promise<Sample[]> {
  const runs = entries.map((entry) => ({ ...entry, expected: digestOf(entry.job), samples: [] as Sample[] }));
  for (let round = 0; runs.some(({ rounds }) => round < rounds); round++) {
    for (const { contender, job, expected, samples } of runs.filter(({ rounds }) => round < rounds)) {
      const baseURL = job.tls ? server.secureURL : server.baseURL;
      const args = [`${import.meta.dirname}/sample.mjs`, contender, baseURL, JSON.stringify({ ...job, expected })];
      // With no other variables, no key, proxy or tracing endpoint of the user's can take part.
      const env = job.tls ? { NODE_EXTRA_CA_CERTS: server.certificate } : {};
      samples.push(JSON.parse((await run(process.execPath, [...FLAGS, ...args], { env })).stdout));
    }
  }
  return runs.map(({ samples }) => medianOf(samples));
}

function digestOf({ model = '' }: Job): string {
  const [kind, ...numbers] = model.split(' ');
  const [size = 0, resultSize = 0, images = 0] = numbers.map(Number);
  const result = (): unknown => {
    if (kind === 'string' || kind === 'objects') return structureOf(kind, size);
    if (kind === 'turn') return turnAnswer({ calls: size, resultSize: size * resultSize, images }).join('');
    return kind === 'event' ? 'x'.repeat(size) : deltasOf(size).join('');
  };
  return createHash('sha256').update(JSON.stringify(result())).digest('hex');
}

function medianOf(samples: Sample[]): Sample {
  const median = (key: string): number => {
    const values = samples.map((sample) => sample[key as keyof Sample] ?? 0).sort((a, b) => a - b);
    return Number(values[values.length >> 1]?.toFixed(1));
  };
  return Object.fromEntries(Object.keys(samples[0] ?? {}).map((key) => [key, median(key)])) as unknown as Sample;
}
