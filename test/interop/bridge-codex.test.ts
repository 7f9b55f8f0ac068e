import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { calls, chatFrames, chunk, DONE, says, stops } from '../bridge/chat.ts';
import { startBridge } from '../cli/command.ts';
import { loopback } from '../support/loopback.ts';

/** Turns off everything in Codex that would reach for the network. */
const config = (baseURL) => `model_provider = "local"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none", trace_exporter = "none" }
features = { apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false, unbounded_connection_retries = false }
model_providers.local = { name = "local", base_url = "${baseURL}", env_key = "LOCAL_KEY", wire_api = "responses", request_max_retries = 0, stream_max_retries = 0 }
`;

/** Runs one turn, and gives the events that Codex printed. */
async function runCodex(baseURL, flags) {
  const cwd = mkdtempSync(join(tmpdir(), 'codex-'));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  for (const folder of ['codex-home', 'empty']) mkdirSync(join(cwd, folder));
  writeFileSync(join(cwd, 'codex-home/config.toml'), config(baseURL));
  const env = { ...process.env, CODEX_HOME: join(cwd, 'codex-home'), LOCAL_KEY: 'x' };
  const fixed = 'exec --strict-config --skip-git-repo-check --ephemeral --json -s read-only -C empty'.split(' ');
  const codex = join(import.meta.dirname, 'node_modules/.bin/codex');
  const stdout = await new Promise((resolve, reject) => {
    const done = (error, output) => (output ? resolve(output) : reject(error));
    execFile(codex, [...fixed, ...flags, 'Run echo interop'], { cwd, env, timeout: 100_000 }, done).stdin.end();
  });
  return stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

const streams =
  (...chunks) =>
  (response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(chatFrames(...chunks));

const command = { cmd: 'echo interop' };

test.each([
  ['an unknown model, with functions', ['-m', 'tiny'], 'exec_command', command],
  ['gpt-5.5, with custom tools too', ['-m', 'gpt-5.5'], 'exec_command', command],
  [
    'the default model, with a custom tool in a namespace in additional_tools',
    [],
    'functions__exec',
    { input: `text(await tools.exec_command(${JSON.stringify(command)}))` },
  ],
])('Codex completes a turn with a tool call for %s', async (_, flags, name, args) => {
  const text = JSON.stringify(args);
  const upstream = await loopback(
    streams(
      chunk({ reasoning_content: 'I will run it.' }),
      calls({ index: 0, id: 'call_1', name, args: text.slice(0, 9) }),
      calls({ index: 0, args: text.slice(9) }),
      stops('tool_calls'),
      DONE,
    ),
    streams(
      says('It printed '),
      says('interop.'),
      stops(),
      { usage: { prompt_tokens: 9, completion_tokens: 4 } },
      DONE,
    ),
  );
  const { baseURL } = await startBridge(upstream.baseURL, { BRIDGE_UPSTREAM_KEY: 'upstream-key' });
  const events = await runCodex(baseURL, flags);

  expect(events.at(-1)).toMatchObject({ type: 'turn.completed', usage: { output_tokens: 4 } });
  expect(events.map(({ item }) => item?.text)).toContain('It printed interop.');
  expect(events.map(({ item }) => item)).toContainEqual(
    expect.objectContaining({ aggregated_output: expect.stringMatching(/^interop$/m), exit_code: 0 }),
  );
  const [first, second] = upstream.requests;
  expect(first.headers.authorization).toBe('Bearer upstream-key');
  expect(first.body.tools.map((tool) => tool.function.name)).toContain(name);
  expect(second.body.messages).toMatchObject([
    { role: 'system' },
    { role: 'user' },
    { reasoning_content: 'I will run it.', tool_calls: [{ id: 'call_1', function: { name, arguments: text } }] },
    { role: 'tool', tool_call_id: 'call_1', content: expect.stringMatching(/(\n|\\n|")interop(\n|\\n)/) },
  ]);
});

test('Codex fails the turn when the upstream is cut', async () => {
  const upstream = await loopback(streams(says('It pri')));
  const events = await runCodex((await startBridge(upstream.baseURL)).baseURL, ['-m', 'tiny']);
  expect(events.at(-1)).toMatchObject({
    type: 'turn.failed',
    error: { message: expect.stringContaining('ended before') },
  });
});
