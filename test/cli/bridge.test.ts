import { once } from 'node:events';
import { request } from 'node:http';
import { ResponsesClient } from 'responses-client';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readCommandLine } from '../../src/cli/command-line.ts';
import { signOfForgery } from '../../src/cli/forgery.ts';
import { serveBridge } from '../../src/cli/serve-bridge.ts';
import { chatFrames, completion, DONE, says, stops, UPSTREAM } from '../bridge/chat.ts';
import { json, loopback } from '../support/loopback.ts';
import { runCommand, startBridge } from './command.ts';

const params = { model: 'm', input: 'Hi' };
const HELLO = { ...completion({ content: 'Hello' }), usage: { prompt_tokens: 3, completion_tokens: 1 } };
const read = (flags, env = {}) => readCommandLine(['bridge', '--upstream', UPSTREAM, ...flags], env);

async function serving(handler, flags = [], env = {}) {
  const { baseURL, requests } = await loopback(handler);
  const lines = [];
  const listener = await serveBridge(read(['--upstream', baseURL, '--port', '0', ...flags], env), (line) =>
    lines.push(line),
  );
  onTestFinished(() => listener.close());
  // Not fetch, which will not send a Host of our choosing.
  const post = async (body = params, headers = {}) => {
    const sent = request(`${listener.url}/v1/responses?key=in-the-query`, { method: 'POST', headers });
    const [reply] = await once(sent.end(JSON.stringify(body)), 'response');
    await once(reply.resume(), 'end');
    return reply.statusCode;
  };
  return { url: listener.url, post, lines, requests };
}

describe('the command line', () => {
  test('defaults to loopback, and takes no key but its own', () => {
    expect(read([], { OPENAI_API_KEY: 'other' })).toMatchObject({ host: '127.0.0.1', port: 8787, apiKey: undefined });
  });

  test.each([
    [['--port', 'sk-secret'], '--port must be'],
    [['--port', '70000'], '--port must be'],
    [['--port'], 'takes one value'],
    [['--host', ''], '--host is empty'],
    [['--max-body-mb', '0'], '--max-body-mb must be'],
    [['--max-in-flight-mb', 'sk-secret'], '--max-in-flight-mb must be'],
    [['--api-key=sk-secret'], 'BRIDGE_UPSTREAM_KEY'],
    [['--upstream', 'sk-secret'], '--upstream has no scheme'],
    [['sk-secret'], 'and nothing else'],
  ])('%j is refused without being quoted', (flags, message) => {
    expect(() => read(flags)).toThrow(message);
    expect(() => read(flags)).not.toThrow('sk-secret');
  });

  test.each(['0.0.0.0', '::', '192.0.2.1', '127.example.test'])('a key is held on %s only behind a token', (host) => {
    expect(() => read(['--host', host], { BRIDGE_UPSTREAM_KEY: 'k', BRIDGE_TOKEN: ' ' })).toThrow('BRIDGE_TOKEN');
    expect(() => read(['--host', host, '--upstream', `${UPSTREAM}?key=k`])).toThrow('BRIDGE_TOKEN');
    expect(read(['--host', host], { BRIDGE_UPSTREAM_KEY: 'k', BRIDGE_TOKEN: 't' }).host).toBe(host);
    expect(read(['--host', host]).host).toBe(host);
  });
});

