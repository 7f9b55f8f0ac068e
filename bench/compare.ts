import { type Job, measure, OURS, type Sample } from './measure.ts';

interface Workload {
  title: string;
  job: Job;
  /** The peer that the targets refer to comes first. */
  peers: string[];
  target: { cpuMs: number; rssMb?: number };
}

export interface Comparison extends Workload {
  samples: Record<string, Sample>;
}

const COLUMNS = ['cpuMs', 'againMs', 'rssMb'] as const;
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
  burst: {
    title: '500 streams, writes back to back',
    job: { method: 'stream', model: 'burst 200', count: 500, concurrent: true, warmUp },
    peers: STREAMERS,
    target: { cpuMs: 0.5, rssMb: 0.8 },
  },
  paced: {
    title: '500 streams, a packet for each event',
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

  const [ours, peer] = medians as [Sample, Sample];
  const line = (label: string, cells: string[]): void =>
    console.log(`  ${label.padEnd(22)}${cells.map((cell) => cell.padStart(14)).join('')}`);
  const shown = (value: number, digits: number): string => (Number.isNaN(value) ? '' : value.toFixed(digits));
  const { cpuMs, rssMb = Number.POSITIVE_INFINITY } = workload.target;
  const share = (key: keyof Sample): string => {
    const ratio = ours[key] / peer[key];
    return shown(ratio, 2) + (ratio > (key === 'rssMb' ? rssMb : cpuMs) ? ' MISSED' : '');
  };
  console.log(`\n${workload.title}`);
  line('', ['first, ms', 'again, ms', 'peak RSS, MB']);
  for (const [contender, sample] of Object.entries(samples))
    line(
      contender,
      COLUMNS.map((key) => shown(sample[key], 0)),
    );
  line(`share of ${contenders[1]}`, COLUMNS.map(share));
  return { ...workload, samples };
}
