import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

test('two processes resume one approval through Redis, and the tool runs once', async () => {
  const example = ['--import', 'tsx', 'examples/redis-workers/main.ts'];
  const { stdout } = await promisify(execFile)(process.execPath, example);
  const verdicts = [...stdout.matchAll(/Worker (\d+) (won|lost) the claim/g)];
  expect(verdicts.map(([, , verdict]) => verdict).sort()).toEqual(['lost', 'won']);
  expect(new Set(verdicts.map(([, pid]) => pid)).size).toBe(2);
  expect(stdout).toContain('Refunds paid: 1. Calls still waiting: 0.');
});
