import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, inject, test } from 'vitest';
import { loopback, silence, sse, sseThenSilence } from '../support/loopback.ts';
import { textEvents } from '../support/wire.ts';
import { entries, LOADERS, manifest, OPEN_STREAM, PRINT_STREAM, run, runScript, scriptArguments } from './consumer.ts';

const consumer = inject('consumer');
const events = textEvents(['Hel', 'lo']);

describe.each(LOADERS)('by %s', (loader) => {
  const script = (body, baseURL?) => runScript(consumer, loader, body, baseURL);

  test('every entry loads without msw or zod', async () => {
    for (const name of ['msw', 'zod']) expect(existsSync(join(consumer, 'node_modules', name))).toBe(false);
    for (const entry of entries) {
      expect(Number(await script(`console.log(Object.keys(await load('${entry}')).length)`)), entry).toBeGreaterThan(0);
    }
  });

  test('all entries share one error class', async () => {
    // Not every entry exports the class, so its definitions are counted in the code that has been loaded.
    const definitions = await script(`
      for (const entry of ${JSON.stringify(entries)}) await load(entry);
      const session = new (await load('node:inspector/promises')).Session();
      const scripts = [];
      session.connect();
      session.on('Debugger.scriptParsed', ({ params }) => scripts.push(params));
      await session.post('Debugger.enable');
      for (const { scriptId } of scripts.filter(({ url }) => url.includes('/responses-client/dist/'))) {
        const { scriptSource } = await session.post('Debugger.getScriptSource', { scriptId });
        if (scriptSource.includes('.prototype.name = "ResponsesError"')) console.log('defined');
      }`);
    expect(definitions).toBe('defined');
    const caught = await script(`
      const { ResponsesError } = await load('responses-client');
      const { readStream } = await load('responses-client/stream');
      console.log(await readStream('').final().catch((error) => error instanceof ResponsesError));`);
    expect(caught).toBe('true');
  });

  test('classes are logged under their own names', async () => {
    const names = await script(`
      const exported = [];
      for (const entry of ${JSON.stringify(entries)}) exported.push(...Object.entries(await load(entry)));
      console.log(exported.filter(([name]) => /^[A-Z]/.test(name)).map(([, value]) => value.name).join());`);
    expect(names.split(',')).toEqual(expect.arrayContaining(['ResponsesError', 'Thread']));
    expect(names).not.toContain('_');
  });

  test('functionTool() is synchronous, and its code is not loaded until the first call', async () => {
    const output = await script(`
      const { cache } = (await load('node:module')).createRequire(process.cwd() + '/');
      const isLoaded = () => Object.keys(cache).some((path) => path.endsWith('/function-tool.cjs'));
      const { functionTool, ResponsesError } = await load('responses-client');
      const before = isLoaded();
      const tool = functionTool({ name: 'f' });
      const error = await tool.parse({ name: 'f', arguments: '{' }).catch((thrown) => thrown);
      console.log([before, isLoaded(), tool.parameters.type, error instanceof ResponsesError].join());`);
    expect(output).toBe('false,true,object,true');
  });

  test('undici is the transport, and is not loaded until the first request', async () => {
    const { baseURL } = await loopback(sse(events));
    const output = await script(
      `const { cache } = (await load('node:module')).createRequire(process.cwd() + '/');
      const report = () => console.log(Object.keys(cache).some((path) => path.includes('/undici/')));
      for (const entry of ${JSON.stringify(entries)}) await load(entry);
      await new Promise((resolve) => setTimeout(resolve, 300));
      report();
      ${PRINT_STREAM}
      report();`,
      baseURL,
    );
    expect(output.split('\n')).toEqual(['false', 'Hel', 'lo', 'true']);
  });

  test('a moment with no free file descriptor is named, and spoils no later call', async () => {
    const { baseURL } = await loopback(sse(textEvents(['{"n":1}'])));
    const body = `
      const { closeSync, openSync } = await load('node:fs');
      const { ResponsesClient } = await load('responses-client');
      const client = new ResponsesClient({ baseURL, maxRetries: 0 });
      const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
      const report = (call) => call.then(({ status }) => status, (error) => [error.retryable, /ulimit/.test(error.message)]);
      const params = { model: 'm', input: 'Hi' };
      const both = async () => [await report(client.create({ ...params, background: true })), await report(client.parse({ ...params, schema }))];
      const held = [];
      try { for (;;) held.push(openSync('package.json')); } catch {}
      const crowded = await both();
      for (const descriptor of held) closeSync(descriptor);
      console.log(JSON.stringify([crowded, await both()]));`;
    const output = await run(consumer, 'sh', [
      '-c',
      'ulimit -n 128; exec "$@"',
      'sh',
      process.execPath,
      ...scriptArguments(loader, body, baseURL),
    ]);
    expect(JSON.parse(output)).toEqual([
      [
        [true, true],
        [true, true],
      ],
      ['completed', 'completed'],
    ]);
  });

  const unfinished = sseThenSilence(events.slice(0, 4));
  const printFailure = 'console.log(await stream.final().catch((error) => error.kind));';
  test.each([
    ['a finished stream', sse(events), 'console.log((await stream.final()).status);', 'completed'],
    [
      'a finished stream whose body stays open',
      sseThenSilence(events),
      'console.log((await stream.final()).status);',
      'completed',
    ],
    ['an abandoned stream', unfinished, 'for await (const text of stream.text()) { console.log(text); break; }', 'Hel'],
    ['an aborted stream', unfinished, `await stream.text().next(); stream.abort(); ${printFailure}`, 'aborted'],
    [
      'a stream aborted before its reply',
      silence,
      `setTimeout(() => stream.abort(), 1000); ${printFailure}`,
      'aborted',
    ],
  ])('a process exits by itself after %s', async (_, handler, ending, printed) => {
    const { baseURL, server } = await loopback(handler);
    // Otherwise the server would free the process by closing the idle connection.
    server.keepAliveTimeout = 600_000;
    expect(await script(OPEN_STREAM + ending, baseURL)).toBe(printed);
  });
});

test('every link in the installed manual leads to an installed file', () => {
  const installed = join(consumer, 'node_modules', manifest.name);
  const pages = ['README.md', 'CHANGELOG.md', ...readdirSync(join(installed, 'docs')).map((name) => `docs/${name}`)];
  const targets = pages
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) => {
      const prose = readFileSync(join(installed, page), 'utf8').replace(/```.*?```/gs, '');
      return [...prose.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, path]) => join(installed, dirname(page), path));
    });
  expect(targets).toContain(join(installed, 'examples'));
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
  expect(readdirSync(join(installed, 'examples'), { recursive: true }).join()).not.toContain('node_modules');
});

test.each(Object.keys(manifest.bin ?? {}))('the %s command runs', async (name) => {
  expect(await run(consumer, join(consumer, 'node_modules/.bin', name), ['--help'])).toContain(name);
});