describe('the server', () => {
  test.each([
    [{ origin: 'https://page.test' }, 403],
    [{ origin: 'null' }, 403],
    [{ origin: 'http://localhost:1' }, 403],
    [{ host: 'page.test:8787' }, 403],
    [{ host: 'page.test', origin: 'http://page.test' }, 403],
    [{ host: 'localhost.page.test' }, 403],
    [{ 'sec-fetch-site': 'cross-site' }, 403],
    [{ host: 'LOCALHOST:8787' }, 200],
    [{ host: '[::1]:8787' }, 200],
    [{ host: 'bridge.test:80' }, 200],
  ])('%j gets a %i', async (headers, status) => {
    const { post, requests, lines } = await serving(json(HELLO), ['--allow-host', 'Bridge.test']);
    expect(await post(params, headers)).toBe(status);
    expect([requests.length, lines.length]).toEqual([status === 200 ? 1 : 0, 1]);
  });

  test('behind a load balancer any Host will do, but still no foreign Origin', () => {
    expect(signOfForgery(new Headers({ host: 'lb.test' }), 'any')).toBeUndefined();
    expect(signOfForgery(new Headers({ host: 'lb.test', origin: 'https://page.test' }), 'any')).toMatch('web pages');
  });

  test('on loopback, a token does not excuse a foreign Host', async () => {
    const { post } = await serving(json(HELLO), [], { BRIDGE_TOKEN: 'token' });
    expect(await post(params, { host: 'page.test', authorization: 'Bearer token' })).toBe(403);
  });

  test("a line holds no caller's key", async () => {
    const { post, lines } = await serving(json(HELLO));
    await post({ ...params, model: 'callers-key' }, { authorization: 'Bearer callers-key' });
    expect(lines).toEqual([expect.stringContaining('model="[redacted]"')]);
  });

  test('the token admits a caller and stays here; the health check needs none', async () => {
    const { post, url, requests } = await serving(json(HELLO), [], { BRIDGE_TOKEN: 'token' });
    expect([await post(), await post(params, { authorization: 'Bearer token' })]).toEqual([401, 200]);
    expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
    expect((await fetch(`${url}/health`)).status).toBe(200);
  });

  test.each([{}, { 'transfer-encoding': 'chunked' }])(
    'a body over the limit gets a logged 413 (%j)',
    async (headers) => {
      const { post, lines } = await serving(json(HELLO), ['--max-body-mb', '0.001']);
      expect(await post({ input: 'x'.repeat(2000) }, headers)).toBe(413);
      expect(lines).toEqual([expect.stringMatching(/ 413 error .*--max-body-mb/)]);
    },
  );

  test('past the bytes in flight a request gets a logged 503, and the health check still passes', async () => {
    const waiting = [];
    const { post, url, lines } = await serving((response) => waiting.push(response), ['--max-in-flight-mb', '1']);
    const large = { model: 'm', input: 'x'.repeat(600_000) };
    const first = post(large);
    await vi.waitUntil(() => waiting.length > 0, { timeout: 20_000 });
    expect([await post(large), (await fetch(`${url}/health`)).status]).toEqual([503, 200]);
    waiting[0].end(JSON.stringify(HELLO));
    expect(await first).toBe(200);
    expect(lines).toEqual([expect.stringContaining(' 503 error '), expect.stringContaining(' 200 completed ')]);
  });

  test('a request gets one line, with its outcome and warnings', async () => {
    const { post, lines } = await serving(json(HELLO));
    await post({ ...params, stream: true, tools: [{ type: 'web_search' }] });
    expect(lines).toEqual([
      expect.stringMatching(
        /^\S+Z POST \/v1\/responses 200 completed \d+ms model="m" tokens=3\+1 warning=".*web_search/,
      ),
    ]);
  });

  test('a line holds no key and no control character', async () => {
    const hostile = 'upstream-key bridge-token \u001b[2J\n\u009b\u202e\u2028';
    const env = { BRIDGE_UPSTREAM_KEY: 'upstream-key', BRIDGE_TOKEN: 'bridge-token' };
    const { post, lines } = await serving(json({ error: { message: hostile } }, 401), [], env);
    await post({ ...params, model: hostile, text: { [hostile]: 1 } }, { authorization: 'Bearer bridge-token' });
    expect(lines).toEqual([expect.stringMatching(/^[ -~]+ 401 error [ -~]+$/)]);
    expect(lines[0]).not.toMatch(/upstream-key|bridge-token|in-the-query/);
  });

  test('a caller that leaves closes the upstream, and is logged', async () => {
    const { url, requests, lines } = await serving((response) => response.write(chatFrames(says('Hel'))));
    for await (const event of new ResponsesClient({ baseURL: `${url}/v1` }).stream(params)) if (event.delta) break;
    await requests[0].closed;
    await vi.waitUntil(() => lines.length > 0);
    expect(lines).toEqual([expect.stringContaining('200 abandoned')]);
  });
});

describe('the process', () => {
  test('prints help, and fails on a mistake with one line', async () => {
    const [help, mistake] = [runCommand(['bridge', '--help']), runCommand(['bridge'])];
    expect([await help.exitCode, await mistake.exitCode]).toEqual([0, 2]);
    expect(help.output.stdout).toContain('Usage: responses-client bridge --upstream URL');
    expect(mistake.output.stderr).toMatch(/^responses-client: .*--upstream.*\n$/);
  });

  test.each([
    ['lets an open stream finish', 'completed'],
    ['drops it at a second signal', 'connection'],
  ])('on SIGTERM it %s, then exits', async (_, outcome) => {
    let finish;
    const upstream = await loopback((response) => {
      response.write(chatFrames(says('Hel')));
      finish = () => response.end(chatFrames(says('lo'), stops(), DONE));
    });
    const { baseURL, child, printed, exitCode, output } = await startBridge(upstream.baseURL);
    const final = new ResponsesClient({ baseURL, maxRetries: 0 }).stream(params).final();
    await vi.waitUntil(() => finish, { timeout: 20_000 });
    child.kill('SIGTERM');
    await printed(/Stopping/);
    if (outcome === 'completed') finish();
    else child.kill('SIGINT');
    expect(
      await final.then(
        ({ status }) => status,
        ({ kind }) => kind,
      ),
    ).toBe(outcome);
    expect([await exitCode, output.stderr]).toEqual([0, '']);
  });
});
