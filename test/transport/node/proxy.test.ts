import { once } from 'node:events';
import { connect } from 'node:net';
import { ResponsesClient } from 'responses-client';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { proxyFor } from '../../../src/transport/node/proxy.ts';
import { json, loopback, tcpServer } from '../../support/loopback.ts';
import { socketServer } from '../../support/socket-server.ts';
import { failure, message, responseOf, textEvents } from '../../support/wire.ts';

describe('the choice of a proxy', () => {
  const PROXY = 'http://proxy.invalid:3128';

  test.each([
    'localhost:8080',
    'LOCALHOST.',
    'app.localhost',
    '127.0.0.1',
    '127.8.9.1',
    '0.0.0.0:11434',
    '[::1]:8080',
    '[::ffff:127.0.0.1]',
  ])('%s is this machine, and needs none', (host) =>
    expect(proxyFor(`http://${host}`, { HTTP_PROXY: PROXY })).toBeUndefined(),
  );

  test.each([
    ['', 'model.invalid', false],
    ['', 'notlocalhost', false],
    ['*', 'model.invalid', true],
    ['a.invalid, MODEL.invalid', 'model.invalid', true],
    ['.corp.invalid', 'gpu.corp.invalid', true],
    ['*.corp.invalid', 'corp.invalid', true],
    ['corp.invalid', 'mycorp.invalid', false],
    ['model.invalid:443', 'model.invalid', true],
    ['model.invalid:8443', 'model.invalid', false],
    ['192.0.2.0/24', '192.0.2.200:8443', true],
    ['192.0.2.0/25', '192.0.2.200', false],
    ['192.0.2.0/24', 'model.invalid', false],
    ['192.0.2.0/99,192.0.2.0/,/8', '192.0.2.1', false],
    ['192.0.2.1:8443', '192.0.2.1:8443', true],
    ['2001:db8::/32', '[2001:db8::7]', true],
    ['2001:db8::/32', '192.0.2.1', false],
    ['2001:DB8:0::7', '[2001:db8::7]', true],
    ['[2001:db8::7]:8443', '[2001:db8::7]:8443', true],
  ])('whether NO_PROXY=%s exempts %s: %s', (NO_PROXY, host, exempt) => {
    expect(proxyFor(`https://${host}`, { HTTPS_PROXY: PROXY, NO_PROXY })?.uri).toBe(exempt ? undefined : PROXY);
  });

  test.each([
    ['https', { HTTPS_PROXY: 'proxy.invalid:3128' }, 'HTTPS_PROXY'],
    ['https', { HTTP_PROXY: ` "${PROXY}"` }, 'HTTP_PROXY'],
    ['http', { http_proxy: PROXY, HTTP_PROXY: 'other.invalid', HTTPS_PROXY: 'ftp://broken' }, 'http_proxy'],
  ])('%s:// with %j goes by %s', (scheme, env, variable) => {
    expect(proxyFor(`${scheme}://model.invalid`, env)).toEqual({ uri: PROXY, variable });
  });

  test('a broken address is named without its password', () => {
    const choose = () => proxyFor('https://model.invalid', { HTTPS_PROXY: 'ftp://me:hunter2@proxy.invalid' });
    expect(choose).toThrow(/^HTTPS_PROXY is not the address(?!.*hunter2)/);
  });
});

