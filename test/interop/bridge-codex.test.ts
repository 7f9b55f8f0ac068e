import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { calls, chatFrames, chunk, DONE, says, stops } from '../bridge/chat.ts';
import { startBridge } from '../cli/command.ts';
import { json, loopback } from '../support/loopback.ts';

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

const calling = (name, args, id = 'call_1') =>
  streams(calls({ index: 0, id, name, args: JSON.stringify(args) }), stops('tool_calls'), DONE);
const running = (input) => calling('functions__exec', { input });
const answering = (text) => streams(says(text), stops(), DONE);
const ECHO = `text(await tools.exec_command(${JSON.stringify(command)}));`;
const textOf = ({ body }) => JSON.stringify(body.messages);

/** Runs a turn of Codex on a scripted Chat server. */
async function turnOn(handlers, flags = []) {
  const upstream = await loopback(...handlers);
  const { baseURL, output } = await startBridge(upstream.baseURL);
  const events = await runCodex(baseURL, flags);
  const items = events.flatMap(({ item }) => item ?? []);
  return { ending: events.at(-1), items, requests: upstream.requests, log: output.stdout };
}

describe('with its default model, Codex', () => {
  test.each(['length', 'tool_calls'])(
    'runs no part of a script that was cut, with the finish_reason %s',
    async (reason) => {
      const args = JSON.stringify({ input: `${ECHO}\n// and then` }).slice(0, -2);
      // The pause gives Codex time to start whatever it has been handed.
      const cut = async (response) => {
        response.write(chatFrames(calls({ index: 0, id: 'call_1', name: 'functions__exec', args }), stops(reason)));
        await sleep(500);
        response.end(chatFrames(DONE));
      };
      const { ending, items } = await turnOn([cut]);
      expect(ending).toMatchObject({
        type: 'turn.failed',
        error: { message: expect.stringContaining('max_output_tokens') },
      });
      expect(items.map(({ type }) => type)).not.toContain('command_execution');
    },
  );

  test('knows a full context', async () => {
    const error = { code: 400, type: 'exceed_context_size_error', message: 'No room.' };
    const { ending } = await turnOn([json({ error }, 400)]);
    expect(ending).toMatchObject({
      type: 'turn.failed',
      error: { message: expect.stringContaining('context window') },
    });
  });

  test('compacts its history when it nears model_context_window', async () => {
    const call = calls({ index: 0, id: 'call_1', name: 'functions__exec', args: JSON.stringify({ input: ECHO }) });
    const large = streams(call, stops('tool_calls'), { usage: { prompt_tokens: 63_000, completion_tokens: 9 } }, DONE);
    const { ending, requests } = await turnOn(
      [large, answering('The gist.'), answering('Done.')],
      ['-c', 'model_context_window=64000'],
    );
    expect(ending.type).toBe('turn.completed');
    expect(textOf(requests[2])).toContain('The gist.');
    expect(textOf(requests[2])).not.toContain('call_1');
  });

  test('waits past its idle timeout while the upstream sends only comments', async () => {
    const slow = async (response) => {
      response.write(chatFrames(says('It is ')));
      for (let beat = 0; beat < 20; beat++) await sleep(300, response.write(': busy\n\n'));
      response.end(chatFrames(says('late.'), stops(), DONE));
    };
    const { ending, items } = await turnOn([slow], ['-c', 'model_providers.local.stream_idle_timeout_ms=4000']);
    expect([ending.type, items.at(-1).text]).toEqual(['turn.completed', 'It is late.']);
  });

  test('shows reasoning as a summary, and sends it back', async () => {
    const call = calls({ index: 0, id: 'call_1', name: 'functions__exec', args: JSON.stringify({ input: ECHO }) });
    const thinks = streams(chunk({ reasoning_content: 'I will run it.' }), call, stops('tool_calls'), DONE);
    const { items, requests } = await turnOn([thinks, answering('Done.')], ['-c', 'model_reasoning_summary="auto"']);
    expect(items).toContainEqual(expect.objectContaining({ type: 'reasoning', text: 'I will run it.' }));
    expect(requests[1].body.messages.at(-2).reasoning_content).toBe('I will run it.');
  });

  test('gets a second output of one script to the model', async () => {
    const { ending, requests } = await turnOn([
      running('notify("half" + "way"); text("fini" + "shed");'),
      answering('Done.'),
    ]);
    expect(ending.type).toBe('turn.completed');
    for (const word of ['halfway', 'finished']) expect(textOf(requests.at(-1))).toContain(word);
  });

  test("gets a task to a sub-agent, and the sub-agent's answer back", async () => {
    const lead = [
      calling('collaboration__spawn_agent', { task_name: 'helper', message: 'Weigh the pears.', fork_turns: 'none' }),
      calling('collaboration__wait_agent', { timeout_ms: 30_000 }, 'call_2'),
      answering('Done.'),
    ];
    const isHelper = (request) => !textOf(request).includes('Run echo interop');
    const either = (response, request) => (isHelper(request) ? answering('Two pounds.') : lead.shift())(response);
    const { ending, requests } = await turnOn([either]);
    expect(ending.type).toBe('turn.completed');
    expect(textOf(requests.find(isHelper))).toContain('Weigh the pears.');
    expect(textOf(requests.at(-1))).toContain('Two pounds.');
  });

  test('goes on with a text-only model after a tool has shown a picture', async () => {
    const dot = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
    const refusal = json({ error: { message: 'unknown variant `image_url`, expected `text`' } }, 400);
    const textOnly = (response, request) =>
      (textOf(request).includes('"image_url"') ? refusal : answering('Done.'))(response);
    const { ending, requests } = await turnOn([running(`image("data:image/png;base64,${dot}");`), textOnly]);
    expect(ending.type).toBe('turn.completed');
    expect(textOf(requests.at(-1))).toContain('An image was left out');
  });
});

test('Codex runs its own tool search, and what it finds is offered to the model', async () => {
  const handlers = [calling('tool_search', { query: 'spawn agent' }), answering('Done.')];
  const { ending, requests, log } = await turnOn(handlers, ['-m', 'gpt-5.5']);
  expect(ending.type).toBe('turn.completed');
  const [before, after] = requests.map(({ body }) => body.tools.map((tool) => tool.function.name));
  const found = after.filter((name) => !before.includes(name));
  expect(found).toContainEqual(expect.stringContaining('spawn_agent'));
  for (const name of found) expect(requests[1].body.messages.at(-1).content).toContain(name);
  expect(log).not.toContain('tool_search');
});
