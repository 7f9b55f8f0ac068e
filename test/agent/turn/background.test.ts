import { ResponsesClient } from 'responses-client';
import { Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, test, vi } from 'vitest';

const cancels = (server) => server.requests.filter(({ path }) => path.endsWith('/cancel'));

/** Aborts a turn at its first text, and waits until it has settled. */
async function abortMidway(server, options) {
  const turn = new Thread(new ResponsesClient(server.clientOptions), { model: 'm', ...options }).send('Hi');
  for await (const _ of turn.text()) break;
  await turn.settled;
}

test.each([
  ['without middleware', []],
  ['inside middleware', [(request, next) => next(request)]],
])('an aborted turn has cancelled its background response when it settles, %s', async (_, middleware) => {
  const server = scriptedServer([reply.stall('Once upon a time')]);
  await abortMidway(server, { background: true, middleware, headers: { 'x-tenant': 'a' } });
  expect(cancels(server).map(({ headers }) => new Headers(headers).get('x-tenant'))).toEqual(['a']);
  expect((await new ResponsesClient(server.clientOptions).retrieve('resp_1')).status).toBe('cancelled');
});

test('it is cancelled on the server that a middleware sent it to', async () => {
  const [main, spare] = [scriptedServer([]), scriptedServer([reply.stall('Once upon a time')])];
  const client = new ResponsesClient(spare.clientOptions);
  await abortMidway(main, { background: true, middleware: [(request, next) => next({ ...request, client })] });
  expect([cancels(main).length, cancels(spare).length]).toEqual([0, 1]);
});

test('a job that is being polled is cancelled too', async () => {
  const server = scriptedServer([reply.stall('Once upon a time')], { strict: false });
  const options = { model: 'm', background: true, background_options: { completion_window: '24h' } };
  const turn = new Thread(new ResponsesClient(server.clientOptions), options).send('Hi');
  await expect.poll(() => server.requests.some(({ method }) => method === 'GET')).toBe(true);
  turn.abort();
  await turn.settled;
  expect(cancels(server)).toHaveLength(1);
});

test('an ordinary response is only hung up on', async () => {
  const server = scriptedServer([reply.stall('Once upon a time')]);
  await abortMidway(server, {});
  expect(server.requests).toHaveLength(1);
});

test('a cancel that fails is a warning, and the turn is still aborted', async () => {
  const intercept = ({ path }) => (path.endsWith('/cancel') ? Response.json({}, { status: 403 }) : undefined);
  const server = scriptedServer([reply.stall('Once upon a time')], { intercept });
  const onWarning = vi.fn();
  const client = new ResponsesClient({ ...server.clientOptions, onWarning });
  const turn = new Thread(client, { model: 'm', background: true }).send('Hi');
  for await (const _ of turn.text()) break;
  await turn.settled;
  await expect(turn.final()).rejects.toMatchObject({ kind: 'aborted' });
  expect(onWarning.mock.calls).toMatchObject([[{ code: 'cancel_failed', message: expect.stringMatching(/resp_1/) }]]);
});
