import { once } from 'node:events';
import { truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { runScript } from './consumer.ts';

const FILE_BYTES = 400e6;

test.each([
  ['undici', 'undefined'],
  ['fetch', 'fetch'],
])('an upload of 400 MB through %s peaks under 250 MB', async (_, fetchOption) => {
  const path = join(inject('folder'), 'large.bin');
  writeFileSync(path, '');
  truncateSync(path, FILE_BYTES);
  let received = 0;
  const server = createServer(async (request, response) => {
    for await (const chunk of request) received += chunk.length;
    response.end('{"id":"file-1"}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  const peakKiB = await runScript(
    inject('consumer'),
    'import',
    `const { ResponsesClient } = await load('responses-client');
    const file = await (await load('node:fs')).openAsBlob(${JSON.stringify(path)});
    await new ResponsesClient({ baseURL, fetch: ${fetchOption} }).files.create({ file, filename: 'a', purpose: 'batch' });
    console.log(process.resourceUsage().maxRSS);`,
    `http://127.0.0.1:${server.address().port}/v1`,
  );
  expect(received).toBeGreaterThan(FILE_BYTES);
  expect(Number(peakKiB) * 1024).toBeLessThan(250e6);
});
