import { once } from 'node:events';
import compression from 'compression';
import express from 'express';
import { defineTool } from 'responses-client/agent';
import { readTurn } from 'responses-client/page';
import { LiveTurns, pipeResponse, relayTurn } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { deferred, setup } from '../agent/setup.ts';

/** A thread whose one tool waits until the test lets it finish, or until the turn is aborted. */
function waitingThread() {
  const finish = deferred();
  const execute = (_, { signal }) => Promise.race([finish.promise, once(signal, 'abort')]);
  const tools = [defineTool({ name: 'wait', execute })];
  return { ...setup([['One moment.', reply.functionCall('wait')], 'Done.'], { tools }), finish: finish.resolve };
}

describe.each([
  ['no middleware', []],
  ['compression', [compression({ threshold: 0 })]],
])('Express with %s', (_, middleware) => {
  async function serve(route) {
    const server = express()
      .use(express.json(), ...middleware)
      .post('/', route)
      .listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    const headers = { 'content-type': 'application/json', 'accept-encoding': 'gzip' };
    return (signal) =>
      fetch(`http://127.0.0.1:${server.address().port}`, { method: 'POST', headers, body: '{"text":"Hi"}', signal });
  }

  test('shows text while the turn still runs', async () => {
    const { thread, finish } = waitingThread();
    const post = await serve((req, res) => pipeResponse(res, relayTurn(thread.send(req.body.text))));
    const turn = readTurn(await post());
    for await (const _ of turn) if (turn.snapshot[1]?.text === 'One moment.') finish();
    expect(await turn.final()).toMatchObject({ status: 'completed', text: 'Done.' });
    expect(turn.snapshot).toEqual(thread.transcript());
  });

  test("keeps the route's own headers and cookies", async () => {
    const post = await serve((_, res) => {
      const response = relayTurn(setup(['Hi']).thread.send('Hi'));
      response.headers.append('set-cookie', 'chat=1');
      return pipeResponse(res.cookie('session', 'a').set('x-route', 'yes'), response);
    });
    const response = await post();
    expect([response.headers.getSetCookie(), response.headers.get('x-route')]).toEqual([
      ['session=a; Path=/', 'chat=1'],
      'yes',
    ]);
    await readTurn(response).final();
  });

  test('stops the turn when the page leaves', async () => {
    const [{ thread }, ended] = [waitingThread(), deferred()];
    const post = await serve((_, res) => pipeResponse(res, relayTurn(thread.send('Hi'), { onEnd: ended.resolve })));
    for await (const { entry } of readTurn(await post())) if (entry?.input) break;
    expect((await ended.promise).error.kind).toBe('aborted');
  });

  test('stops the turn when the page has left while the thread was being loaded', async () => {
    const [{ thread }, ended, leaving] = [waitingThread(), deferred(), new AbortController()];
    const post = await serve(async (_, res) => {
      leaving.abort();
      await once(res, 'close');
      await pipeResponse(res, relayTurn(thread.send('Hi'), { onEnd: ended.resolve }));
    });
    await expect(post(leaving.signal)).rejects.toThrow();
    expect((await ended.promise).error.kind).toBe('aborted');
  });

  test('passes on the rejection of a second turn', async () => {
    const [{ thread, finish }, turns] = [waitingThread(), new LiveTurns()];
    const post = await serve((_, res) =>
      pipeResponse(
        res,
        turns.start({ owner: 'a', id: 'b' }, () => thread.send('Hi')),
      ),
    );
    const first = readTurn(await post());
    await expect(readTurn(await post()).final()).rejects.toMatchObject({ status: 409 });
    finish();
    expect((await first.final()).status).toBe('completed');
  });

  test('writes a body that is larger than every buffer', async () => {
    const text = crypto.randomUUID().repeat(100_000);
    const post = await serve((_, res) =>
      pipeResponse(res, new Response(new Blob(Array(4).fill(text), { type: 'text/plain' }))),
    );
    expect((await (await post()).text()).length).toBe(text.length * 4);
  });
});
