import fc from 'fast-check';
import { ResponsesClient } from 'responses-client';
import { describe, expect, test } from 'vitest';
import { ENDPOINTS } from '../../support/endpoints.ts';
import { drop, json, loopback, silence } from '../../support/loopback.ts';
import { collect, failure, message, responseOf } from '../../support/wire.ts';

const KEY = 'sk-secret-0123456789';
const page = (ids, has_more, fields = {}) => json({ data: ids.map((id) => message('', id)), has_more, ...fields });
const idsOf = async (list) => (await collect(list)).map((item) => item.id);

describe.each(ENDPOINTS)('$route', ({ call, method, url, body, reply, result }) => {
  test('sends its request, tries again after a 503, and reads the reply', async () => {
    const server = await loopback(json({}, 503), json(reply));
    expect(await call(server.client(), { headers: { 'x-team': 'a' } })).toMatchObject(result ?? reply);
    const sent = server.requests.map((each) => [each.method, decodeURI(each.url), each.body, each.headers['x-team']]);
    expect(sent).toEqual(Array(2).fill([method, `/v1${url}`, body, 'a']));
  });

  test('fails on an HTTP error, an error under a 200, a web page and silence', async () => {
    const refusal = { error: { code: 'nope', message: `Not with ${KEY}` } };
    const server = await loopback(json(refusal, 403), json(refusal), (response) => response.end('<html>'), silence);
    const attempt = (options?) => failure(call(server.client({ apiKey: KEY, maxRetries: 0 }), options));
    const redacted = expect.stringContaining('Not with [redacted]');
    expect(await attempt()).toMatchObject({ kind: 'http', status: 403, code: 'nope', message: redacted });
    expect(await attempt()).toMatchObject({ kind: 'failed', code: 'nope', message: redacted });
    expect((await attempt()).kind).toBe('protocol');
    expect((await attempt({ timeoutMs: 10 })).kind).toBe('timeout');
    expect((await attempt({ signal: AbortSignal.abort() })).kind).toBe('aborted');
  });

  test('does not take some other JSON for its reply', async () => {
    const server = await loopback(json({ message: 'Welcome to the gateway' }));
    expect((await failure(call(server.client()))).kind).toBe('protocol');
  });
});

describe('an id', () => {
  const urls = [];
  const client = new ResponsesClient({
    baseURL: 'http://127.0.0.1:0/v1',
    fetch: async (url) => {
      urls.push(new URL(url));
      return Response.json({ id: 'conv_1' });
    },
  });

  test('is exactly one path segment, whatever it holds', async () => {
    const piece = fc.oneof(fc.constantFrom('/', '\\', '..', '%2e', '?', '#', '%'), fc.string({ unit: 'grapheme' }));
    const ids = fc.array(piece).map((pieces) => pieces.join('').trim());
    await fc.assert(
      fc.asyncProperty(ids, async (id) => {
        fc.pre(!['', '.', '..'].includes(id));
        await client.conversations.items.delete(id, ` ${id}\n`);
        const { pathname, search } = urls.at(-1);
        expect([...pathname.split('/').map(decodeURIComponent), search]).toEqual([
          '',
          'v1',
          'conversations',
          id,
          'items',
          id,
          '',
        ]);
      }),
    );
  });

  test.each([[''], [' '], ['.'], ['..'], ['a\ud800'], [undefined], [null], [7], [{ id: 'resp_1' }]])(
    '%j is refused by every method that takes one',
    async (id) => {
      urls.length = 0;
      const { conversations } = client;
      const calls = [
        ...['retrieve', 'cancel', 'delete', 'wait', 'resume', 'inputItems'].map((name) => () => client[name](id)),
        ...['retrieve', 'update', 'delete'].map((name) => () => conversations[name](id, {})),
        ...['create', 'list'].map((name) => () => conversations.items[name](id, { items: [] })),
        ...['retrieve', 'delete'].flatMap((name) => [
          () => conversations.items[name](id, 'msg_1'),
          () => conversations.items[name]('conv_1', id),
        ]),
      ];
      for (const call of calls) expect((await failure(Promise.resolve().then(call))).kind).toBe('usage');
      expect(urls).toEqual([]);
    },
  );
});

