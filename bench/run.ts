// npm run bench -- [--rounds N] [--quick] [--write] [name ...]
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { chart } from './chart.ts';
import { growth } from './growth.ts';
import { measure, OURS, type Sample, startServer } from './measure.ts';
import { comparisonsIn, fillIn, headlinesOf, type Results, tablesOf } from './report.ts';
import { WORKLOADS, type Workload } from './workloads.ts';

/** The peers after these are several times slower, and would take most of the time if they had more than one round. */
const CLOSE_PEERS = 2;
const GROWTH_ROUNDS = 3;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '5' },
    quick: { type: 'boolean', default: false },
    write: { type: 'boolean', default: false },
  },
});
const rounds = Number(values.rounds);
const file = (path: string): URL => new URL(path, import.meta.url);
const script = (...args: string[]): string =>
  execFileSync(process.execPath, args, { cwd: import.meta.dirname, env: { PATH: process.env.PATH } })
    .toString()
    .trim();

/** These measure this package alone, and each gives its section of the manual. */
const SECTIONS: Record<string, () => string | Promise<string>> = {
  growth: () => growth(server, Math.min(rounds, GROWTH_ROUNDS)),
  thread: () => script('thread.ts'),
  endurance: () => script('--expose-gc', 'endurance.mjs', server.baseURL),
  pacing: () => script('pacing.ts'),
  overhead: () => script('overhead.mjs'),
};

const all = [...Object.keys(WORKLOADS), ...Object.keys(SECTIONS)];
// Counting instructions needs valgrind, and is slow.
const names = positionals.length > 0 ? positionals : all.filter((name) => name !== 'overhead');
if (!names.every((name) => all.includes(name))) throw new Error(`The benchmarks are ${all.join(', ')}.`);
if (!(rounds >= 1)) throw new Error('--rounds takes a number from 1 up.');

async function compare({ job, peers }: Workload): Promise<Record<string, Sample>> {
  const contenders = [OURS, ...peers.slice(0, values.quick ? CLOSE_PEERS : undefined)];
  const entries = contenders.map((contender, i) => ({ contender, job, rounds: i <= CLOSE_PEERS ? rounds : 1 }));
  const samples = await measure(server, entries);
  return Object.fromEntries(contenders.map((contender, i) => [contender, samples[i] as Sample]));
}

/** Adds to the figures of earlier runs, so that one workload can be measured again by itself. */
function write(measured: Results, sections: Record<string, string>): void {
  const results = { ...JSON.parse(readFileSync(file('results.json'), 'utf8')), ...measured };
  writeFileSync(file('results.json'), `${JSON.stringify(results, null, 2)}\n`);
  writeFileSync(file('../docs/performance.svg'), chart(comparisonsIn(results)));
  fillIn(file('../docs/performance.md'), { ...tablesOf(results), ...sections });
  fillIn(file('../README.md'), { headlines: headlinesOf(results) });
}

function describeRun(): string {
  const { dependencies } = JSON.parse(readFileSync(file('package.json'), 'utf8'));
  const peers = Object.entries(dependencies).map(([name, version]) => `\`${name}\` ${version}`);
  const machine = `Node ${process.versions.node} and ${cpus().length} cores of an ${cpus()[0]?.model}`;
  return `Measured on ${machine}, with \`--rounds ${rounds}\`.\nThe other packages are ${peers.join(', ')}.`;
}

const server = await startServer();
const results: Results = {};
const sections: Record<string, string> = {};
try {
  for (const name of names) {
    const [workload, start] = [WORKLOADS[name], performance.now()];
    if (workload) results[name] = await compare(workload);
    else sections[name] = (await SECTIONS[name]?.()) ?? '';
    if (workload) sections.machine = describeRun();
    // Written as it goes, so that a failure does not cost the figures before it.
    if (values.write) write(results, sections);
    console.error(`${name} took ${((performance.now() - start) / 1000).toFixed(0)} s`);
  }
} finally {
  server.stop();
  for (const [name, text] of Object.entries({ ...tablesOf(results), ...sections }))
    console.log(`\n### ${name}\n\n${text}`);
}
