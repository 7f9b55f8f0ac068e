import { inspect } from 'node:util';
import fc from 'fast-check';
import { ResponsesClient } from 'responses-client';
import { createBridge } from 'responses-client/bridge';
import { describe, expect, test } from 'vitest';
import { withoutSecrets } from '../../src/core/secrets.ts';
import { excerpt } from '../../src/errors.ts';
import { loopback } from '../support/loopback.ts';
import { failure } from '../support/wire.ts';

const START = 'madeUp12';
const KEY = `${START}/abc+def&ghi"jkl=0123456789`;
const params = { model: 'm', input: 'Hi' };

const hex = (character, digits) => character.charCodeAt(0).toString(16).padStart(digits, '0');
const inJson = (text) => JSON.stringify(text).slice(1, -1).replaceAll('/', '\\/');
const SPELLINGS = {
  plain: KEY,
  JSON: inJson(KEY),
  'JSON inside JSON': inJson(inJson(KEY)),
  'JSON with every character escaped': KEY.replace(/./g, (each) => `\\u${hex(each, 4)}`),
  URL: encodeURIComponent(KEY),
  HTML: KEY.replace('&', '&amp;').replace('/', '&#x2F;').replace('"', '&#34;'),
};

describe.each(Object.entries(SPELLINGS))('a key spelled as %s', (_, quote) => {
  test('is masked, and the text around it is kept', () => {
    expect(withoutSecrets(`a ${quote}${quote} 100% \\n`, [KEY])).toBe('a [redacted][redacted] 100% \\n');
  });

  test('is masked wherever a cut falls after its first 8 characters', () => {
    for (let length = quote.startsWith(START) ? 8 : 48; length < quote.length; length++) {
      expect(withoutSecrets(excerpt(quote, length), [KEY])).toMatch(/^\[redacted\].{0,6}…$/);
    }
  });
});

test('any secret is masked, as it is and as JSON', () => {
  const secrets = fc.string({ unit: fc.constantFrom(...'ab25%&/"\\$'), minLength: 8 }).map((text) => `k${text}k`);
  fc.assert(
    fc.property(secrets, (secret) => {
      expect(withoutSecrets(`<${secret}>`, [secret])).toBe('<[redacted]>');
      expect(withoutSecrets(JSON.stringify(secret), [secret])).toBe('"[redacted]"');
    }),
  );
});

test('a secret that contains another is masked whole', () => {
  expect(withoutSecrets('made-up-key-and-more', ['made-up-key', 'made-up-key-and-more'])).toBe('[redacted]');
});

test('words that only begin as a key does are kept', () => {
  const text = 'Invalid token… Incorrect key: sk-proj-****1234';
  expect(withoutSecrets(text, ['token-abc123', 'sk-proj-made-up-1234'])).toBe(text);
});

describe.each(['client', 'bridge'])('through the %s', (way) => {
  /** A text in which the key stands across the given length. */
  const across = (length) => `${'x'.repeat(length - 20)}${KEY} was rejected`;
  const error = { message: across(2000), code: across(200), param: across(200), type: across(200) };
  const connect = (baseURL, fetch?) =>
    new ResponsesClient({
      baseURL,
      apiKey: KEY,
      maxRetries: 0,
      fetch: way === 'bridge' ? createBridge({ baseURL, fetch }) : fetch,
    });

  test.each([
    ['a long text', 401, across(500)],
    ['a page', 401, `<title>${across(200)}</title>`],
    ['a long JSON error', 401, JSON.stringify({ error }).replaceAll('/', '\\/')],
    ['JSON of an unknown shape', 401, `{"reason":"${SPELLINGS.JSON}"}`],
    ['an error under a 200', 200, JSON.stringify({ error })],
    ['an error event', 200, `event: error\ndata: ${JSON.stringify({ error })}\n\n`],
    ['a frame that is no event', 200, `data: ${across(200)}\n\n`],
    ['a reply that is not the API', 200, across(200)],
  ])('no part of a key comes out of %s', async (_, status, body) => {
    const client = connect('http://127.0.0.1:0/v1', async () => new Response(body, { status }));
    for (const thrown of [await failure(client.create(params)), await failure(client.stream(params).final())]) {
      expect(thrown.message).toMatch(/\[redacted\]|x…/);
      expect(inspect(thrown, { depth: null })).not.toContain(START);
    }
  });

  test('no part of a key comes out of an error body that stalls inside it', async () => {
    const { baseURL } = await loopback((response) => response.writeHead(401).write(`Bad key ${KEY.slice(0, -3)}`));
    expect((await failure(connect(baseURL).create(params))).message).toMatch(/Bad key \[redacted\]$/);
  });

  test('no key comes out of the cause of a cause', async () => {
    const fetch = () => Promise.reject(new TypeError('fetch failed', { cause: new Error(`Rejected ${KEY}`) }));
    const thrown = await failure(connect('http://127.0.0.1:0/v1', fetch).create(params));
    expect(thrown.message).toContain('Rejected [redacted]');
    expect(inspect(thrown, { depth: null })).not.toContain(START);
  });
});
