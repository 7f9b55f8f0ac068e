import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, onTestFinished, test } from 'vitest';

const root = resolve(import.meta.dirname, '../..');

async function run(name, env = {}) {
  const options = { cwd: root, env: { ...process.env, ...env }, timeout: 60_000 };
  return (await promisify(execFile)(process.execPath, ['--import', 'tsx', `examples/${name}`], options)).stdout;
}

// The examples in folders have tests of their own.
const PRINTS = {
  'background.ts': /another client reads the rest/,
  'batch.ts': /Stopped: over_budget.*Starting with [1-9]\d* done.*200 of 200 done/s,
  'bridge.ts': /get_weather\(Paris\).*sunny in Paris/s,
  'fallback.ts': /goes down.*fell_back.*booked for eight. \(big, then small\)/s,
  'files.ts': /Uploaded 100%.*to 120 \[1\].*1\. report\.pdf.*Saved .*revenue\.svg/s,
  'long-thread.ts': /03:12\.\n\nDer Datenträger.*has 18\d{4} characters.*had [1-3]\d{3} tokens/s,
  'pacing.ts': /pace: false +\d+ of 200 answered.*by default +200 of 200 answered/s,
  'quickstart.ts': /replies are scripted.*get_weather.*leave the umbrella/s,
  'stored-responses.ts': /oil.*deleted: true/s,
  'structured-output.ts': /after a correction: Tomato toast for 4/,
  'testing.ts': /pass 6/,
  'thread.ts': /awaiting_approval.*Your taxi comes at 07:30/s,
  'traces.ts': /^POST \/chat\n {2}invoke_agent support.*\n {4}execute_tool find_order\n {6}SELECT orders/s,
  'webhook.ts': /gets 204.*gets 400 invalid_signature/s,
  'websocket.ts': /A line about fog.*sunny in Paris/s,
};

test('every example is listed here', () => {
  expect(readdirSync(resolve(root, 'examples')).filter((name) => name.endsWith('.ts'))).toEqual(Object.keys(PRINTS));
});

test.concurrent.for(Object.entries(PRINTS))(
  '%s runs to its end',
  { timeout: 90_000 },
  async ([name, words], { expect }) => {
    expect(await run(name)).toMatch(words);
  },
);

test('the quickstart talks to the server that the environment names', { timeout: 90_000 }, async () => {
  const server = scriptedServer([reply.functionCall('get_weather', { city: 'Oslo' }), 'Bring a coat.']);
  await server.listen();
  onTestFinished(() => server.close());
  const printed = await run('quickstart.ts', { OPENAI_BASE_URL: server.baseURL, OPENAI_MODEL: 'mine' });
  expect(printed).toMatch(/Oslo.*Bring a coat\./s);
  expect(printed).not.toContain('scripted');
  expect(server.requests.map((request) => request.body.model)).toEqual(['mine', 'mine']);
});
