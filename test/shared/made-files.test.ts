import { readFileSync } from 'node:fs';
import { answerText, citations, citedText, outputFiles, ResponsesClient, readStream } from 'responses-client';
import { expect, test } from 'vitest';

async function recorded(file) {
  const text = readFileSync(`../shared/corpus/${file}`, 'utf8');
  if (file.endsWith('.sse')) return readStream(new Response(text)).final();
  const fetch = async () => new Response(text, { headers: { 'content-type': 'application/json' } });
  return new ResponsesClient({ baseURL: 'http://127.0.0.1:0/v1', fetch }).create({ model: 'm', input: 'Hi' });
}

test.each([
  'responses/openai-web-search.json',
  'responses/azure-web-search.json',
  'streams/openai-web-search-reasoning.sse',
  'streams/azure-web-search.sse',
  'streams/xai-web-search.sse',
])('each citation of %s covers its link, which becomes a mark and one source', async (file) => {
  const response = await recorded(file);
  const all = citations(response);
  const [prose, sources] = citedText(response).split('\n\nSources:\n\n');
  expect(all.length).toBeGreaterThan(0);
  for (const { start, end, url } of all) {
    expect(response.output_text.slice(start, end)).toMatch(/^\(?\[.*\)$/);
    expect(response.output_text.slice(start, end)).toContain(url);
    expect(sources).toContain(`](${url})`);
  }
  expect(prose.match(/\[\d+\]/g)).toHaveLength(all.length);
  expect(sources.split('\n')).toHaveLength(new Set(all.map(({ url }) => url)).size);
  expect(outputFiles(response)).toEqual([]);
});

test('a file that is cited twice is one source, and no output', async () => {
  const response = await recorded('streams/openai-file-search.sse');
  expect(citedText(response)).toMatch(/embedding \[1\]\. Unlike.*tasks \[1\]\.\n\nSources:\n\n1\. ai\.pdf$/s);
  expect(outputFiles(response)).toEqual([]);
});

test('sources with no place are listed, and leave the text alone', async () => {
  for (const file of ['responses/xai-x-search.json', 'streams/xai-web-search-overlapping.sse']) {
    const response = await recorded(file);
    expect(citedText(response)).toContain(`${answerText(response)}\n\nSources:\n\n1. [https://`);
  }
});

test('a chart that is only cited is listed, and two messages stay apart', async () => {
  const response = await recorded('streams/openai-code-interpreter-two-messages.sse');
  expect(outputFiles(response)).toMatchObject([{ filename: 'cfile_68d5f31200208191afd3130709930804.png' }]);
  expect(response.output_text).toContain('values.Here is');
  expect(answerText(response)).toContain('values.\n\nHere is');
  expect(citations(response)).toMatchObject([{ start: 222, end: 222 }]);
});

test.each([
  ['streams/openai-code-interpreter.sse', 'roll2dice_sums_10000.csv'],
  ['responses/openai-code-interpreter.json', 'two_dice_sums_10000.txt'],
])('%s links to a file', async (file, filename) => {
  const response = await recorded(file);
  expect(outputFiles(response)).toMatchObject([{ filename }]);
  expect(citedText(response)).not.toContain('sandbox:');
});

test('generated images are listed with their format, and their bytes need no request', async () => {
  const client = new ResponsesClient({ baseURL: 'http://127.0.0.1:0/v1' });
  const [png, ...others] = outputFiles(await recorded('streams/azure-image-generation.sse'));
  const { bytes, mediaType } = await client.download(png);
  expect([Buffer.from(bytes).toString('latin1', 1, 4), mediaType, others]).toEqual(['PNG', 'image/png', []]);
  expect(outputFiles(await recorded('streams/openai-image-generation.sse'))[0].filename).toMatch(/^ig_\w+\.webp$/);
});
