import { execFile, fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { deltasOf, structureOf } from './traffic.ts';

/** What one sample does. With no `method`, it only imports and constructs. */
export interface Job {
  method?: 'stream' | 'create' | 'partials';
  model?: string;
  warmUp?: string;
  count?: number;
  concurrent?: boolean;
}

export interface Sample {
  cpuMs: number;
  /** The same work a second time in that process. `NaN` for a cold start. */
  againMs: number;
  rssMb: number;
}

/** Node's flags for each sample, such as `--cpu-prof`. */
const FLAGS = process.env.BENCH_FLAGS?.split(' ') ?? [];

export const OURS = 'responses-client';

export async function startServer(): Promise<{ baseURL: string; stop(): void }> {
  const server = fork(new URL('server.ts', import.meta.url), { execArgv: [] });
  const [baseURL] = await once(server, 'message');
  return { baseURL, stop: () => server.disconnect() };
}

/** The median sample of each entry. Entries take turns, so that a slow minute is shared out among them. */
export async function measure(
  baseURL: string,
  entries: [contender: string, job: Job][],
  rounds: number,
): Promise<Sample[]> {
  const runs = entries.map(([contender, job]) => ({
    args: [
      `${import.meta.dirname}/sample.mjs`,
      contender,
      baseURL,
      JSON.stringify({ ...job, expected: digestOf(job) }),
    ],
    samples: [] as Sample[],
  }));
  for (let round = 0; round < rounds; round++) {
    for (const { args, samples } of runs) {
      const { stdout } = await promisify(execFile)(process.execPath, [...FLAGS, ...args], { env: {} });
      samples.push(JSON.parse(stdout));
    }
  }
  return runs.map(({ samples }) => ({
    cpuMs: median(samples.map((sample) => sample.cpuMs)),
    againMs: median(samples.map((sample) => sample.againMs)),
    rssMb: median(samples.map((sample) => sample.rssMb)),
  }));
}

function digestOf({ model = '' }: Job): string {
  const [kind, digits = '0'] = model.split(' ');
  const size = Number(digits);
  const text = (): string => (kind === 'event' ? 'x'.repeat(size) : deltasOf(size).join(''));
  const result = kind === 'string' || kind === 'objects' ? structureOf(kind, size) : text();
  return createHash('sha256').update(JSON.stringify(result)).digest('hex');
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}
