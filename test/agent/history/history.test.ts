import { imagePart } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { loopback, sse } from '../../support/loopback.ts';
import { created, textEvents } from '../../support/wire.ts';
import { askWeather, collect, connect, failureOf, kinds, outputs, setup, weather } from '../setup.ts';

const DIALECTS = ['openai', 'codex', 'copilot', 'deepseek', 'llama.cpp', 'lmstudio', 'ollama', 'openrouter'];
const thoughtfulTurn = () => [
  [reply.reasoning('Look it up'), askWeather()],
  [reply.reasoning('Say it'), 'Sunny'],
];
const user = (content) => ({ role: 'user', content });
const call = (call_id, fields) => ({ type: 'function_call', call_id, name: 'weather', arguments: '{}', ...fields });
const result = (call_id, output = 'ok') => ({ type: 'function_call_output', call_id, output });

describe('replay', () => {
  test.each(DIALECTS)('%s takes its own reasoning back, with no repair and no second try', async (dialect) => {
    const { thread, input, server, warnings } = setup([...thoughtfulTurn(), 'Bye'], {}, { dialect });
    await thread.send('Weather?').final();
    await thread.send('Thanks').final();
    expect(kinds(input())).toEqual([
      'user',
      'reasoning',
      'function_call',
      'function_call_output',
      'reasoning',
      'assistant',
      'user',
    ]);
    expect([server.requests.length, warnings]).toEqual([3, []]);
  });

  test.each(DIALECTS.flatMap((from) => DIALECTS.map((to) => [from, to])))(
    'a thread moves from %s to %s',
    async (from, to) => {
      const { thread, options } = setup(thoughtfulTurn(), {}, { dialect: from });
      await thread.send('Weather?').final();
      const { client, input } = connect([...thoughtfulTurn(), 'Bye'], { dialect: to });
      const moved = Thread.restore(client, thread.toJSON(), options);
      await moved.send('And now?').final();
      expect((await moved.send('Thanks').final()).text).toBe('Bye');
      expect(outputs(input())).toEqual(['Sunny in Paris', 'Sunny in Paris']);
    },
  );

  test('output goes back as it came: phase, ciphertext and unknown items, and nothing of ours', async () => {
    const output = [
      reply.reasoning('Hm'),
      reply.text('Wait', { phase: 'commentary' }),
      { type: 'acme:trace', span: [1] },
      askWeather(),
    ];
    const { thread, input } = setup([output, 'Done']);
    const { responses } = await thread.send('Go').final();
    expect(input().slice(1)).toEqual([...responses[0].output, result('call_1', 'Sunny in Paris')]);
  });

  test('fields that servers send but refuse to be sent are removed', async () => {
    const stamp = { created_by: 'server' };
    const shell = { call_id: 'sh', ...stamp };
    const output = [
      reply.reasoning('Hm', { status: 'completed' }),
      {
        type: 'shell_call',
        ...shell,
        action: { commands: ['ls'] },
        environment: { type: 'container_reference', container_id: 'c' },
      },
      { type: 'shell_call_output', ...shell, output: [{ stdout: '', stderr: '', ...stamp }] },
      { type: 'additional_tools', role: 'assistant', tools: [] },
      reply.text('Done', stamp),
    ];
    const { thread, input, warnings } = setup([output, 'Bye']);
    await thread.send('Go').final();
    await thread.send('Thanks').final();
    expect(kinds(input())).toEqual(['user', 'reasoning', 'shell_call', 'shell_call_output', 'assistant', 'user']);
    expect([JSON.stringify(input()).includes('created_by'), 'status' in input()[1], warnings]).toEqual([
      false,
      false,
      [],
    ]);
  });

  test.each(['', 'null'])('arguments of %j go back as {} with no warning', async (text) => {
    const { thread, input, warnings } = setup([reply.functionCall('weather', text), 'Where?']);
    await thread.send('Go').final();
    expect([input()[1].arguments, warnings]).toEqual(['{}', []]);
  });

  test("a message that came without a role goes back as the assistant's", async () => {
    const { thread, input } = setup([reply.text('Hi', { role: undefined }), 'Bye']);
    await thread.send('Go').final();
    await thread.send('Thanks').final();
    expect(kinds(input())).toEqual(['user', 'assistant', 'user']);
  });

  test('changing what the application was handed does not change the history', async () => {
    const { thread, input } = setup([askWeather(), 'Done', 'Bye']);
    const message = user('Go');
    const turn = thread.send(message);
    const events = await collect(turn);
    for (const { item } of [...events, ...thread.cards()]) if (item) item.parsed = true;
    for (const item of [message, ...thread.history, ...(await turn.final()).responses[0].output]) item.parsed = true;
    await thread.send('Thanks').final();
    expect(JSON.stringify(input())).not.toContain('parsed');
  });

  test('ciphertext is asked for, and reasoning that came without it is never replayed as a bare id', async () => {
    const bare = reply.reasoning('Hm', { encrypted_content: null });
    const { thread, input, body, codes } = setup([[bare, askWeather()], 'Done', 'Bye'], {
      store: false,
      include: ['file_search_call.results'],
    });
    await thread.send('Go').final();
    await thread.send('Thanks').final();
    expect(body(0).include).toEqual(['file_search_call.results', 'reasoning.encrypted_content']);
    expect(input()[1]).toEqual({
      type: 'function_call',
      call_id: 'call_1',
      name: 'weather',
      arguments: '{"city":"Paris"}',
    });
    expect(codes()).toEqual(['history_repaired']);
  });

  test('stored reasoning goes back by its id', async () => {
    const { thread, input } = setup([[reply.reasoning('Hm', { encrypted_content: null }), askWeather()], 'Done'], {
      store: true,
    });
    await thread.send('Go').final();
    expect(input()[1]).toMatchObject({ type: 'reasoning', id: 'rs_1' });
  });

  test('reasoning that nothing followed is dropped, and the rest stays with what it led to', async () => {
    const { thread, input, codes } = setup([
      reply.incomplete([reply.reasoning('A'), 'So', reply.reasoning('B')]),
      'Bye',
    ]);
    await thread.send('Go').final();
    await thread.send('More').final();
    expect(
      input()
        .slice(1, -1)
        .map(({ id }) => id),
    ).toEqual(['rs_1', 'msg_1']);
    expect(codes()).toEqual(['history_repaired']);
  });

  test('reasoning that is listed after what it led to is put before it', async () => {
    const { thread, input } = setup([[askWeather(), reply.reasoning('Hm')], 'Done'], {}, { dialect: 'openrouter' });
    await thread.send('Go').final();
    expect(kinds(input())).toEqual(['user', 'reasoning', 'function_call', 'function_call_output']);
  });

  test('no message comes between a call and its result', async () => {
    const { thread, input } = setup(
      [[reply.reasoning('Hm'), askWeather(), 'One moment'], 'Done'],
      {},
      { dialect: 'deepseek' },
    );
    await thread.send('Go').final();
    expect(kinds(input())).toEqual(['user', 'reasoning', 'assistant', 'function_call', 'function_call_output']);
  });

  test('a compaction trigger is sent only while it is the last item', async () => {
    const { thread, input } = setup(['Done', 'Bye']);
    await thread.send([user('Go'), { type: 'compaction_trigger' }]).final();
    await thread.send('Thanks').final();
    expect([kinds(input(0)), kinds(input(1))]).toEqual([
      ['user', 'compaction_trigger'],
      ['user', 'assistant', 'user'],
    ]);
  });
});

