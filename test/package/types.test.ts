import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, inject, test } from 'vitest';
import { entries, manifest, root, runTool } from './consumer.ts';
import { fieldsThatRefuseUndefined } from './optional-fields.ts';

const SOURCE = `
${entries.map((entry, index) => `export * as entry${index} from '${entry}';`).join('\n')}
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { relay } from 'responses-client/relay';

export async function use(client: ResponsesClient): Promise<Response> {
  for await (const event of client.stream({ model: 'm', input: 'Hi' })) {
    // @ts-expect-error A delta is a string. Were the types lost, this would compile.
    if (event.type === 'response.output_text.delta') event.delta.toFixed();
  }
  return relay(client.stream({ model: 'm', input: 'Hi' }));
}

export function fromEnvironment(env: Record<string, string | undefined>, signal?: AbortSignal, size?: number) {
  const client = new ResponsesClient({ apiKey: env.KEY, baseURL: env.URL, limits: { maxBodySize: size } });
  void client.create({ model: env.MODEL, input: 'Hi', previous_response_id: env.LAST }, { signal });
  const tool = defineTool({ name: 'now', description: env.HELP, presentCall: undefined, execute: () => 'Noon' });
  return new Thread(client, { model: 'm', tools: [tool], maxSteps: size }).send('Hi', { signal });
}`;

const NODE = { lib: ['ES2022'], types: ['node'], typeRoots: [join(root, 'node_modules/@types')] };

test.each([
  ['node16', ['use.mts', 'use.cts'], { ...NODE, module: 'Node16' }],
  ['exact', ['use.mts'], { ...NODE, module: 'NodeNext', exactOptionalPropertyTypes: true }],
  ['node10', ['use.ts'], { ...NODE, module: 'CommonJS', moduleResolution: 'Node10' }],
  ['browser', ['use.ts'], { lib: ['ES2022', 'DOM'], types: [], module: 'ESNext', moduleResolution: 'Bundler' }],
])('a strict %s project compiles with the declarations checked', async (name, files, options) => {
  const folder = join(inject('consumer'), name);
  const compilerOptions = { strict: true, skipLibCheck: false, noEmit: true, target: 'ES2022', ...options };
  mkdirSync(folder);
  for (const file of files) writeFileSync(join(folder, file), SOURCE);
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, files }));
  expect(await runTool(folder, 'tsc', [])).toBe('');
});

test('every option takes undefined under exactOptionalPropertyTypes', () => {
  const paths = Object.values(manifest.exports).flatMap((target) =>
    target.import ? join(root, target.import.types) : [],
  );
  const options = { module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2022, types: [] };
  expect(fieldsThatRefuseUndefined(paths, options).map((field) => field.getText())).toEqual([]);
});

test('publint finds nothing', async () => {
  expect(await runTool(root, 'publint', ['run', inject('tarball'), '--strict'])).toContain('All good');
});

test('attw finds the types of every entry under every resolution', async () => {
  const args = [inject('tarball'), '--profile', 'strict', '--no-definitely-typed'];
  expect(await runTool(root, 'attw', args)).toContain('No problems found');
});
