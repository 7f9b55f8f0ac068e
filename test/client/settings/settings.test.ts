import { inspect } from 'node:util';
import { ResponsesClient } from 'responses-client';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { json, loopback, sse } from '../../support/loopback.ts';
import { created, failure, responseOf } from '../../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const KEY = 'sk-very-secret-0123456789';

async function requestFrom(options, callOptions?) {
  const server = await loopback(json(responseOf()));
  await server.client(typeof options === 'function' ? options(server.baseURL) : options).create(params, callOptions);
  return server.requests[0];
}

test.each([
  ['a trailing slash', (url) => `${url}/`],
  ['/responses on its end', (url) => `${url}/responses/`],
  ['/chat/completions on its end', (url) => `${url}/chat/completions`],
  ['white space', (url) => ` ${url}\r\n`],
  ['capitals in the scheme', (url) => url.replace('http', 'HTTP')],
  ['a doubled slash', (url) => url.replace('/v1', '//v1')],
  ['the URL type', (url) => new URL(url)],
])('a base URL with %s works', async (_, spell) => {
  expect((await requestFrom((url) => ({ baseURL: spell(url) }))).url).toBe('/v1/responses');
});

test.each([`${KEY}\n`, ` ${KEY}`, `Bearer ${KEY}`, async () => `${KEY}\n`])(
  'the key %o is sent clean',
  async (apiKey) => {
    expect((await requestFrom({ apiKey })).headers.authorization).toBe(`Bearer ${KEY}`);
  },
);

test('a key function is asked before each attempt', async () => {
  const server = await loopback(json({}, 500), json(responseOf()));
  let count = 0;
  await server.client({ apiKey: () => `key-${++count}` }).create(params);
  expect(server.requests.map((request) => request.headers.authorization)).toEqual(['Bearer key-1', 'Bearer key-2']);
});

test('a key function that fails is a usage error that keeps its cause', async () => {
  const server = await loopback(json(responseOf()));
  const cause = new Error('vault is locked');
  expect(await failure(server.client({ apiKey: () => Promise.reject(cause) }).create(params))).toMatchObject({
    kind: 'usage',
    cause,
  });
  expect(server.requests).toEqual([]);
});

test('Azure works through headers and query, and a call can override both', async () => {
  const request = await requestFrom(
    (url) => ({
      baseURL: `${url}/responses?api-version=old&keep=1`,
      headers: { 'API-Key': KEY, 'X-Gone': 'x' },
      query: { a: 'b&c' },
    }),
    { headers: new Headers({ 'x-call': '1' }), query: { 'api-version': 'preview' } },
  );
  expect(request.url).toBe('/v1/responses?api-version=preview&keep=1&a=b%26c');
  expect(request.headers).toMatchObject({ 'api-key': KEY, 'x-call': '1' });
  expect(request.headers).not.toHaveProperty('authorization');
});

test('null removes a header', async () => {
  expect((await requestFrom({ apiKey: KEY }, { headers: { Authorization: null } })).headers).not.toHaveProperty(
    'authorization',
  );
});

describe('the environment', () => {
  const stubAccount = () => {
    vi.stubEnv('OPENAI_API_KEY', `${KEY}\n`);
    vi.stubEnv('OPENAI_ORG_ID', 'org');
    vi.stubEnv('OPENAI_PROJECT_ID', 'proj');
  };

  test.each([
    ['by default', () => undefined],
    ['spelt another way', (url) => `${url}/`],
  ])('gives its account to its own base URL, %s', async (_, baseURL) => {
    stubAccount();
    const { headers } = await requestFrom((url) => {
      vi.stubEnv('OPENAI_BASE_URL', url);
      return { baseURL: baseURL(url) };
    });
    expect(headers).toMatchObject({
      authorization: `Bearer ${KEY}`,
      'openai-organization': 'org',
      'openai-project': 'proj',
    });
  });

  test('gives nothing to any other, and a 401 explains that', async () => {
    stubAccount();
    const server = await loopback(json({ error: { message: 'Who are you' } }, 401));
    vi.stubEnv('OPENAI_BASE_URL', `${server.baseURL}/other`);
    await expect(server.client().create(params)).rejects.toThrow(
      /No key was sent: pass apiKey\. OPENAI_API_KEY goes only to/,
    );
    expect(JSON.stringify(server.requests[0].headers)).not.toMatch(/secret|openai/);
  });

  test('is not needed: blank variables count as unset', () => {
    vi.stubEnv('OPENAI_BASE_URL', ' ');
    expect(new ResponsesClient({ apiKey: KEY }).baseURL).toBe('https://api.openai.com/v1');
  });
});

