import { setTimeout as sleep } from 'node:timers/promises';
import { createBridge } from 'responses-client/bridge';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { serve } from '../../src/serve/listen.ts';
import { calls, chatFrames, chunk, completion, DONE, says, stops } from '../bridge/chat.ts';
import { CLIENTS } from './other-clients.ts';

const REASON = 'The model is overloaded.';
const usage = { prompt_tokens: 9, completion_tokens: 5, total_tokens: 14 };

async function listening(handler) {
  const listener = await serve(handler, {});
  onTestFinished(() => listener.close());
  return `${listener.url}/v1`;
}

/** One step of the model, `{ reasoning, text, cities, status, breaks }`, as a Chat Completions server sends it. */
function chatReply({ reasoning, text = '', cities = [], status, breaks }, stream) {
  const error = { message: REASON, code: 'server_error' };
  if (status) return Response.json({ error }, { status });
  const made = cities.map((city, index) => ({
    index,
    id: `c${index}`,
    name: 'weather',
    args: JSON.stringify({ city }),
  }));
  const ending = made.length > 0 ? 'tool_calls' : 'stop';
  if (!stream) {
    const message = { ...calls(...made).choices[0].delta, content: text, reasoning_content: reasoning };
    return Response.json({ ...completion(message, ending), usage });
  }
  const output = [
    chunk({ reasoning_content: reasoning }),
    ...text.split(/(?= )/).map(says),
    ...made.map((call) => calls(call)),
  ];
  return new Response(chatFrames(...output, ...(breaks ? [{ error }] : [stops(ending), { choices: [], usage }, DONE])));
}

/** The same step in a script. */
function scriptedReply({ reasoning, text, cities = [], status, breaks }) {
  if (status) return reply.httpError(status, { message: REASON });
  const made = cities.map((city) => reply.functionCall('weather', { city }));
  const output = [reasoning && reply.reasoning(reasoning), text, ...made].filter(Boolean);
  return breaks ? reply.fail(output, { message: REASON }) : output;
}

const textOf = (content) => (typeof content === 'string' ? content : (content ?? []).map(({ text }) => text).join(''));

/** Each serves `steps` on loopback. `seen()` gives the texts, the results and the schema that the model last saw. */
const SERVERS = {
  async bridge(steps) {
    const bodies = [];
    const upstream = await listening(async (request) => {
      const body = await request.json();
      return chatReply(steps[bodies.push(body) - 1], body.stream);
    });
    const seen = ({ messages, response_format } = bodies.at(-1)) => ({
      texts: messages.flatMap(({ role, content }) => (role !== 'tool' && textOf(content)) || []),
      results: messages.flatMap(({ role, content }) => (role === 'tool' ? textOf(content) : [])),
      schema: response_format?.json_schema.schema,
    });
    return { baseURL: await listening(createBridge({ baseURL: upstream })), seen };
  },

  async kit(steps) {
    const server = await scriptedServer(steps.map(scriptedReply)).listen();
    onTestFinished(() => server.close());
    const seen = ({ history, body } = server.requests.at(-1)) => ({
      texts: history.flatMap(({ role, content }) => (role ? textOf(content) : [])),
      results: history.flatMap(({ output }) => (output ? textOf(output) : [])),
      schema: body.text?.format?.schema,
    });
    return { baseURL: server.baseURL, seen };
  },
};

const weather = () => ({
  name: 'weather',
  parameters: z.object({ city: z.string() }),
  execute: vi.fn(async ({ city }) => `Sunny in ${city}`),
});

