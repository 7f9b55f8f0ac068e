import { expect, test } from 'vitest';
import { filePart, imagePart } from '../../src/protocol/parts.ts';

const bytes = Uint8Array.of(0, 128, 255);
const usage = (words) => expect.objectContaining({ kind: 'usage', message: expect.stringContaining(words) });

test('an image part holds a data URL and a detail level', () => {
  expect(imagePart(bytes, 'image/png')).toEqual({
    type: 'input_image',
    image_url: 'data:image/png;base64,AID/',
    detail: 'auto',
  });
  expect(imagePart(bytes, 'image/png', { detail: 'low' }).detail).toBe('low');
});

test('a file part holds a data URL and its name', () => {
  expect(filePart(bytes.buffer, 'a.pdf', 'application/pdf')).toEqual({
    type: 'input_file',
    filename: 'a.pdf',
    file_data: 'data:application/pdf;base64,AID/',
  });
});

test.each([0, 1, 2, 12_287, 12_288, 12_289, 2_000_000])('a view of %i bytes is encoded exactly', (length) => {
  const view = Buffer.alloc(
    length + 10,
    Uint8Array.from({ length: 257 }, (_, index) => index),
  ).subarray(5, 5 + length);
  expect(imagePart(view, 'image/png').image_url).toBe(`data:image/png;base64,${view.toString('base64')}`);
});

test('a media type copied from a header is tidied', () => {
  expect(filePart(bytes, 'a.txt', ' Text/Plain; charset="UTF-8"\n').file_data).toBe(
    'data:text/plain;charset=utf-8;base64,AID/',
  );
});

test.each(['png', '', 'a.pdf', 'image/png,AAAA', undefined])('%j is not taken for a media type', (mediaType) => {
  expect(() => imagePart(bytes, mediaType)).toThrow(usage('not a media type'));
});

test.each(['chart.png', undefined, new Blob([bytes]), Promise.resolve(bytes)])(
  '%s is not taken for bytes',
  (source) => {
    expect(() => imagePart(source, 'image/png')).toThrow(usage('pass its bytes'));
  },
);

test('a file past the limit is refused', () => {
  expect(() => filePart(new ArrayBuffer(2 ** 28 + 1), 'a.pdf', 'application/pdf')).toThrow(usage('at most 256 MiB'));
});

test.each([
  [bytes, 'application/pdf'],
  [bytes, ' Application/PDF; version=1.7'],
  [bytes, 'text/csv'],
  [Buffer.from('%PDF-1.7'), 'image/png'],
  [Buffer.from('%PDF-1.7'), 'application/octet-stream'],
])('a document given as an image is pointed to filePart(): %#', (content, mediaType) => {
  expect(() => imagePart(content, mediaType)).toThrow(usage('filePart('));
});

test('a picture whose type is unknown is still an image', () => {
  expect(imagePart(bytes, 'application/octet-stream').type).toBe('input_image');
});
