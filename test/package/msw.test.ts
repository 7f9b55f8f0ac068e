import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { json, loopback } from '../support/loopback.ts';
import { message, responseOf } from '../support/wire.ts';
import { run, runScript } from './consumer.ts';

/** msw 3 installs on Node 20, but runs only from Node 22 on. */
const laterNode = Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : process.env.NODE24;

async function installBeside(major, name) {
  const project = join(inject('folder'), `msw-${major}-${name}`);
  mkdirSync(project);
  writeFileSync(
    join(project, 'package.json'),
    JSON.stringify({ private: true, devDependencies: { msw: `^${major}` } }),
  );
  // Without --engine-strict, because msw 3 asks for a later Node than we do.
  await run(project, 'npm', ['install', '--prefer-offline', '--no-audit', '--ignore-scripts', inject('tarball')]);
  return project;
}

test.for([2, 3])('the package installs beside msw %i', async (major) => {
  const project = await installBeside(major, 'install');
  expect(await run(project, 'npm', ['ls', '--depth=0'])).toMatch(new RegExp(`msw@${major}\\.[^]*responses-client@`));
});

test.for([2, 3])('the handlers answer through msw %i', async (major, { skip }) => {
  const node = major === 2 ? process.execPath : laterNode;
  skip(!node, 'Set NODE24 to the path of Node 24.');
  const output = await runScript(
    await installBeside(major, 'handlers'),
    'import',
    `const { http } = await load('msw');
    const { setupServer } = await load('msw/node');
    const { ResponsesClient } = await load('responses-client');
    const { scriptedServer } = await load('responses-client/testing');
    const server = scriptedServer(['Hello', 'Hello again']);
    const msw = setupServer(...server.handlers(http));
    msw.listen();
    const client = new ResponsesClient({ baseURL: server.baseURL });
    const params = { model: 'm', input: 'Hi' };
    console.log((await client.create(params)).output_text);
    console.log((await client.stream(params).final()).output_text);
    msw.close();`,
    '',
    node,
  );
  expect(output.split('\n')).toEqual(['Hello', 'Hello again']);
});

test.for([2, 3])('msw %i gets the requests despite a live connection, a proxy or Next.js', async (major, { skip }) => {
  const node = major === 2 ? process.execPath : laterNode;
  skip(!node, 'Set NODE24 to the path of Node 24.');
  const { baseURL } = await loopback(json(responseOf([message('Real')])));
  const output = await runScript(
    await installBeside(major, 'late'),
    'import',
    `const { http } = await load('msw');
    const { setupServer } = await load('msw/node');
    const { ResponsesClient } = await load('responses-client');
    const { scriptedServer } = await load('responses-client/testing');
    const client = new ResponsesClient({ baseURL });
    const print = async (asked = client) => console.log((await asked.create({ model: 'm', input: 'Hi' })).output_text);
    await print();
    await new Promise((resolve) => setTimeout(resolve, 50));
    const msw = setupServer(...scriptedServer(() => 'Mocked').handlers(http, baseURL));
    msw.listen();
    await print();
    process.env.https_proxy = baseURL;
    msw.use(...scriptedServer(() => 'Not tunnelled').handlers(http, 'https://model.invalid/v1'));
    await print(new ResponsesClient({ baseURL: 'https://model.invalid/v1', maxRetries: 0 }));
    const beneath = fetch;
    const value = Object.assign((url, init) => beneath(url, init), { __nextPatched: true });
    Object.defineProperty(globalThis, 'fetch', { value, configurable: true });
    await print();
    msw.close();
    await print();`,
    baseURL,
    node,
  );
  expect(output.split('\n')).toEqual(['Real', 'Mocked', 'Not tunnelled', 'Mocked', 'Real']);
});