describe.each(Object.keys(CLIENTS))('%s', (client) => {
  const setups = Object.keys(SERVERS)
    .flatMap((server) =>
      [false, true].flatMap((stream) => [false, undefined].map((store) => ({ server, stream, store }))),
    )
    // Unless it is told not to store, `ai` sends references to earlier items. That is tested below.
    .filter(({ server, store }) => !(client === 'ai' && server === 'bridge' && store !== false));

  describe.each(setups)('through the $server, with stream $stream and store $store', ({ server, stream, store }) => {
    async function start(steps, options) {
      const { baseURL, seen } = await SERVERS[server](steps);
      return { send: CLIENTS[client]({ baseURL, stream, store, ...options }), seen };
    }

    test.each([undefined, 'Let me think.'])(
      'gets text and a second turn, after the reasoning %j',
      async (reasoning) => {
        const { send, seen } = await start([
          { reasoning, text: 'Hello there 👋' },
          { reasoning, text: 'Bye now' },
        ]);
        expect([await send('Hi'), await send('Bye')]).toEqual(['Hello there 👋', 'Bye now']);
        expect(seen().texts).toEqual(['Hi', 'Hello there 👋', 'Bye']);
      },
    );

    test.each([undefined, 'Let me think.'])('runs parallel calls, after the reasoning %j', async (reasoning) => {
      const tool = weather();
      const steps = [{ reasoning, cities: ['Paris', 'Rome'] }, { text: 'Both are sunny.' }];
      const { send, seen } = await start(steps, { tools: [tool] });
      expect(await send('Paris and Rome?')).toBe('Both are sunny.');
      expect(tool.execute).toHaveBeenCalledTimes(2);
      expect(seen().results).toEqual(['Sunny in Paris', 'Sunny in Rome']);
    });

    test('gets a typed answer', async () => {
      const schema = z.object({ city: z.string(), days: z.number() });
      const { send, seen } = await start([{ text: '{"city": "Paris", "days": 3}' }], { schema });
      expect(await send('Where to?')).toEqual({ city: 'Paris', days: 3 });
      expect(seen().schema.required).toEqual(['city', 'days']);
    });

    test("fails with the server's reason for an HTTP error", async () => {
      const { send } = await start([{ status: 503 }]);
      await expect(send('Hi')).rejects.toMatchObject({ message: expect.stringContaining(REASON) });
    });

    if (!stream) return;

    test('fails with the reason for a failure in the middle of a stream', async () => {
      const { send } = await start([{ text: 'The first half', breaks: true }]);
      await expect(send('Hi')).rejects.toMatchObject({ message: expect.stringContaining(REASON) });
    });
  });

  /** A streamed conversation through a bridge, whose upstream sends these bodies. `onText` sees what the client is sent. */
  async function overBridge(bodies, tools, onText = () => {}) {
    const bridge = createBridge({ baseURL: await listening(() => new Response(bodies.shift())) });
    const baseURL = await listening(async (request) => {
      const response = await bridge(request);
      const watcher = new TransformStream({
        transform(bytes, controller) {
          onText(Buffer.from(bytes).toString());
          controller.enqueue(bytes);
        },
      });
      return new Response(response.body.pipeThrough(watcher), response);
    });
    return CLIENTS[client]({ baseURL, stream: true, store: false, tools });
  }

  const callBegins = calls({ index: 0, id: 'c0', name: 'weather', args: '{"city":"Pa' });

  test("accepts the bridge's keep-alive in the middle of a call and of a text", async () => {
    let sent = '';
    /** Between its two halves, the upstream sends only comments, until the client has been sent a keep-alive. */
    async function* pausing(first, ...rest) {
      sent = '';
      yield Buffer.from(chatFrames(first));
      while (!/\.delta\n.*event: response\.in_progress\n/s.test(sent))
        yield await sleep(100, Buffer.from(': ping\n\n'));
      yield Buffer.from(chatFrames(...rest, DONE));
    }
    const bodies = [
      pausing(callBegins, calls({ index: 0, args: 'ris"}' }), stops('tool_calls')),
      pausing(says('It is'), says(' sunny.'), stops()),
    ];
    const tool = weather();
    const send = await overBridge(bodies, [tool], (text) => {
      sent += text;
    });
    expect(await send('Paris?')).toBe('It is sunny.');
    expect(tool.execute.mock.calls.map(([args]) => args)).toEqual([{ city: 'Paris' }]);
  });

  test('does not run a call that the token limit cut', async () => {
    let sent = '';
    const tool = weather();
    const cut = chatFrames(callBegins, stops('length'), DONE);
    const send = await overBridge([cut, chatFrames(says('Sorry.'), stops(), DONE)], [tool], (text) => {
      sent += text;
    });
    // Some clients throw, some give up and some ask again.
    await send('Paris?').catch(() => {});
    expect(sent).toContain('event: response.incomplete');
    expect(tool.execute).not.toHaveBeenCalled();
  });

  test.each([
    ['a text', says('The first half')],
    ['a call', callBegins],
  ])("fails when the bridge's upstream hangs up in the middle of %s", async (_, first) => {
    const tool = weather();
    const send = await overBridge([chatFrames(first)], [tool]);
    await expect(send('Hi')).rejects.toMatchObject({
      message: expect.stringContaining('before the model had finished'),
    });
    expect(tool.execute).not.toHaveBeenCalled();
  });
});

test('the bridge tells `ai`, when it sends references, to set store to false', async () => {
  const { baseURL } = await SERVERS.bridge([{ reasoning: 'Hm.', text: 'Hello' }]);
  const send = CLIENTS.ai({ baseURL, stream: false });
  await send('Hi');
  await expect(send('More')).rejects.toThrow(/store\W+(to )?false/);
});
