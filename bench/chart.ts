import type { Comparison } from './compare.ts';
import { OURS } from './measure.ts';

const [LEFT, SCALE, ROW, TOP] = [290, 380, 30, 56];

/** Our CPU as a share of the peer's, one bar for each workload, as SVG. */
export function chart(comparisons: Comparison[]): string {
  const bottom = TOP + comparisons.length * ROW;
  const rows = comparisons.map(({ title, samples, peers: [peer = ''], target }, index) => {
    const share = (samples[OURS]?.cpuMs ?? 0) / (samples[peer]?.cpuMs ?? 1);
    const [y, mark] = [TOP + index * ROW, LEFT + (target.cpuMs ?? 0) * SCALE];
    return [
      `<text x="${LEFT - 10}" y="${y + 14}" text-anchor="end">${title}</text>`,
      `<rect x="${LEFT}" y="${y}" width="${SCALE}" height="20" fill="#e3e6ea"/>`,
      `<rect x="${LEFT}" y="${y}" width="${(share * SCALE).toFixed(1)}" height="20" fill="#2563eb"/>`,
      `<path d="M${mark} ${y - 3}v26" stroke="#111" stroke-width="2"/>`,
      `<text x="${LEFT + SCALE + 10}" y="${y + 14}">${share.toFixed(2)} of ${peer}</text>`,
    ].join('');
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="790" height="${bottom + 6}" font-family="sans-serif" font-size="13">`,
    '<title>CPU time of responses-client as a share of its peer’s</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    `<text x="${LEFT}" y="22" font-weight="bold">CPU time as a share of the peer’s (shorter is better)</text>`,
    `<text x="${LEFT}" y="41" fill="#555">Blue: responses-client. Grey: the peer. Black mark: the target.</text>`,
    ...rows,
    '</svg>\n',
  ].join('\n');
}
