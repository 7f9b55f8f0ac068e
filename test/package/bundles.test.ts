import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { describe, expect, inject, test, vi } from 'vitest';
import { loopback, sse } from '../support/loopback.ts';
import { socketServer } from '../support/socket-server.ts';
import { textEvents } from '../support/wire.ts';
import { entries, root, run } from './consumer.ts';

const WEB_GLOBALS = `AbortController AbortSignal Headers ReadableStream Request Response TextDecoder TextEncoder URL
  URLSearchParams atob btoa clearTimeout console crypto performance queueMicrotask setTimeout structuredClone`.split(
  /\s+/,
);

/** Bundles all that the installed entries export, as a script that defines `sdk`. A warning fails the test. */
async function bundle(names, options, resolveDir = inject('consumer')) {
  const { outputFiles, warnings, metafile } = await build({
    stdin: { contents: names.map((name) => `export * from '${name}';`).join('\n'), resolveDir },
    bundle: true,
    minify: true,
    format: 'iife',
    globalName: 'sdk',
    write: false,
    metafile: true,
    logLevel: 'silent',
    // Our own tsconfig.json would point the package's name at its source.
    tsconfigRaw: {},
    ...options,
  });
  expect(warnings).toEqual([]);
  return { code: outputFiles[0].text, inputs: Object.keys(metafile.inputs).join('\n') };
}

test('the stream entry is at most 25 KiB, minified and gzipped', async ({ annotate }) => {
  const { code } = await bundle(['responses-client/stream'], { platform: 'browser' });
  const bytes = gzipSync(code).length;
  await annotate(`${bytes} bytes`);
  expect(bytes).toBeLessThanOrEqual(25 * 1024);
});

test('the page entry is under 8 KB, minified and gzipped', async ({ annotate }) => {
  const { code } = await bundle(['responses-client/page'], { platform: 'browser' });
  const bytes = gzipSync(code).length;
  await annotate(`${bytes} bytes`);
  expect(bytes).toBeLessThan(8000);
});

test("the relay does not load the agent's code", async () => {
  const { code } = await bundle(['responses-client/relay'], { platform: 'browser' });
  expect(code).not.toContain('responses-client/thread');
});

test('the root entry loads neither the ready-made middleware nor OpenTelemetry', async () => {
  const { code, inputs } = await bundle(['responses-client'], { platform: 'browser', treeShaking: false });
  expect(code).not.toMatch(/over_budget|fell_back|gen_ai\./);
  expect(inputs).not.toContain('opentelemetry');
});

// esbuild keeps most warnings to itself for code in node_modules, so this bundles the build where it lies.
test.each(entries)('%s bundles for Node without a warning', async (entry) => {
  expect((await bundle([entry], { platform: 'node', format: 'esm' }, root)).inputs).toMatch(/^dist\//m);
});

test.each([
  ['esm', 'mjs'],
  ['cjs', 'cjs'],
])('a plain %s bundle for Node streams and connects, with no node_modules beside it', async (format, extension) => {
  const http = await loopback(sse(textEvents(['Over HTTP'])));
  const socket = await socketServer({ answer: ({ send }) => send(textEvents(['Over a socket'])) });
  const { code } = await bundle(['responses-client'], { platform: 'node', format, globalName: undefined });
  const folder = mkdtempSync(join(inject('folder'), 'bundle-'));
  writeFileSync(join(folder, `sdk.${extension}`), code);
  writeFileSync(
    join(folder, 'main.mjs'),
    `import * as bundled from './sdk.${extension}';
    const { ResponsesClient, functionTool } = bundled.default ?? bundled;
    const params = { model: 'm', input: 'Hi', tools: [functionTool({ name: 'f' })] };
    console.log((await new ResponsesClient({ baseURL: '${http.baseURL}' }).stream(params).final()).output_text);
    const socket = await new ResponsesClient({ baseURL: '${socket.baseURL}' }).connect();
    console.log((await socket.create(params)).output_text);`,
  );
  expect(await run(folder, process.execPath, ['main.mjs'])).toBe('Over HTTP\nOver a socket');
});

describe.each([
  ['a browser', { platform: 'browser' }],
  ['a worker', { platform: 'neutral', conditions: ['workerd', 'worker'] }],
  ['a neutral platform', { platform: 'neutral' }],
])('for %s', (_, options) => {
  test("the client and the relay bundle without undici, and stream over fetch without Node's globals", async () => {
    // On these platforms esbuild fails at an import of a Node module.
    const { code, inputs } = await bundle(['responses-client', 'responses-client/relay'], options);
    expect(inputs).not.toMatch(/undici|platform-node/);

    const { baseURL } = await loopback(sse(textEvents(['春', '天'])));
    const spy = vi.fn(fetch);
    const globals = { ...Object.fromEntries(WEB_GLOBALS.map((name) => [name, globalThis[name]])), fetch: spy, baseURL };
    const response = await runInNewContext(
      `${code};
      sdk.readStream(sdk.relay(new sdk.ResponsesClient({ baseURL }).stream({ model: 'm', input: 'Hi' }))).final()`,
      globals,
    );
    expect(response.output_text).toBe('春天');
    expect(spy).toHaveBeenCalledOnce();
  });
});
