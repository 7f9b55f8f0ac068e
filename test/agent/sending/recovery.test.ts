import { imagePart, ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { askWeather, failureOf, kinds, outputs, setup, usage, weather } from '../setup.ts';

const photo = imagePart(new Uint8Array(8), 'image/png');
const link = (name) => ({ type: 'input_image', image_url: `https://files.invalid/${name}` });
const search = { type: 'web_search_call', action: { type: 'search', query: 'pears' } };
const drawing = { type: 'image_generation_call', action: 'generate', result: 'AAAA' };
const has = (words) => (item) => JSON.stringify(item).includes(words);
const OPAQUE = () => reply.httpError(400, { message: 'Bad request.' });

/** A thread whose history holds a picture, reasoning, hosted items and calls, on a server that then turns picky. */
async function eventful(isBad, rejection, options = {}) {
  let picky = false;
  const script = ({ body }) => {
    const index = picky ? body.input.findIndex(isBad) : -1;
    return index < 0 ? 'Fine' : rejection(index);
  };
  const context = setup(script, options, { strict: false });
  context.server.enqueue(
    [reply.reasoning('Hmm'), search, drawing, askWeather(), reply.functionCall('depot.stock')],
    'Pears.',
  );
  await context.thread.send(['What is this?', photo]).final();
  picky = true;
  /** Sends from a restored copy, and says how many requests that took. */
  async function send(input = 'Hello?') {
    const before = context.server.requests.length;
    context.thread = context.restore(JSON.stringify(context.thread));
    const outcome = await context.thread
      .send(input)
      .final()
      .catch((error) => error);
    return { outcome, requests: context.server.requests.length - before };
  }
  return Object.assign(context, {
    send,
    recover() {
      picky = false;
    },
  });
}

const FEATURES = {
  picture: has('input_image'),
  reasoning: (item) => item.type === 'reasoning',
  hosted: (item) => item.type === 'web_search_call',
  name: (item) => item.name === 'depot.stock',
  calls: (item) => item.type === 'function_call',
};
const featuresIn = (input) => Object.keys(FEATURES).filter((name) => input.some(FEATURES[name]));

describe('a rejection whose words say nothing', () => {
  test.each(['picture', 'reasoning', 'hosted', 'name'])(
    'of an earlier %s is overcome, and only that stays out',
    async (name) => {
      const context = await eventful(FEATURES[name], OPAQUE);
      const history = context.thread.history;
      const first = await context.send();
      expect([first.outcome.text, first.requests <= 5, context.codes()]).toEqual(['Fine', true, ['history_repaired']]);
      expect((await context.send()).requests).toBe(1);
      expect(featuresIn(context.input())).toEqual(Object.keys(FEATURES).filter((each) => each !== name));
      expect(context.thread.history.slice(0, history.length)).toEqual(history);
    },
  );

  test('of calls as such gets them as messages', async () => {
    const context = await eventful(FEATURES.calls, OPAQUE);
    expect((await context.send()).outcome.text).toBe('Fine');
    expect(JSON.stringify(context.input())).toMatch(/Called weather.*Result of.*Sunny in Paris/);
  });

  test('of the newest message costs four extra requests at most, keeps no omission, and takes the message back', async () => {
    const context = await eventful(has('Poison'), OPAQUE);
    const history = context.thread.history;
    expect(await context.send('Poison')).toMatchObject({ outcome: { status: 400 }, requests: 5 });
    expect(context.thread.history).toEqual(history);
    expect(() => context.restore(JSON.stringify(context.thread)).send()).toThrow(usage(/taken back/));
    await context.send();
    expect([featuresIn(context.input()), context.codes()]).toEqual([Object.keys(FEATURES), []]);
  });

  test('is the error that the caller gets, whatever the extra requests are told', async () => {
    let count = 0;
    const context = await eventful(has('Poison'), () => reply.httpError(400, { message: `Bad request ${++count}.` }));
    const { outcome, requests } = await context.send('Poison');
    expect([outcome.message, requests]).toEqual([expect.stringContaining('Bad request 1.'), 5]);
  });

  test("of a tool's result does not end the thread", async () => {
    const { thread, input } = setup(({ body }) =>
      body.input.some(has('Sunny')) ? OPAQUE() : body.input.length > 1 ? 'Fine' : askWeather(),
    );
    expect((await thread.send('Weather?').final()).text).toBe('Fine');
    expect([outputs(input()), outputs(thread.history)]).toEqual([[], ['Sunny in Paris']]);
    expect(JSON.stringify(input())).toContain('left out, because the server rejected it');
  });

  test('under a 401 is overcome too', async () => {
    const denied = () => reply.httpError(401, { code: '', message: 'That item belongs to someone else.' });
    expect((await (await eventful((item) => item.id, denied)).send()).outcome.text).toBe('Fine');
  });
});

describe('a rejection that points at an item', () => {
  const at = (path) => (index) => reply.httpError(400, { param: `input[${index}]${path}`, message: 'No.' });

  test('loses only the field, when that is all that is wrong', async () => {
    const context = await eventful((item) => item.type === drawing.type && item.action, at('.action'));
    expect((await context.send()).requests).toBe(2);
    expect(context.input().find(({ type }) => type === drawing.type)).toEqual(
      expect.objectContaining({ result: 'AAAA' }),
    );
    expect(featuresIn(context.input())).toEqual(Object.keys(FEATURES));
  });

  test.each([
    ['name', '.name'],
    ['hosted', ''],
    ['picture', '.content[1].image_url'],
    ['reasoning', '.encrypted_content'],
  ])('is overcome at the first try: %s', async (name, path) => {
    const context = await eventful(FEATURES[name], at(path));
    expect(await context.send()).toMatchObject({ outcome: { text: 'Fine' }, requests: 2 });
  });

  test('in the newest message is final', async () => {
    const context = await eventful(has('dead'), at('.content[0]'));
    expect(await context.send([link('dead')])).toMatchObject({ outcome: { status: 400 }, requests: 1 });
  });

  test('again and again, in one step after another, is still overcome in one turn', async () => {
    const history = ['a', 'b', 'c', 'd', 'e', 'f'].flatMap((name) => [
      { role: 'user', content: [link(name)] },
      { role: 'assistant', content: 'A pear.' },
    ]);
    const script = ({ body }) =>
      body.input.some(has('files.invalid')) ? at('.content[0]')(body.input.findIndex(has('files.invalid'))) : 'Fine';
    expect((await setup(script, { history }).thread.send('Hello?').final()).text).toBe('Fine');
  });
});

test('a dead link costs that picture alone, and the model reads a note in its place', async () => {
  const dead = () =>
    reply.httpError(400, { param: 'url', message: 'Cannot fetch https://files.invalid/old: bad API key.' });
  const context = await eventful(has('invalid/old'), dead, {
    history: [
      { role: 'user', content: [link('old')] },
      { role: 'assistant', content: 'Hm.' },
    ],
  });
  expect((await context.send()).requests).toBe(2);
  expect(context.input()[0].content).toEqual([
    { type: 'input_text', text: '[An image was here, and has been left out.]' },
  ]);
  expect(featuresIn(context.input())).toContain('picture');
});

test.each([
  [400, { param: 'temperature' }, false],
  [400, { param: 'tools[0].name' }, false],
  [400, { code: 'content_policy_violation' }, false],
  [400, { param: 'input', code: 'invalid_prompt' }, false],
  [401, { message: 'Incorrect API key provided.' }, true],
  [403, { message: 'This key is disabled.' }, true],
  [400, { message: 'Your credit balance is too low.' }, true],
  [429, { code: 'insufficient_quota' }, true],
  [500, { message: 'Upstream rate limit reached.' }, true],
  [503, {}, true],
  [404, { code: '', message: "model 'test' not found" }, false],
  [404, { code: '', message: 'The model `test` does not exist.' }, false],
])('a %i with %j gets no extra request, and the message stays: %s', async (status, details, stays) => {
  const context = await eventful(
    () => true,
    () => reply.httpError(status, details),
  );
  expect(await context.send('Cancel order 7')).toMatchObject({ outcome: { status }, requests: 1 });
  expect(context.thread.history.some(has('order 7'))).toBe(stays);
  context.recover();
  if (stays) await context.restore(JSON.stringify(context.thread)).send().final();
  expect(context.input().at(-1).content).toBe('Cancel order 7');
});

test('a result that breaks the content policy fails one turn, and not the next', async () => {
  const flagged = reply.httpError(400, { code: 'content_filter' });
  const { thread, restore, server } = setup(({ body }) => (body.input.some(has('Sunny')) ? flagged : 'Fine'));
  server.enqueue(askWeather());
  expect((await failureOf(thread.send('Weather?'))).code).toBe('content_filter');
  expect([(await restore().send('Hello?').final()).text, server.requests.length]).toEqual(['Fine', 3]);
});

test.each([1, 2, 3])('%i passing 404s of a gateway cost later turns nothing', async (count) => {
  let left = 0;
  const intercept = () => (left-- > 0 ? new Response('404 page not found', { status: 404 }) : undefined);
  const { thread, server, input } = setup(() => 'Fine', { maxSteps: 1 }, { intercept });
  server.enqueue([reply.reasoning('Hmm'), askWeather()]);
  await thread.send(['Weather?', photo]).final();
  left = count;
  await thread
    .send()
    .final()
    .catch(() => {});
  left = 0;
  await thread.send('And now?').final();
  expect([outputs(input()), featuresIn(input())]).toEqual([['Sunny in Paris'], ['picture', 'reasoning', 'calls']]);
});

describe('after a 5xx', () => {
  const crash = () => reply.httpError(500, { message: 'Something broke.' });

  test("nothing is sent again if the server's own tool may have acted", async () => {
    const tools = [
      { type: 'mcp', server_label: 'shop', server_url: 'https://shop.invalid', require_approval: 'never' },
    ];
    const { thread, server } = setup([[reply.reasoning('Hmm'), 'Hello'], crash(), 'Ordered again'], { tools });
    await thread.send('Hi').final();
    expect([(await failureOf(thread.send('Order it'))).mayHaveHadEffect, server.requests.length]).toEqual([true, 2]);
  });

  test('an omission is kept once the whole history has failed a second time', async () => {
    const context = await eventful(FEATURES.picture, crash);
    const turns = [await context.send(), await context.send(), await context.send()];
    expect(turns.map(({ outcome }) => outcome.text)).toEqual(['Fine', 'Fine', 'Fine']);
    expect(turns.slice(1).map(({ requests }) => requests)).toEqual([2, 1]);
  });

  test('nothing stays out when the server had only stumbled, however often', async () => {
    const context = await eventful(() => false, crash);
    for (const _ of [1, 2]) {
      context.server.enqueue(crash());
      await context.send();
      await context.send();
      expect(featuresIn(context.input())).toEqual(Object.keys(FEATURES));
    }
  });

  test('the extra requests have no retries of their own', async () => {
    const context = await eventful(() => true, crash, { maxRetries: 2, maxRetryDelayMs: 1 });
    expect((await context.send()).requests).toBe(3 + 4);
  });

  test('a picture in the newest message is not dropped, but is from the next message on', async () => {
    const { thread } = setup(({ body }) => (body.input.some(FEATURES.picture) ? crash() : 'Fine'));
    expect((await failureOf(thread.send(['Look', photo]))).status).toBe(500);
    expect((await thread.send('Never mind').final()).text).toBe('Fine');
  });

  test('plain calls are left alone at first, and given up only after a turn has failed on them', async () => {
    const { thread, server } = setup(({ body }) => (body.input.some(FEATURES.calls) ? crash() : 'Fine'));
    server.enqueue(askWeather());
    expect([(await failureOf(thread.send('Weather?'))).status, server.requests.length]).toEqual([500, 2]);
    expect((await thread.send('Hello?').final()).text).toBe('Fine');
  });
});

describe('what one server has rejected', () => {
  test('is still sent to another, and to another model', async () => {
    const context = await eventful(FEATURES.picture, OPAQUE);
    await context.send();
    const other = scriptedServer(['Fine'], { strict: false });
    const client = new ResponsesClient({ ...other.clientOptions, baseURL: 'http://127.0.0.1:0/other' });
    await Thread.restore(client, JSON.stringify(context.thread), context.options).send('Hi').final();
    context.recover();
    await context.thread.send('Hi', { model: 'vision' }).final();
    expect([other.requests[0].body.input, context.input()].map((input) => input.some(FEATURES.picture))).toEqual([
      true,
      true,
    ]);
  });

  test('costs neither of two servers its own reasoning', async () => {
    const server = (name) => {
      const foreign = (item) => item.encrypted_content && item.encrypted_content !== name;
      const answer = [reply.reasoning('Hmm', { encrypted_content: name }), 'Fine'];
      const scripted = scriptedServer(({ body }) => (body.input.some(foreign) ? OPAQUE() : answer), { strict: false });
      const client = new ResponsesClient({
        ...scripted.clientOptions,
        baseURL: `http://127.0.0.1:0/${name}`,
        onWarning() {},
      });
      return {
        client,
        sent: () => scripted.requests.at(-1).body.input.flatMap((item) => item.encrypted_content ?? []),
      };
    };
    const [main, spare] = [server('main'), server('spare')];
    const toSpare = (request, next) =>
      next({ ...request, client: spare.client, params: request.paramsFor(spare.client) });
    const thread = new Thread(main.client, { model: 'test' });
    for (const middleware of [[], [toSpare], [toSpare], []]) await thread.send('Hi', { middleware }).final();
    expect([main.sent(), spare.sent()]).toEqual([['main'], ['spare']]);
  });
});

test('an answer that has lost its id goes back as a string, which the published types allow', async () => {
  const { thread, input } = setup(['Once upon a time', 'Fine']);
  for await (const _ of thread.send('A story').text()) break;
  await thread.send('Never mind').final();
  expect(input()[1]).toEqual({ type: 'message', role: 'assistant', content: 'Once' });
});

describe('whatever is saved can be restored', () => {
  const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));

  test.each([997, 998, 999, 1000, 1200])('a response that nests %i deep', async (depth) => {
    const { thread, restore } = setup(
      [[{ type: 'acme:trace', data: nested(depth - 4) }, 'Hi'], 'Fine'],
      {},
      { strict: false },
    );
    await thread
      .send('Go')
      .final()
      .catch(() => {});
    expect((await restore().send('Hello?').final()).text).toBe('Fine');
  });

  test('input and metadata that nest too deeply are refused', async () => {
    const tools = [defineTool({ name: 'deep', execute() {}, output: { presentationMeta: () => nested(1200) } })];
    const { thread, restore } = setup([reply.functionCall('deep'), 'Fine'], { tools });
    expect(() => thread.send({ type: 'acme:trace', data: nested(1200) })).toThrow(usage(/levels deep/));
    await thread.send('Go').final();
    expect([kinds(restore().history).length, outputs(thread.history)]).toEqual([
      4,
      [expect.stringMatching(/nests deeper/)],
    ]);
  });
});

