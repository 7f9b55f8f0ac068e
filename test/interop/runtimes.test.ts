import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { install, manifest, root, run } from '../package/consumer.ts';
import { json, loopback, sse, sseThenSilence } from '../support/loopback.ts';
import { message, responseOf, textEvents } from '../support/wire.ts';
import { freePort, programs } from './programs.ts';

let folder;
let project;
beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'responses-client-runtimes-'));
  await run(root, 'npm', ['pack', '--ignore-scripts', '--pack-destination', folder]);
  project = await install(join(folder, 'project'), join(folder, `${manifest.name}-${manifest.version}.tgz`));
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

describe.each([
  ['Bun', 'bun-1.3.11/bin/bun', ['run', '--no-install']],
  ['Deno', 'deno-2.8.0/bin/deno', ['run', '--cached-only', '--allow-env', '--allow-net=127.0.0.1']],
])('the last build, on %s,', (_, program, args) => {
  /** Runs a script that has a `client` for `baseURL`. It fails unless the script exits by itself. */
  function script(baseURL, body) {
    writeFileSync(
      join(project, 'main.mjs'),
      `import { ResponsesClient } from 'responses-client';
      import { defineTool, Thread } from 'responses-client/agent';
      const client = new ResponsesClient({ baseURL: '${baseURL}', maxRetryDelayMs: 5 });
      const params = { model: 'm', input: 'Hi' };
      ${body}`,
    );
    return run(
      project,
      'env',
      ['DENO_NO_UPDATE_CHECK=1', 'DO_NOT_TRACK=1', join(programs, program), ...args, 'main.mjs'],
      30_000,
    );
  }

  test('retries, streams, parses and runs a tool', async () => {
    const call = { type: 'function_call', id: 'fc_1', call_id: 'call_1', name: 'count', arguments: '{}' };
    const server = await loopback(
      json({}, 503),
      sse(textEvents(['春', '天'])),
      json(responseOf([message('{"n":4}')])),
      json(responseOf([call])),
      sse(textEvents(['Done'])),
    );
    const output = await script(
      server.baseURL,
      `for await (const text of client.stream(params).text()) console.log(text);
      const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
      console.log(JSON.stringify((await client.parse({ ...params, schema })).output_parsed));
      const tools = [defineTool({ name: 'count', execute: () => 'Seven' })];
      console.log((await new Thread(client, { model: 'm', tools }).send('Count').final()).text);`,
    );
    expect(output.split('\n')).toEqual(['春', '天', '{"n":4}', 'Done']);
    expect(server.requests[4].body.input.at(-1)).toMatchObject({ call_id: 'call_1', output: 'Seven' });
  });

  test('gives up on a silent server, and keeps the text so far', async () => {
    const server = await loopback(sseThenSilence(textEvents(['Hel', 'lo']).slice(0, 4)));
    const output = await script(
      server.baseURL,
      `const error = await client.stream(params, { idleTimeoutMs: 300 }).final().catch((error) => error);
      console.log(error.kind, error.partial.output_text);`,
    );
    expect(output).toBe('timeout Hel');
  });

  test('knows that a refused connection sent nothing', async () => {
    const output = await script(
      `http://127.0.0.1:${await freePort()}/v1`,
      `const { retryable, message } = await client.create({ ...params, background: true }).catch((error) => error);
      console.log(JSON.stringify({ retryable, message }));`,
    );
    expect(JSON.parse(output)).toEqual({ retryable: true, message: expect.stringContaining('the server is running') });
  });
});