const local = 'http://127.0.0.1:8080/v1';
test.each([
  [{}, /OpenAI needs an API key\. Set OPENAI_API_KEY/],
  [{ apiKey: ' ' }, /needs an API key/],
  [{ baseURL: 'localhost:8080/v1' }, /no scheme.*http:\/\//],
  [{ baseURL: KEY }, /no scheme/],
  [{ baseURL: '' }, /baseURL is empty/],
  [{ baseURL: 'ws://127.0.0.1' }, /must start with http/],
  [{ baseURL: 'http://127.0.0.1:port' }, /not a valid URL/],
  [{ baseURL: `http://me:${KEY}@127.0.0.1` }, /user name or password/],
  [{ baseUrl: local }, /no option called baseUrl\. Use baseURL/],
  [{ baseURL: local, timeout: 5 }, /Use timeoutMs/],
  [{ baseURL: local, timeoutMs: 0 }, /Infinity/],
  [{ baseURL: local, maxRetries: Number.NaN }, /maxRetries must be a number/],
  [{ baseURL: local, limits: { maxItems: -1 } }, /limits\.maxItems/],
  [{ baseURL: local, apiKey: `${KEY}\nmore` }, /line break/],
  [{ baseURL: local, headers: { a: `${KEY}\r\nb: c` } }, /The a header holds a line break/],
  [KEY, /options object/],
])('%j is refused by name, without showing a key', (options, words) => {
  const error = expect.objectContaining({ kind: 'usage', message: expect.stringMatching(words) });
  expect(() => new ResponsesClient(options)).toThrow(error);
  expect(() => new ResponsesClient(options)).not.toThrow(KEY);
});

test('a 404 from a wrong base path names the remedy, and one for a model does not', async () => {
  const server = await loopback(
    (response) => response.writeHead(404).end('404 page not found'),
    json({ error: { message: "model 'm' not found" } }, 404),
  );
  const { origin } = new URL(server.baseURL);
  await expect(server.client({ baseURL: origin }).create(params)).rejects.toThrow(
    `POST ${origin}/responses. Check baseURL, which usually ends in /v1`,
  );
  expect((await failure(server.client().create(params))).message).toBe("HTTP 404: model 'm' not found");
});

test.each([{ apiKey: KEY }, { apiKey: () => KEY }, { headers: { 'api-key': KEY } }, { query: { key: KEY } }])(
  'a key given as %o shows in no client, stream, hook or error, even when the server quotes it',
  async (credentials) => {
    const error = { code: 'invalid_api_key', message: `Incorrect key: ${KEY}` };
    const failed = { type: 'response.failed', response: { status: 'failed', error } };
    const server = await loopback(
      json({ error }, 500),
      json({ error }, 401),
      sse([created(), failed]),
      json(responseOf([], failed.response)),
    );
    const logged = [];
    const log = (...values) => logged.push(values);
    const client = server.client({ ...credentials, onRequest: log, onReply: log, onRetry: log });
    const errors = [await failure(client.create(params))];
    const stream = client.stream(params);
    errors.push(await failure(stream.final()), await failure(client.create(params)));
    expect(errors.map(({ message }) => message.endsWith('Incorrect key: [redacted]'))).toEqual([true, true, true]);
    expect(inspect([client, stream, errors, logged], { depth: null, showHidden: true })).not.toContain(KEY);
  },
);

test('a key that a custom fetch puts in its error is taken out of the cause', async () => {
  const fetch = (_, { headers }) => Promise.reject(new Error(`Refused ${new Headers(headers).get('authorization')}`));
  const client = new ResponsesClient({ baseURL: 'http://127.0.0.1/v1', apiKey: KEY, fetch, maxRetries: 0 });
  const error = await failure(client.create(params));
  expect(error.cause.message).toBe('Refused Bearer [redacted]');
  expect(inspect(error)).not.toContain(KEY);
});

describe('quotation marks that an .env file has kept', () => {
  test.each(['"%"', "'%'", ' “%”\n', '"Bearer %"', 'Bearer "%"'])('are dropped from the key %j', async (form) => {
    const apiKey = form.replace('%', KEY);
    for (const options of [{ apiKey }, { apiKey: () => apiKey }]) {
      expect((await requestFrom(options)).headers.authorization).toBe(`Bearer ${KEY}`);
    }
  });

  test('are dropped from every variable', async () => {
    const server = await loopback(json(responseOf()));
    vi.stubEnv('OPENAI_BASE_URL', `"${server.baseURL}"`);
    vi.stubEnv('OPENAI_API_KEY', `'${KEY}'`);
    vi.stubEnv('OPENAI_PROJECT_ID', '"proj_1"');
    await new ResponsesClient().create(params);
    expect(server.requests[0].headers).toMatchObject({ authorization: `Bearer ${KEY}`, 'openai-project': 'proj_1' });
  });

  test.each([{ apiKey: `${KEY}"` }, { apiKey: `"${KEY}",` }, { baseURL: '"http://127.0.0.1/v1' }])(
    'are named when they do not pair up, in %j',
    (options) => {
      expect(() => new ResponsesClient({ baseURL: 'http://127.0.0.1/v1', ...options })).toThrow(/stray quotation mark/);
    },
  );
});

test('user-agent is sent, but not from a browser, where the preflight would have to allow it', async () => {
  expect((await requestFrom({})).headers['user-agent']).toBe('responses-client');
  vi.stubGlobal('navigator', { userAgent: 'Mozilla/5.0 Firefox/140.0' });
  onTestFinished(() => void vi.unstubAllGlobals());
  expect((await requestFrom({})).headers).not.toHaveProperty('user-agent');
});