test.each([400, 500])('a result that always gets a %i costs one turn at most, among other suspects', async (status) => {
  const context = await eventful(has('Rain'), () => reply.httpError(status, { message: 'No.' }), {
    tools: [weather, defineTool({ name: 'forecast', execute: () => 'Rain' })],
  });
  context.server.enqueue(reply.functionCall('forecast'));
  await context.send();
  const later = [];
  for (let count = 0; count < 5; count++) later.push((await context.send(`Number ${count}`)).outcome.text);
  expect(later).toEqual(Array(5).fill('Fine'));
  expect((await context.send()).requests).toBe(1);
});

test.each([
  [link('moderation/1.png'), ({ image_url }) => ({ param: 'url', message: `Cannot download ${image_url}` })],
  [link('billing/1.png'), ({ image_url }) => ({ message: `Cannot fetch ${image_url}` })],
  [link('1.png'), () => ({ message: "{'type': 'value_error', 'input': [{'text': 'My credit card was flagged'}]}" })],
])("the user's own words in a rejection are not taken for its cause: %j", async (picture, error) => {
  const { thread, server } = setup(({ body }) =>
    body.input.some(has('input_image')) ? reply.httpError(400, error(picture)) : 'Fine',
  );
  server.enqueue('A pear.');
  await thread.send(['What is this?', picture]).final();
  expect((await thread.send('Thanks').final()).text).toBe('Fine');
});

describe("the picture in a turn's question", () => {
  test('is kept at a later step', async () => {
    const { thread } = setup([askWeather(), reply.httpError(500), 'Made without it']);
    expect((await failureOf(thread.send(['Where is this?', photo]))).status).toBe(500);
  });

  test("outlasts a tool's broken one", async () => {
    const tools = [defineTool({ name: 'chart', execute: () => [link('broken.png')] })];
    const { thread, server, input } = setup(({ body }) => (body.input.some(has('broken')) ? OPAQUE() : 'Fine'), {
      tools,
    });
    server.enqueue(reply.functionCall('chart'));
    await thread.send(['Where is this?', link('good.png')]).final();
    await thread.send('Thanks').final();
    expect(input().some(has('good.png'))).toBe(true);
  });
});
