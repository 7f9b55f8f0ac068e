import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { costOf } from 'responses-client/middleware';
import { expect, test } from 'vitest';
import { codeOf, root } from '../support/manual.ts';
import { scratchFolder } from '../support/run-block.ts';

function scratchFile(name, text) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, text);
  return path;
}

test("the manual's price function knows caches, tiers and servers", async () => {
  const code = codeOf('docs/cost.md').find((block) => block.includes('calcPrice'));
  const { price } = await import(scratchFile('price.ts', code));
  const cost = (usage, { model = 'gpt-5', baseURL = 'https://api.openai.com/v1' } = {}) =>
    costOf({ model, http: { baseURL }, usage: { input_tokens: 1e5, output_tokens: 0, ...usage } }, price);

  expect(cost({ output_tokens: 1e4, output_tokens_details: { reasoning_tokens: 5000 } })).toBeCloseTo(0.225, 6);
  expect(cost({ input_tokens_details: { cached_tokens: 1e5 } })).toBeCloseTo(0.0125, 6);
  const [below, above] = [271_000, 273_000].map((input_tokens) => cost({ input_tokens }, { model: 'gpt-5.4' }));
  expect(above / below).toBeGreaterThan(1.9);
  expect(cost({}, { model: 'gpt-oss-120b', baseURL: 'http://localhost:8080/v1' })).toBeUndefined();
  expect(cost({}, { model: 'no-such-model' })).toBeUndefined();
});

test('the batch example goes on after a crash that left half a line', { timeout: 90_000 }, async () => {
  const file = scratchFile('results.jsonl', '{"id":"invoice-0","customer":"Zoë"}\n{"id":"invoice-1","cust');
  await promisify(execFile)(process.execPath, ['--import', 'tsx', 'examples/batch.ts', file], { cwd: root });
  const results = readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([results.length, new Set(results.map(({ id }) => id)).size, results[0].customer]).toEqual([200, 200, 'Zoë']);
  expect(results).toContainEqual({ id: 'invoice-1', customer: 'Customer 1', total: 3 });
});
