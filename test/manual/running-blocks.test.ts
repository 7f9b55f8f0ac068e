import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';

const root = resolve(import.meta.dirname, '../..');
const blocksOf = (page) =>
  [...readFileSync(join(root, `docs/${page}.md`), 'utf8').matchAll(/^```ts\n(.*?)^```$/gms)].map(([, code]) => code);

async function run(code) {
  // Inside the project, so that the package's name resolves to its source.
  mkdirSync(join(root, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(root, '.cache/block-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'block.ts'), code);
  const args = ['--import', 'tsx', join(folder, 'block.ts')];
  return (await promisify(execFile)(process.execPath, args, { cwd: root })).stdout;
}

const PRINTS = {
  middleware: [
    /^my-model completed: \d+ tokens\nmy-model failed: aborted\n$/,
    /^Paris\.\n1 request\n$/,
    /^clock gave 12:00\nthread [\w-]+: completed\n$/,
  ],
  'built-in-tools': [/^Edit menu.txt\ntea\nscones\n\n$/, /^$/, /^billing count 7\n$/, /'tool_search', 'tide_times'/],
};

test.for(Object.keys(PRINTS).flatMap((page) => blocksOf(page).map((code, index) => [index, page, code])))(
  'block %i of the page %s runs',
  async ([index, page, code]) => expect(await run(code)).toMatch(PRINTS[page][index]),
);

test("the manual's shell reports output, exit codes and time-outs", async () => {
  const use = `
    import { ResponsesClient } from 'responses-client';
    import { Thread } from 'responses-client/agent';
    import { reply, scriptedServer } from 'responses-client/testing';
    const action = { commands: ['echo hi', 'echo no >&2; exit 3', 'exec sleep 30'], timeout_ms: 1500 };
    const server = scriptedServer([reply.functionCall('shell', action), 'Done']);
    const thread = new Thread(new ResponsesClient(server.clientOptions), { model: 'm', tools: [shell] });
    const { pending } = await thread.send('Go').final();
    await thread.decide({ approve: [pending[0].key] }).final();
    console.log(JSON.stringify(thread.cards()[0].card.result));`;
  const card = JSON.parse(await run(blocksOf('built-in-tools')[1] + use));
  expect(card).toEqual({ card: 'terminal', output: 'hi\nno\n[timed out]', exitCode: 3 });
});
