// npm run bench -- [--rounds N] [--quick] [--chart FILE] [name ...]
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { chart } from './chart.ts';
import { COMPARISONS, type Comparison, compare } from './compare.ts';
import { growth } from './growth.ts';
import { startServer } from './measure.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '7' },
    quick: { type: 'boolean', default: false },
    chart: { type: 'string' },
  },
});
const all = [...COMPARISONS, 'growth', 'thread', 'endurance', 'pacing'];
const names = positionals.length > 0 ? positionals : all;
const rounds = Number(values.rounds);
if (!names.every((name) => all.includes(name))) throw new Error(`The benchmarks are ${all.join(', ')}.`);

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, medians of ${rounds}`);
const { baseURL, stop } = await startServer();
const script = (...args: string[]) =>
  execFileSync(process.execPath, args, { cwd: import.meta.dirname, env: {}, stdio: 'inherit' });
const comparisons: Comparison[] = [];
try {
  for (const name of names) {
    if (name === 'growth') await growth(baseURL, rounds);
    else if (name === 'thread') script('thread.ts');
    else if (name === 'pacing') script('pacing.ts');
    else if (name === 'endurance') script('--expose-gc', 'endurance.mjs', baseURL);
    else comparisons.push(await compare(baseURL, name, rounds, values.quick));
  }
} finally {
  stop();
}
if (values.chart) writeFileSync(values.chart, chart(comparisons));
