import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

test.each([
  ['tiny', 9_000_000, 'limit'],
  ['tiny', 1_000_000, 'answer 2000000'],
  ['previews-after-gap', 200, 'answer 4'],
  ['logprobs', 200_000, 'limit'],
  ['logprobs', 8000, 'answer 40000'],
  ['logprobs-json', 102_000, 'limit'],
])('under a 512 MB heap, %s (%d) ends in: %s', { timeout: 120_000 }, async (kind, count, ending) => {
  const args = ['--max-old-space-size=512', '--import', 'tsx', 'test/package/heavy-streams.ts', kind, String(count)];
  expect((await promisify(execFile)(process.execPath, args)).stdout.trim()).toBe(ending);
});
