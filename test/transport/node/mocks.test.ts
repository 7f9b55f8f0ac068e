import { HttpResponse, http, passthrough } from 'msw';
import { setupServer } from 'msw/node';
import { createBridge } from 'responses-client/bridge';
import { Agent, getGlobalDispatcher, MockAgent, setGlobalDispatcher } from 'undici';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { json, loopback } from '../../support/loopback.ts';
import { failure, message, responseOf } from '../../support/wire.ts';

const params = { model: 'm', input: 'Hi' };
const real = json(responseOf([message('Real')]));
const mocked = responseOf([message('Mocked')]);
const textFrom = async (client) => (await client.create(params)).output_text;

afterEach(() => vi.unstubAllGlobals());

/** Each answers a POST to `url` with `body`, and returns the function that takes it away. */
const MOCKS = {
  msw(url, body) {
    const msw = setupServer(http.post(url, () => (body ? HttpResponse.json(body) : passthrough())));
    msw.listen({ onUnhandledRequest: 'error' });
    return () => msw.close();
  },
  'a stubbed fetch'(_, body) {
    vi.stubGlobal('fetch', async () => Response.json(body));
    return () => vi.unstubAllGlobals();
  },
  'a global MockAgent'(url, body) {
    const before = getGlobalDispatcher();
    const agent = new MockAgent();
    agent.disableNetConnect();
    const { origin, pathname } = new URL(url);
    agent.get(origin).intercept({ method: 'POST', path: pathname }).reply(200, body).persist();
    setGlobalDispatcher(agent);
    return () => setGlobalDispatcher(before);
  },
};

describe.each(Object.entries(MOCKS))('%s', (_, install) => {
  test('gets the requests of a client that is already in use, for as long as it is there', async () => {
    const server = await loopback(real);
    const client = server.client();
    expect(await textFrom(client)).toBe('Real');
    const remove = install(`${server.baseURL}/responses`, mocked);
    try {
      expect(await textFrom(client)).toBe('Mocked');
      expect((await client.stream(params).final()).output_text).toBe('Mocked');
    } finally {
      remove();
    }
    expect(await textFrom(client)).toBe('Real');
    expect(server.requests).toHaveLength(2);
  });

  test('gets them if it was there before the package was imported', async () => {
    const { baseURL } = await loopback(real);
    onTestFinished(install(`${baseURL}/responses`, mocked));
    vi.resetModules();
    const { ResponsesClient } = await import('responses-client');
    expect(await textFrom(new ResponsesClient({ baseURL }))).toBe('Mocked');
  });

  test("gets a bridge's upstream request", async () => {
    const { baseURL, client, requests } = await loopback(real);
    const choices = [{ index: 0, message: { role: 'assistant', content: 'Mocked' }, finish_reason: 'stop' }];
    onTestFinished(install(`${baseURL}/chat/completions`, { id: 'chat_1', choices }));
    expect(await textFrom(client({ fetch: createBridge({ baseURL }) }))).toBe('Mocked');
    expect(requests).toEqual([]);
  });

  test("gives way to a dispatcher of the client's own", async () => {
    const server = await loopback(real);
    onTestFinished(install(`${server.baseURL}/responses`, mocked));
    expect(await textFrom(server.client({ dispatcher: new Agent() }))).toBe('Real');
  });
});

test('a request that msw passes through reaches the server', async () => {
  const server = await loopback(real);
  onTestFinished(MOCKS.msw(`${server.baseURL}/responses`, undefined));
  expect(await textFrom(server.client())).toBe('Real');
});

test('what a global MockAgent has no reply for is asked once, and reaches no server', async () => {
  const server = await loopback(real);
  onTestFinished(MOCKS['a global MockAgent'](`${server.baseURL}/other`, mocked));
  const client = server.client();
  for (const call of [() => client.create(params), () => client.connect()]) {
    expect(await failure(call())).toMatchObject({ retryable: false, message: expect.stringContaining('intercept()') });
  }
  expect(server.requests).toEqual([]);
});

test('a stub that gives no Response is told so, and called once', async () => {
  const stub = vi.fn(async () => ({ ok: true, json: async () => mocked }));
  vi.stubGlobal('fetch', stub);
  expect((await failure((await loopback(real)).client().create(params))).message).toContain('Response.json');
  expect(stub).toHaveBeenCalledOnce();
});

test("with no mock, a request does not go through Node's fetch", async () => {
  const server = await loopback(real);
  await fetch(server.baseURL);
  await textFrom(server.client());
  expect(server.requests.map(({ headers }) => headers['sec-fetch-mode'])).toEqual(['cors', undefined]);
});

test('the caching fetch of Next.js is passed by, unless msw is beneath it', async () => {
  const server = await loopback(real);
  const patchAsNext = () => {
    const original = fetch;
    vi.stubGlobal('fetch', Object.assign(vi.fn(original), { __nextPatched: true }));
  };
  patchAsNext();
  expect(await textFrom(server.client())).toBe('Real');
  expect(fetch).not.toHaveBeenCalled();
  vi.unstubAllGlobals();

  const remove = MOCKS.msw(`${server.baseURL}/responses`, mocked);
  patchAsNext();
  const text = await textFrom(server.client());
  vi.unstubAllGlobals();
  remove();
  expect(text).toBe('Mocked');
});
