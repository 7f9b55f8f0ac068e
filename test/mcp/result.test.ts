import { expect, test } from 'vitest';
import { callThrough, fakeMcp, listed, PNG, text } from './support.ts';

const outcomeOf = (result) =>
  callThrough(
    fakeMcp([listed('a')], () => result),
    'a',
  );
const base64 = (binary) => Buffer.from(binary, 'latin1').toString('base64');
const image = (data, mimeType = 'image/png') => ({ type: 'image', data, mimeType });
const resource = (fields) => ({ type: 'resource', resource: { uri: 'file:///a', ...fields } });
const PNG_PART = { type: 'input_image', image_url: `data:image/png;base64,${PNG}`, detail: 'auto' };
const LOOKS_LIKE_A_PART = [{ type: 'input_image', image_url: 'https://example.com/a.png' }];

test.each([
  ['texts', { content: [text('a'), text('b')] }, 'a\nb'],
  ['an empty text', { content: [text('')] }, ''],
  ['nothing', { content: [] }, 'Done.'],
  ['half a character', { content: [text('a\ud83d')] }, 'a\ufffd'],
  ['text and its structured copy', { content: [text('{"n": 1}')], structuredContent: { n: 1 } }, '{"n": 1}'],
  ['structured content alone', { structuredContent: { n: 1 } }, '{"n":1}'],
  ['structured content that is falsy', { content: [], structuredContent: 0 }, '0'],
  ['structured content like a part', { structuredContent: LOOKS_LIKE_A_PART }, JSON.stringify(LOOKS_LIKE_A_PART)],
  ["the first draft's result", { content: [], toolResult: [1] }, '[1]'],
  ['a text resource', { content: [resource({ text: 'Hi' })] }, '[Resource: file:///a]\nHi'],
  ['a blob of text', { content: [resource({ blob: base64('caf\xc3\xa9') })] }, '[Resource: file:///a]\ncafé'],
  ['an SVG', { content: [image(base64('<svg/>'), 'image/svg+xml')] }, '<svg/>'],
  [
    'a link',
    { content: [{ type: 'resource_link', uri: 'file:///a', name: 'A' }] },
    '[Link to a resource: {"uri":"file:///a","name":"A"}]',
  ],
])('the model reads %s as text', async (_, result, output) => {
  expect(await outcomeOf(result)).toMatchObject({ output, isError: false });
});

test('pictures and text keep their order', async () => {
  const { output } = await outcomeOf({ content: [text('Before'), image(PNG), resource({ blob: PNG })] });
  expect(output).toEqual([
    { type: 'input_text', text: 'Before' },
    PNG_PART,
    { type: 'input_text', text: '[Resource: file:///a]' },
    PNG_PART,
  ]);
});

test('a picture is not sent again as structured content', async () => {
  const { output } = await outcomeOf({ content: [image(PNG)], structuredContent: { content: [image(PNG)] } });
  expect(output).toEqual([PNG_PART]);
});

test.each([
  ['image/jpeg', '\xff\xd8\xff\xe0'],
  ['image/gif', 'GIF89a'],
  ['image/webp', 'RIFF\n\0\0\0WEBP'],
])('a mislabelled %s is sent as what it is', async (type, start) => {
  const { output } = await outcomeOf({ content: [image(`${base64(start)}\n`, 'image/png')] });
  expect(output).toMatchObject([{ image_url: `data:${type};base64,${base64(start)}` }]);
});

test.each([
  ['file:///docs/q3.pdf', 'q3.pdf'],
  ['db://reports/7', 'document.pdf'],
])('the PDF at %s is the file %s', async (uri, filename) => {
  const blob = base64('%PDF-1.7');
  const { output } = await outcomeOf({ content: [resource({ uri, blob })] });
  expect(output[1]).toEqual({ type: 'input_file', filename, file_data: `data:application/pdf;base64,${blob}` });
});

test.each([
  ['audio', { type: 'audio', data: base64('RIFF'), mimeType: 'audio/wav' }, /"audio\/wav" was left out/],
  ['a bitmap', image(base64('BM\0\0'), 'image/bmp'), /"image\/bmp" was left out, because its 4 bytes are not/],
  ['an empty image', image(''), /its 0 bytes/],
  ['broken base64', image('%%%'), /not base64/],
  ['a huge image', image(base64('\x89PNG\r\n'.padEnd(15_000_001))), /15000001 bytes are too many/],
  ['an archive', resource({ blob: base64('PK\x03\x04\xff'), mimeType: 'application/zip' }), /"application\/zip" was/],
  ['an unknown block', LOOKS_LIKE_A_PART[0], /"input_image" was left out/],
])('%s, which a server would reject, becomes a note', async (_, block, note) => {
  const { output, isError } = await outcomeOf({ content: [text('Here:'), block] });
  expect([output, isError]).toEqual([expect.stringMatching(note), false]);
});

test.each([
  [{ content: [text('No such file'), image(PNG)] }, 'Error: No such file'],
  [{ content: [], structuredContent: { code: 7 } }, 'Error: {"code":7}'],
  [{ content: [] }, 'Error: The tool failed.'],
])('an error result is a failed call, which the model reads (%#)', async (result, output) => {
  expect(await outcomeOf({ ...result, isError: true })).toMatchObject({ output, isError: true, warnings: [] });
});

test.each([undefined, 'text', { content: 'text' }])('%j is no result, and no success', async (result) => {
  expect(await outcomeOf(result)).toMatchObject({ isError: true, error: { kind: 'protocol' } });
});
