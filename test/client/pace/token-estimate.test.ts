import { expect, test } from 'vitest';
import { tokensIn } from '../../../src/client/pace/token-estimate.ts';

const DATA = 'iVBOR+/9'.repeat(50_000);
const PROSE = 'some words '.repeat(10_000);

test.each([
  { type: 'input_image', image_url: `data:image/png;base64,${DATA}` },
  { type: 'image_generation_call', result: DATA },
  { type: 'input_file', file_data: DATA },
  { type: 'reasoning', encrypted_content: DATA },
  { type: 'input_audio', input_audio: { data: DATA } },
])('the data of each $type counts as one picture', (item) => {
  const tokens = tokensIn(JSON.stringify([item, item, item]));
  expect(tokens).toBeGreaterThan(3000);
  expect(tokens).toBeLessThan(3100);
});

test.each([
  ['a message', { content: PROSE }],
  ['a message with no spaces', { content: DATA }],
  ["a tool's JSON", { output: JSON.stringify({ result: DATA }) }],
  ['a result in words', { result: PROSE }],
])('%s counts by its characters', (_, item) => {
  const json = JSON.stringify(item);
  expect(tokensIn(json)).toBe(json.length / 4);
});
