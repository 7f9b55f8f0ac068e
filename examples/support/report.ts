// What the scripted server says in examples/files.ts.
import { fileURLToPath } from 'node:url';
import { reply } from 'responses-client/testing';

export const samplePdf = fileURLToPath(new URL('report.pdf', import.meta.url));

const bars = [80, 95, 120].map(
  (value, index) => `<rect x="${10 + 50 * index}" y="${130 - value}" width="40" height="${value}"/>`,
);
export const files = {
  cfile_1: `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 160 140">${bars.join('')}</svg>`,
};

const text = 'Revenue rose in each quarter, from 80 thousand euros to 120. The chart shows all three.';
const annotations = [
  { type: 'file_citation', file_id: 'file-1', filename: 'report.pdf', index: text.indexOf('.') },
  { type: 'container_file_citation', container_id: 'cntr_1', file_id: 'cfile_1', filename: 'revenue.svg' },
];
export const script = [reply.text(text, { annotations })];