describe('a list', () => {
  test('pages by itself, from the last item, and only as far as it is read', async () => {
    const server = await loopback(page(['a', 'b'], true, { last_id: null }), page(['c'], true), page(['d'], false));
    const list = server.client().inputItems('resp_1', { limit: 2, order: 'asc' });
    expect(await idsOf(list)).toEqual(['a', 'b', 'c', 'd']);
    for await (const _ of list) break;
    expect(server.requests.map(({ url }) => url.split('?')[1])).toEqual(
      ['', '&after=b', '&after=c', ''].map((after) => `order=asc&limit=2${after}`),
    );
  });

  test.each([
    ['a cursor that does not move', [page(['a', 'b'], true)], ['a', 'b']],
    ['cursors that go round', [page(['a'], true), page(['b'], true), page(['a'], true)], ['a', 'b']],
    ['a page with no cursor', [page([null], true)], [null]],
  ])('throws at %s, having given no item twice', async (_, pages, ids) => {
    const list = (await loopback(...pages)).client().conversations.items.list('conv_1');
    const seen = [];
    const loop = async () => {
      for await (const { id } of list) seen.push(id);
    };
    expect(await failure(loop())).toMatchObject({ kind: 'protocol', code: 'list_cut_short' });
    expect(seen).toEqual(ids);
  });

  test('ends at an empty page, whatever that claims', async () => {
    const server = await loopback(page(['a'], true), page([], true));
    expect(await idsOf(server.client().conversations.items.list('conv_1'))).toEqual(['a']);
  });

  test('throws when a later page fails, and when a page is over maxItems', async () => {
    const server = await loopback(page(['a', 'b'], true), json({}, 400), page(['a', 'b'], true));
    expect((await failure(collect(server.client().inputItems('resp_1')))).status).toBe(400);
    const client = server.client({ limits: { maxItems: 1 } });
    expect((await failure(collect(client.inputItems('resp_1')))).kind).toBe('limit');
  });
});

test('retrieve() gives a failed response, with its request id', async () => {
  const failed = responseOf([message('So far')], { status: 'failed', error: { code: 'server_error', message: 'No.' } });
  const server = await loopback(json(failed, 200, { 'x-request-id': 'req_1' }));
  const response = await server.client().retrieve('resp_1');
  expect(response).toEqual({ ...failed, output_text: 'So far' });
  expect(response.http.requestId).toBe('req_1');
});

test('delete() accepts a reply with no body, but not one that says it kept the response', async () => {
  const server = await loopback((response) => response.writeHead(204).end(), json(null), json({ deleted: false }));
  for (const _ of [1, 2]) expect(await server.client().delete('resp_1')).toEqual({ id: 'resp_1', deleted: true });
  expect(await failure(server.client().delete('resp_1'))).toMatchObject({ kind: 'failed', code: 'not_deleted' });
});

test('compact() rejects a compaction that failed', async () => {
  const server = await loopback(json({ object: 'response.compaction', output: [], error: { message: 'Too long.' } }));
  expect((await failure(server.client().compact({ model: 'm', input: 'x' }))).kind).toBe('failed');
});

test("an item's own error is not a failure of the call", async () => {
  const item = { type: 'mcp_list_tools', id: 'mcpl_1', server_label: 'docs', tools: [], error: 'Unreachable' };
  const server = await loopback(json(item));
  expect(await server.client().conversations.items.retrieve('conv_1', 'mcpl_1')).toEqual(item);
});

test('items that may have been added are not added again', async () => {
  const server = await loopback(drop);
  const error = await failure(server.client().conversations.items.create('conv_1', { items: [] }));
  expect(error).toMatchObject({
    kind: 'connection',
    retryable: false,
    message: expect.stringContaining('may have been added'),
  });
  expect(server.requests).toHaveLength(1);
});

test('a server without the endpoint is named as the likely cause', async () => {
  const server = await loopback(json({ error: { message: 'File Not Found' } }, 404));
  expect((await failure(server.client().retrieve('resp_1'))).message).toContain('no endpoint but POST /responses');
});
