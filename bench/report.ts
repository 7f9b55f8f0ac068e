// The figures as Markdown, which is printed and can be written into the manual.
import { readFileSync, writeFileSync } from 'node:fs';
import { OURS, type Sample } from './measure.ts';
import { WORKLOADS, type Workload } from './workloads.ts';

/** The median sample of each contender, by workload. */
export type Results = Record<string, Record<string, Sample>>;

export interface Comparison extends Workload {
  name: string;
  samples: Record<string, Sample>;
}

const HEADINGS: Record<string, string> = {
  [OURS]: 'Ours',
  openai: '`openai`',
  floor: 'Floor',
  'openai-helper': '`responses.stream()`',
  'vercel-ai': '`ai`',
  'openai-agents': '`@openai/agents`',
  'pi-ai': 'pi-ai',
};

/** The workloads that the README names. */
const HEADLINES = ['turn', 'images', 'long', 'tls', 'create', 'import'];

export const shown = (value: number, digits = 0): string =>
  value.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits });

export function table(headings: string[], rows: string[][]): string {
  const widths = headings.map((heading, i) => Math.max(heading.length, ...rows.map((row) => row[i]?.length ?? 0)));
  const line = (cells: string[]): string =>
    `| ${widths.map((width, i) => (cells[i] ?? '').padEnd(width)).join(' | ')} |`;
  return [headings, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

export function comparisonsIn(results: Results): Comparison[] {
  return Object.entries(WORKLOADS).flatMap(([name, workload]) => {
    const samples = results[name];
    return samples ? [{ ...workload, name, samples }] : [];
  });
}

/** Our figures as shares of those of the workload's first peer. */
export function sharesOf({ samples, peers: [peer = ''] }: Comparison, keys: (keyof Sample)[]): number[] {
  const share = (key: keyof Sample): number => Number(samples[OURS]?.[key]) / Number(samples[peer]?.[key]);
  return keys.map(share).filter(Number.isFinite);
}

/** The tables that these results fill, by the name of their place in the manual. */
export function tablesOf(results: Results): Record<string, string> {
  const all = comparisonsIn(results);
  const against = (peer: string): Comparison[] => all.filter(({ peers }) => peers[0] === peer);
  const tables = {
    openai: comparisonTable(against('openai'), ['cpuMs', 'againMs']),
    memory: comparisonTable(
      all.filter(({ showsMemory }) => showsMemory),
      ['rssMb'],
    ),
    partials: comparisonTable(against('pi-ai'), ['cpuMs', 'againMs']),
    relays: comparisonTable(against('vercel-ai'), ['cpuMs', 'againMs']),
    bytes: comparisonTable(against('vercel-ai'), ['bytes']),
  };
  return Object.fromEntries(Object.entries(tables).filter(([, text]) => text !== ''));
}

export function headlinesOf(results: Results): string {
  const rows = comparisonsIn(results)
    .filter(({ name }) => HEADLINES.includes(name))
    .map((each) => [each.title, ...sharesOf(each, ['cpuMs', 'againMs']).map((share) => shown(share, 2))]);
  return table(['Work', 'In a new process', 'Again'], rows);
}

function comparisonTable(comparisons: Comparison[], keys: (keyof Sample)[]): string {
  if (comparisons.length === 0) return '';
  const measured = (contender: string): boolean => comparisons.some(({ samples }) => contender in samples);
  const [ours = '', peer = '', ...others] = Object.keys(HEADINGS).filter(measured);
  const rows = comparisons.map((comparison) => {
    const cell = (contender: string): string =>
      keys
        .flatMap((key) => comparison.samples[contender]?.[key] ?? [])
        .map((value) => shown(value))
        .join(' / ');
    const shares = sharesOf(comparison, keys).map((share) => shown(share, 2));
    return [comparison.title, cell(ours), cell(peer), `**${shares.join(' / ')}**`, ...others.map(cell)];
  });
  const heading = (contender: string): string => HEADINGS[contender] ?? contender;
  return table(['Work', heading(ours), heading(peer), 'Share', ...others.map(heading)], rows);
}

/** Replaces what stands between `<!-- bench: name -->` and `<!-- /bench -->` in a page, for each name given. */
export function fillIn(page: URL, sections: Record<string, string>): void {
  const text = readFileSync(page, 'utf8').replace(/<!-- bench: (\w+) -->.*?<!-- \/bench -->/gs, (old, name) =>
    name in sections ? `<!-- bench: ${name} -->\n\n${sections[name]}\n\n<!-- /bench -->` : old,
  );
  writeFileSync(page, text);
}