describe('recovery', () => {
  const foreign = () => [
    user('Hi'),
    { type: 'reasoning', id: 'rs_x', summary: [], encrypted_content: 'foreign' },
    call('c', { id: 'fc_x' }),
    result('c'),
  ];

  test("another provider's ciphertext is stripped, with one retry and one warning, for good", async () => {
    const { thread, server, input, codes, restore } = setup([[reply.reasoning('New'), 'Fine'], 'Bye'], {
      history: foreign(),
    });
    await thread.send('Go').final();
    expect([server.requests.length, codes()]).toEqual([2, ['history_repaired']]);
    await restore().send('Thanks').final();
    expect([server.requests.length, kinds(input())]).toEqual([
      3,
      ['user', 'function_call', 'function_call_output', 'user', 'reasoning', 'assistant', 'user'],
    ]);
  });

  test('what a remedy removed stays out of steps that had been sent whole before', async () => {
    const { thread, input } = setup([
      ...thoughtfulTurn(),
      'Fine',
      reply.httpError(400, { code: 'invalid_encrypted_content' }),
      'Fine',
      'Bye',
    ]);
    for (const text of ['One', 'Two', 'Three', 'Four']) await thread.send(text).final();
    expect([kinds(input(2)).includes('reasoning'), kinds(input()).includes('reasoning')]).toEqual([true, false]);
  });

  test('a rejection inside a stream is understood too', async () => {
    const { thread } = setup(
      [reply.fail([], { code: 'invalid_encrypted_content' }), 'Fine'],
      { history: foreign() },
      { strict: false },
    );
    expect((await thread.send('Go').final()).text).toBe('Fine');
  });

  test.each([
    { param: 'reasoning.effort', code: 'unsupported_parameter', message: "'reasoning.effort' is not supported." },
    { code: 'model_not_found', message: 'The model acme-reasoning does not exist.' },
  ])('a rejection about something else is not retried: $code', async (details) => {
    const { thread, server } = setup([reply.httpError(400, details)], { history: foreign() }, { strict: false });
    expect([(await failureOf(thread.send('Go'))).code, server.requests.length]).toEqual([details.code, 1]);
  });

  test("a server that cannot read another's hosted items gets the history without them", async () => {
    const history = [user('Hi'), { type: 'web_search_call', id: 'ws_1' }, { role: 'assistant', content: 'Found' }];
    const { thread, input } = setup([reply.httpError(400, { message: "Cannot determine type of 'item'" }), 'Fine'], {
      history,
    });
    await thread.send('Go').final();
    expect(kinds(input())).toEqual(['user', 'assistant', 'user']);
  });

  test('a server that refuses an image in a result gets a note in its place', async () => {
    const tools = [defineTool({ name: 'look', execute: () => ['Here:', imagePart(new Uint8Array(3), 'image/png')] })];
    const refusal = reply.httpError(400, { message: "Output of tool call should be 'Input text'" });
    const { thread, input } = setup([reply.functionCall('look'), refusal, 'Fine'], { tools });
    await thread.send('Go').final();
    expect([outputs(input()), outputs(thread.history)[0].length]).toEqual([
      ['Here:\n[An image was here, and has been left out.]'],
      2,
    ]);
  });

  test.each(['include', 'store'])('a server that refuses our default for %s is not sent it again', async (param) => {
    const { thread, server } = setup([reply.httpError(400, { param }), 'Fine', 'Bye']);
    await thread.send('Go').final();
    await thread.send('Thanks').final();
    expect(server.requests.map(({ body }) => param in body)).toEqual([true, false, false]);
  });

  test('once store: false is dropped, stored reasoning of earlier steps goes back by its id', async () => {
    const history = [
      { role: 'user', content: 'Hi' },
      { type: 'reasoning', id: 'rs_1', summary: [] },
      { role: 'assistant', content: 'Hello' },
    ];
    const refusal = reply.httpError(400, { param: 'store', message: 'Unsupported.' });
    const { thread, input } = setup([refusal, 'Fine'], { history }, { strict: false });
    await thread.send('Go').final();
    expect([input(0), input(1)].map((items) => kinds(items).includes('reasoning'))).toEqual([false, true]);
  });

  test("the caller's own store: false is never dropped", async () => {
    const { thread } = setup([reply.httpError(400, { param: 'store' })], { store: false });
    expect((await failureOf(thread.send('Go'))).param).toBe('store');
  });
});