// Only the test's own proxy ever sees the name model.invalid.
describe('behind a proxy', () => {
  const params = { model: 'm', input: 'Hi' };
  const ok = json(responseOf([message('Hi')]));
  const clientFor = (scheme) => new ResponsesClient({ baseURL: `${scheme}://model.invalid/v1`, maxRetryDelayMs: 1 });
  const useProxy = (address) => vi.stubEnv('HTTP_PROXY', address);

  test('http:// is forwarded, with the password of the proxy', async () => {
    const proxy = await loopback(ok);
    useProxy(`me:p%40ss@${new URL(proxy.baseURL).host}`);
    expect((await clientFor('http').create(params)).output_text).toBe('Hi');
    const headers = { host: 'model.invalid', 'proxy-authorization': `Basic ${btoa('me:p@ss')}` };
    expect(proxy.requests).toMatchObject([{ url: 'http://model.invalid/v1/responses', headers }]);
  });

  test('a request still takes it when a tracer has wrapped fetch', async () => {
    const proxy = await loopback(ok);
    useProxy(proxy.baseURL);
    const tracer = vi.spyOn(globalThis, 'fetch');
    expect((await clientFor('http').create(params)).output_text).toBe('Hi');
    expect([tracer.mock.calls.length, proxy.requests.length]).toEqual([1, 1]);
  });

  test('a server on this machine is reached directly', async () => {
    const [proxy, server] = [await loopback(ok), await loopback(ok)];
    useProxy(proxy.baseURL);
    await server.client().create(params);
    expect([proxy.requests.length, server.requests.length]).toEqual([0, 1]);
  });

  test('a WebSocket is tunnelled', async () => {
    const server = await socketServer({ answer: ({ send }) => send(textEvents(['Hi'])) });
    const proxy = await loopback(ok);
    const tunnels = [];
    proxy.server.on('connect', (request, near) => {
      tunnels.push(request.url);
      const far = connect(server.server.address().port, '127.0.0.1', () => near.write('HTTP/1.1 200 OK\r\n\r\n'));
      for (const end of [near, far]) end.on('error', () => {});
      near.pipe(far).pipe(near);
    });
    useProxy(proxy.baseURL);
    const socket = await clientFor('http').connect();
    onTestFinished(() => socket.close());
    expect((await socket.create(params)).output_text).toBe('Hi');
    expect(tunnels).toEqual(['model.invalid:80']);
  });

  describe.each([false, true])('with fetch wrapped: %s', (wrapped) => {
    test.each([
      ['https', 407, 1, /wants a password/],
      ['http', 407, 1, /wants a password/],
      ['https', 403, 1, /does not allow this host/],
      ['http', 403, 1, /HTTP 403/],
      ['https', 502, 3, /Check HTTP_PROXY/],
    ])('%s:// that it answers with %i is asked for %i times', async (scheme, status, times, advice) => {
      let asked = 0;
      const { port } = await tcpServer((wire) =>
        wire.once('data', () => {
          asked++;
          wire.end(`HTTP/1.1 ${status} No\r\nconnection: close\r\ncontent-length: 2\r\n\r\nNo`);
        }),
      );
      useProxy(`127.0.0.1:${port}`);
      if (wrapped) vi.spyOn(globalThis, 'fetch');
      expect((await failure(clientFor(scheme).create({ ...params, background: true }))).message).toMatch(advice);
      expect(asked).toBe(times);
    });

    test.each([
      ['that it has not answered', ''],
      ['in which the handshake stalls', 'HTTP/1.1 200 OK\r\n\r\n'],
    ])('an abort closes a tunnel %s', async (_, answer) => {
      const { server, port } = await tcpServer(() => {});
      useProxy(`127.0.0.1:${port}`);
      if (wrapped) vi.spyOn(globalThis, 'fetch');
      const controller = new AbortController();
      const error = failure(clientFor('https').create(params, { signal: controller.signal }));
      const [wire] = await once(server, 'connection');
      await once(wire, 'data');
      if (answer && wire.write(answer)) await once(wire, 'data');
      controller.abort();
      expect((await error).kind).toBe('aborted');
      await vi.waitUntil(() => wire.closed, 5000);
    });
  });

  test('a proxy that is down is blamed, and not the server', async () => {
    const { server, port } = await tcpServer(() => {});
    await once(server.close(), 'close');
    useProxy(`127.0.0.1:${port}`);
    expect((await failure(clientFor('https').create(params))).message).toMatch(/ECONNREFUSED.*Check HTTP_PROXY/);
  });
});
