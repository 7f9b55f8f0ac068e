import { type Job, measure, OURS, type Sample } from './measure.ts';

interface Workload {
  title: string;
  job: Job;
  /** The peer that the targets refer to comes first. */
  peers: string[];
  target: Partial<Sample>;
}

export interface Comparison extends Workload {
  samples: Record<string, Sample>;
}

const STREAMERS = ['openai', 'floor', 'openai-helper', 'vercel-ai'];
const CALLERS = ['openai', 'floor', 'vercel-ai'];
const warmUp = 'deltas 5';

const WORKLOADS: Record<string, Workload> = {
  long: {
    title: 'One stream of 50,000 deltas',
    job: { method: 'stream', model: 'deltas 50000', warmUp },
    peers: STREAMERS,
    target: { cpuMs: 0.5 },
  },
  concurrent: {
    title: '500 concurrent streams of 200 deltas',
    job: { method: 'stream', model: 'paced 200', count: 500, concurrent: true, warmUp },
    peers: STREAMERS,
    target: { cpuMs: 0.5, rssMb: 0.8 },
  },
  create: {
    title: '2,000 sequential create() calls',
    job: { method: 'create', model: 'deltas 50', count: 2000, warmUp },
    peers: CALLERS,
    target: { cpuMs: 0.45 },
  },
  import: { title: 'Cold import and construction', job: {}, peers: CALLERS, target: { cpuMs: 0.25 } },
  first: {
    title: 'Cold start to the end of a first stream',
    job: { method: 'stream', model: 'deltas 20' },
    peers: STREAMERS,
    target: { cpuMs: 0.9 },
  },
  string: {
    title: 'Partials of 200 KB: one long string',
    job: { method: 'partials', model: 'string 200000', warmUp: 'string 50' },
    peers: ['pi-ai'],
    target: { cpuMs: 0.7 },
  },
  objects: {
    title: 'Partials of 200 KB: many small objects',
    job: { method: 'partials', model: 'objects 200000', warmUp: 'objects 50' },
    peers: ['pi-ai'],
    target: { cpuMs: 0.7 },
  },
};

export const COMPARISONS = Object.keys(WORKLOADS);

/** Measures one workload for us and its peers, and prints it. */
export async function compare(baseURL: string, name: string, rounds: number, quick: boolean): Promise<Comparison> {
  const workload = WORKLOADS[name] as Workload;
  const contenders = [OURS, ...workload.peers.slice(0, quick ? 2 : undefined)];
  const medians = await measure(
    baseURL,
    contenders.map((contender) => [contender, workload.job]),
    rounds,
  );
  const samples = Object.fromEntries(contenders.map((contender, i) => [contender, medians[i] as Sample]));

  console.log(`\n${workload.title}`);
  for (const [contender, { cpuMs, rssMb }] of Object.entries(samples)) {
    console.log(
      `  ${contender.padEnd(18)}${cpuMs.toFixed(0).padStart(7)} ms CPU${rssMb.toFixed(0).padStart(6)} MB peak RSS`,
    );
  }
  const [ours, peer] = medians as [Sample, Sample];
  for (const [key, most] of Object.entries(workload.target) as [keyof Sample, number][]) {
    const ratio = ours[key] / peer[key];
    const verdict = ratio <= most ? 'met' : 'MISSED';
    console.log(
      `  ${key === 'cpuMs' ? 'CPU' : 'RSS'} is ${ratio.toFixed(2)} of ${contenders[1]}'s; the target of ${most} is ${verdict}`,
    );
  }
  return { ...workload, samples };
}
