import { type Job, measure, OURS, type Server } from './measure.ts';
import { shown, table } from './report.ts';

const SERIES: [title: string, method: Job['method'], kind: string, sizes: number[]][] = [
  ['Deltas', 'stream', 'deltas', [50_000, 500_000]],
  ['Items', 'stream', 'items', [5_000, 50_000]],
  ['Items, with `snapshot` read at each event', 'snapshots', 'items', [3_000, 30_000]],
  ['Logprobs, with `snapshot` read at each event', 'snapshots', 'logprobs', [8_000, 80_000]],
  ['Characters in one event', 'stream', 'event', [3_000_000, 30_000_000]],
  ['Partials of one long string', 'partials', 'string', [20_000, 200_000, 2_000_000]],
  ['Partials of many small objects', 'partials', 'objects', [20_000, 200_000, 2_000_000]],
];

/** What ten times the work costs. These are second runs, since compiling is a fixed cost that flatters a first one. */
export async function growth(server: Server, rounds: number): Promise<string> {
  const rows: string[][] = [];
  const list = (values: number[], digits = 0): string => values.map((value) => shown(value, digits)).join('; ');
  for (const [title, method, kind, sizes] of SERIES) {
    const jobs = sizes.map((size) => ({ method, model: `${kind} ${size}`, warmUp: `${kind} 50` }));
    const samples = await measure(
      server,
      jobs.map((job) => ({ contender: OURS, job, rounds })),
    );
    const costs = samples.map(({ againMs }) => Number(againMs));
    const steps = costs.slice(1).map((cost, i) => cost / Number(costs[i]));
    rows.push([title, list(sizes), list(costs), list(steps, 1)]);
  }
  return table(['Work', 'Sizes', 'CPU, ms', 'Growth'], rows);
}