describe('an imported history', () => {
  async function sent(history, dialect = 'openai') {
    const { thread, input, server, warnings } = setup(['Fine'], { history }, { dialect });
    await thread.send('Go').final();
    expect(server.requests).toHaveLength(1);
    return { items: input().slice(0, -1), warnings };
  }

  test('a call_id over 64 characters gets one stable alias on the call and its result', async () => {
    const [a, b] = ['a', 'b'].map((end) => 'x'.repeat(100) + end);
    const history = [user('Hi'), call(a), call(b), result(b, 'B'), result(a, 'A')];
    const { items } = await sent(history);
    const [first, second] = items.slice(1).map(({ call_id }) => call_id);
    expect(items.slice(3)).toEqual([result(first, 'A'), result(second, 'B')]);
    expect([(await sent(history)).items, history[1].call_id]).toEqual([items, a]);
  });

  test('a call without a result is closed, and a result without a call is dropped', async () => {
    const { items, warnings } = await sent([
      result('lost'),
      user('Hi'),
      call('a'),
      call('b'),
      result('b'),
      result('b'),
    ]);
    expect([outputs(items), warnings.length]).toEqual([[expect.stringMatching(/cancelled/), 'ok'], 3]);
  });

  test('a reused call_id pairs each result with the latest call', async () => {
    const { items } = await sent([call('call_0'), user('Hello?'), call('call_0'), result('call_0', 'second')]);
    expect(outputs(items)).toEqual([expect.stringMatching(/cancelled/), 'second']);
  });

  test('a result moves up to its call', async () => {
    const { items } = await sent([call('a'), user('Hurry'), result('a')], 'deepseek');
    expect(kinds(items)).toEqual(['function_call', 'function_call_output', 'user']);
  });

  test.each(['openai', 'llama.cpp'])('the slips of hand-written items are mended for %s', async (dialect) => {
    const history = [
      { role: 'assistant', id: 'mine', content: [{ type: 'input_text', text: 'Hi', parsed: null }] },
      call('a', { arguments: { city: 'Oslo' }, parsed_arguments: null }),
      result('a', { celsius: 3 }),
    ];
    expect((await sent(history, dialect)).items).toEqual([
      { type: 'message', role: 'assistant', content: 'Hi' },
      call('a', { arguments: '{"city":"Oslo"}' }),
      result('a', '{"celsius":3}'),
    ]);
  });

  test('a history can be cut anywhere to start a shorter thread', async () => {
    const { thread, client, server } = setup([...thoughtfulTurn(), ...Array(14).fill('Fine')]);
    await thread.send('Go').final();
    const { history } = thread;
    for (let cut = 0; cut <= history.length; cut++) {
      for (const part of [history.slice(cut), history.slice(0, cut)]) {
        await new Thread(client, { model: 'test', tools: [weather], history: part }).send('More').final();
      }
    }
    expect(server.requests).toHaveLength(16);
  });

  test('parts and text make one message', async () => {
    const image = imagePart(new Uint8Array(3), 'image/png');
    const { thread, input } = setup(['Fine']);
    await thread.send(['What is this?', image]).final();
    expect(input()).toEqual([
      { type: 'message', role: 'user', content: [{ type: 'input_text', text: 'What is this?' }, image] },
    ]);
  });
});

