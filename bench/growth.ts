import { type Job, measure, OURS } from './measure.ts';

const MAX_GROWTH = 12;

const SERIES: [title: string, method: Job['method'], kind: string, sizes: number[]][] = [
  ['Deltas', 'stream', 'deltas', [50_000, 500_000]],
  ['Items', 'stream', 'items', [5_000, 50_000]],
  ['Characters in one event', 'stream', 'event', [3_000_000, 30_000_000]],
  ['Partials of one long string', 'partials', 'string', [20_000, 200_000, 2_000_000]],
  ['Partials of many small objects', 'partials', 'objects', [20_000, 200_000, 2_000_000]],
];

/** Prints what ten times the work costs. */
export async function growth(baseURL: string, rounds: number): Promise<void> {
  console.log('\nGrowth');
  for (const [title, method, kind, sizes] of SERIES) {
    const jobs = sizes.map((size): [string, Job] => [OURS, { method, model: `${kind} ${size}`, warmUp: `${kind} 50` }]);
    const samples = await measure(baseURL, jobs, rounds);
    console.log(`  ${title}: ${sizes.map((size) => size.toLocaleString('en')).join(', ')}`);
    // Compiling is a fixed cost, which flatters the growth of a first run.
    for (const [label, key] of [
      ['first', 'cpuMs'],
      ['again', 'againMs'],
    ] as const) {
      const costs = samples.map((sample) => sample[key]);
      const steps = costs.slice(1).map((cost, i) => cost / (costs[i] ?? Number.NaN));
      const verdict = steps.every((step) => step <= MAX_GROWTH) ? '' : ' MISSED';
      const list = (values: number[], digits: number): string =>
        values.map((value) => value.toFixed(digits)).join(', ');
      console.log(`    ${label}: ${list(costs, 0)} ms, growth ${list(steps, 1)}${verdict}`);
    }
  }
}
