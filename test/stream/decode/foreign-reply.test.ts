import { readStream } from 'responses-client';
import { expect, test } from 'vitest';
import { failure, frames, message, responseOf, textEvents } from '../../support/wire.ts';

const events = textEvents(['a', 'b']);
const body = frames(events);
const whole = JSON.stringify(responseOf([message('ab')]), null, 2);
const utf16 = (text) => Buffer.from(text, 'utf16le');
const rejection = JSON.stringify({ error: { code: 'rate_limit_exceeded', message: 'Slow down.' } });
const headers = `${'x-trace: 0123456789\r\n'.repeat(100)}\r\n`;

test.each([
  ['in UTF-16', utf16(`\ufeff${body}`), /UTF-16/],
  ['in big-endian UTF-16', utf16(`\ufeff${body}`).swap16(), /UTF-16/],
  ['in UTF-16, and long', utf16(`\ufeff${body.repeat(4000)}`), /UTF-16/],
  ['as JSON in UTF-16 with no mark', utf16(whole), /UTF-16/],
  ['with no blank lines', body.replaceAll('\n\n', '\n'), /no blank lines/],
  ['with none but the last', `${body.replaceAll('\n\n', '\r\n')}\r\n`, /no blank lines/],
  ['with spaces on its blank lines', body.replaceAll('\n\n', '\n \n'), /no blank lines/],
  ['as JSON lines', events.map((event) => JSON.stringify(event)).join('\n'), /ResponseAccumulator/],
  ['as a JSON list', JSON.stringify(events, null, 2), /ResponseAccumulator/],
  ['as JSON with a stray comma', whole.replace(/\n}$/, ',\n}'), /not valid JSON/],
  ['as JSON under its headers', `HTTP/2 200\r\n${headers}${whole}`, /HTTP headers/],
])('a response that was saved %s is refused for that', async (_, saved, cause) => {
  const error = await failure(readStream(saved).final());
  expect(error).toMatchObject({ kind: 'protocol', retryable: false, message: expect.stringMatching(cause) });
  expect(error.message).not.toContain('baseURL');
});

test.each([
  [`HTTP/1.1 429 Too Many Requests\r\n${headers}${rejection}`, 429, 'HTTP 429 (rate_limit_exceeded): Slow down.'],
  [`HTTP/1.1 100 Continue\n\nHTTP/2 429\nserver: x\n\n${rejection}`, 429, 'HTTP 429 (rate_limit_exceeded): Slow down.'],
  [`HTTP/1.1 502 Bad Gateway\r\n${headers}<html>`, 502, 'HTTP 502: Bad Gateway'],
])('an HTTP error that was saved with its headers gives its status and reason (%#)', async (saved, status, said) => {
  expect(await failure(readStream(saved).final())).toMatchObject({
    kind: 'http',
    status,
    message: expect.stringContaining(said),
  });
});

test('a stream that was saved with its headers is read', async () => {
  expect((await readStream(`HTTP/1.1 200 OK\r\n${headers}${body}`).final()).output_text).toBe('ab');
});