describe('chaining', () => {
  const chain = { chain: true, instructions: 'Be brief.' };
  const chained = (server) => server.requests.map(({ body }) => Boolean(body.previous_response_id));

  test('sends only what is new, with the instructions and tools again, across a restore', async () => {
    const { thread, server, restore } = setup([...thoughtfulTurn(), 'Bye'], chain);
    await thread.send('Go').final();
    await restore().send('Thanks').final();
    expect(
      server.requests.map(({ body }) => [
        body.previous_response_id,
        kinds(body.input),
        body.instructions,
        body.tools.length,
      ]),
    ).toEqual([
      [undefined, ['user'], 'Be brief.', 1],
      ['resp_1', ['function_call_output'], 'Be brief.', 1],
      ['resp_2', ['user'], 'Be brief.', 1],
    ]);
  });

  test('an expired id has the full history resent once, with a warning, and the chain starts again', async () => {
    const { thread, server, input, codes } = setup([...thoughtfulTurn(), 'Fine', 'Bye'], chain);
    const { responses } = await thread.send('Go').final();
    await server.fetch(`${server.baseURL}/responses/${responses[1].id}`, { method: 'DELETE' });
    await thread.send('Still there?').final();
    expect([input().length, codes()]).toEqual([7, ['history_resent']]);
    await thread.send('Thanks').final();
    expect(chained(server).slice(3)).toEqual([true, false, true]);
  });

  test.each(['ollama', 'deepseek', 'llama.cpp', 'openrouter'])(
    '%s, which keeps nothing, is never asked to chain',
    async (dialect) => {
      const script = ({ body }) => (body.previous_response_id ? 'Who are you?' : `I see ${body.input.length}`);
      const { thread, server, codes } = setup(script, chain, { dialect });
      await thread.send('One').final();
      expect((await collect(thread.send('Two').text())).join('')).toBe('I see 3');
      expect((await thread.send('Three').final()).text).toBe('I see 5');
      expect([chained(server), codes()]).toEqual([[false, false, false], []]);
    },
  );

  test('a server that loses the call of a chained result gets the whole history', async () => {
    const { thread } = setup(thoughtfulTurn(), chain, { dialect: 'deepseek' });
    expect((await thread.send('Go').final()).text).toBe('Sunny');
  });

  test('a server that never finds the id stops being asked', async () => {
    const forgetful = ({ body }) =>
      body.previous_response_id ? reply.httpError(400, { code: 'previous_response_not_found' }) : 'Hi';
    const { thread, server } = setup(forgetful, chain);
    for (const text of ['1', '2', '3', '4']) await thread.send(text).final();
    expect(chained(server)).toEqual([false, true, false, true, false, false]);
  });

  test('a server that says it stores only in its opening events is not chained to', async () => {
    const events = textEvents(['Hi']).with(0, { ...created({ store: true }), sequence_number: 0 });
    const { client, requests } = await loopback(sse(events));
    const thread = new Thread(client(), { model: 'test', chain: true });
    for (const text of ['One', 'Two']) await thread.send(text).final();
    expect([requests[1].body.previous_response_id, kinds(requests[1].body.input)]).toEqual([
      undefined,
      ['user', 'assistant', 'user'],
    ]);
  });

  test('a server that says it stores, and then ignores the id, gets the whole history from then on', async () => {
    const script = ({ body }) => ({ output: `I see ${body.input.length}`, store: true, previous_response_id: null });
    const { thread, server, codes } = setup(script, chain);
    await thread.send('One').final();
    expect((await collect(thread.send('Two').text())).join('')).toBe('I see 3');
    await thread.send('Three').final();
    expect([chained(server), codes()]).toEqual([[false, true, false, false], ['history_resent']]);
  });

  test('ids that expire now and then do not end the chaining', async () => {
    const { thread, server } = setup(() => 'Hi', chain);
    for (const expires of [true, false, true, false, false]) {
      const { responses } = await thread.send('Go').final();
      if (expires) await server.fetch(`${server.baseURL}/responses/${responses[0].id}`, { method: 'DELETE' });
    }
    expect(chained(server).at(-1)).toBe(true);
  });

  test('a response whose calls had to be renamed is never chained to', async () => {
    const twins = [askWeather('Paris', { call_id: 'same' }), askWeather('Rome', { call_id: 'same' })];
    const { thread, server } = setup([twins, 'Sunny'], chain);
    await thread.send('Go').final();
    expect(chained(server)).toEqual([false, false]);
  });

  test('an interrupted response is never chained to', async () => {
    const { thread, server } = setup(['Hi', 'A long story', 'Fine'], chain);
    await thread.send('One').final();
    for await (const _ of thread.send('Two').text()) break;
    await thread.send('Three').final();
    expect(kinds(server.requests.at(-1).history)).toEqual(['user', 'assistant', 'user', 'assistant', 'user']);
  });
});
