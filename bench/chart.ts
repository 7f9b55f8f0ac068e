import { type Comparison, sharesOf } from './report.ts';

const [LEFT, SCALE, ROW, TOP] = [310, 360, 30, 56];
const COLOURS = ['#1d4ed8', '#7fb0f5'];

/** Our CPU as a share of the peer's, one bar for each workload, as SVG. */
export function chart(comparisons: Comparison[]): string {
  const bottom = TOP + comparisons.length * ROW;
  const rows = comparisons.map((comparison, index) => {
    const { title, peers } = comparison;
    const peer = peers[0] === 'vercel-ai' ? 'ai' : peers[0];
    const shares = sharesOf(comparison, ['cpuMs', 'againMs']);
    const [y, height] = [TOP + index * ROW, 20 / shares.length];
    const bar = (share: number, i: number): string =>
      `<rect x="${LEFT}" y="${y + i * height}" width="${(Math.min(share, 1) * SCALE).toFixed(1)}" height="${height}" fill="${COLOURS[i]}"/>`;
    return [
      `<text x="${LEFT - 10}" y="${y + 14}" text-anchor="end">${title}</text>`,
      `<rect x="${LEFT}" y="${y}" width="${SCALE}" height="20" fill="#e3e6ea"/>`,
      ...shares.map(bar),
      `<text x="${LEFT + SCALE + 10}" y="${y + 14}">${shares.map((share) => share.toFixed(2)).join(', ')} of ${peer}</text>`,
    ].join('');
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="830" height="${bottom + 6}" font-family="sans-serif" font-size="13">`,
    '<title>CPU time of responses-client as a share of its peer’s</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    `<text x="${LEFT}" y="22" font-weight="bold">CPU time as a share of the peer’s (shorter is better)</text>`,
    `<text x="${LEFT}" y="41" fill="#555">Dark: first run. Light: the same again.</text>`,
    ...rows,
    '</svg>\n',
  ].join('\n');
}
