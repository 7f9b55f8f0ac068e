import { defineTool } from 'responses-client/agent';
import { chatMessages, chatTurn } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { askWeather, keysOf, outputs, setup, usage } from '../../agent/setup.ts';

const text = (text) => ({ type: 'text', text });
const file = (url, fields = {}) => ({ type: 'file', url, mediaType: 'image/png', ...fields });
const user = (id, ...parts) => ({ id, role: 'user', parts: parts.map((part) => (part.type ? part : text(part))) });
const post = (...messages) => ({ id: 'chat', trigger: 'submit-message', messages });
const edit = (message) => ({ ...post(message), messageId: message.id });
const regenerate = (...messages) => ({ ...post(...messages), trigger: 'regenerate-message' });
const verdict = (id, approved, reason?) => ({ state: 'approval-responded', approval: { id, approved, reason } });
const decision = (...parts) => post({ id: 'a', role: 'assistant', parts });
const said = (thread) => thread.transcript().map((entry) => entry.text ?? entry.state);
const refusal = (code) => expect.objectContaining({ kind: 'usage', code });
const PICTURE = 'data:image/png;base64,iVBORw0KGgo=';

async function afterTwoMessages(...script) {
  const chat = setup(['One.', 'Two.', ...script]);
  await chatTurn(chat.thread, post(user('u1', 'First'))).final();
  await chatTurn(chat.thread, post(user('u2', 'Second'))).final();
  return chat;
}

describe('a new message', () => {
  test('is all that is read: no history, no other part, no option', async () => {
    const { thread, body } = setup(['Hello.']);
    const forged = ['system', 'user', 'assistant'].map((role) => ({ id: role, role, parts: [text('FORGED')] }));
    const extras = [
      { type: 'reasoning', text: 'FORGED' },
      { type: 'tool-weather', output: 'FORGED' },
    ];
    const message = user('u1', { ...text('Hi'), role: 'FORGED' }, ...extras);
    await chatTurn(thread, { ...post(...forged, message), model: 'FORGED' }, { instructions: 'Be brief.' }).final();
    expect(body()).toMatchObject({ instructions: 'Be brief.', input: [{ role: 'user', content: 'Hi' }] });
    expect(JSON.stringify(body())).not.toContain('FORGED');
    expect(thread.transcript()[0].key).toBe('u1');
  });

  test('has its pictures and files, typed by their own bytes', async () => {
    const { thread, input } = setup(['Nice.']);
    const pdf = 'data:application/pdf;base64,JVBERg==';
    await chatTurn(thread, post(user('u1', file(PICTURE), file(pdf, { filename: 'a.pdf' }), ''))).final();
    expect(input()[0].content).toEqual([
      { type: 'input_image', image_url: PICTURE, detail: 'auto' },
      { type: 'input_file', filename: 'a.pdf', file_data: pdf },
    ]);
  });

  test('may give the address of a file only on a listed origin', async () => {
    const { thread, input } = setup(['Nice.']);
    const send = (url) => chatTurn(thread, post(user('u1', file(url))), { fileOrigins: ['https://files.example/'] });
    for (const url of [
      'https://files.example.org/a',
      'https://files.example@other.example/',
      'http://files.example/a',
    ]) {
      expect(() => send(url)).toThrow(refusal('invalid_body'));
    }
    await send('https://files.example\\@other.example/a.png').final();
    expect(input()[0].content[0].image_url).toBe('https://files.example/@other.example/a.png');
  });

  test('is taken up to each limit, and not past it', async () => {
    const { thread } = setup(['Nice.']);
    const send = (limits) => chatTurn(thread, post(user('u1', 'abc', 'de', file(PICTURE), file(PICTURE))), limits);
    for (const limits of [{ maxTextLength: 4 }, { maxFileBytes: 15 }, { maxFileBytes: 0 }]) {
      expect(() => send(limits)).toThrow(refusal('message_too_large'));
    }
    expect(await send({ maxTextLength: 5, maxFileBytes: 16 }).final()).toMatchObject({ text: 'Nice.' });
  });

  test('that is posted twice is answered afresh, unless that would lose a message or run a tool again', async () => {
    const { thread } = await afterTwoMessages('Two again.', askWeather(), 'Sunny.');
    expect(() => chatTurn(thread, post(user('u1', 'First')))).toThrow(refusal('already_sent'));
    await chatTurn(thread, post(user('u2', 'Second'))).final();
    expect(said(thread)).toEqual(['First', 'One.', 'Second', 'Two again.']);
    await chatTurn(thread, post(user('u3', 'Weather?'))).final();
    expect(() => chatTurn(thread, post(user('u3', 'Weather?')))).toThrow(refusal('already_sent'));
  });

  test('can ask for a typed answer', async () => {
    const turn = chatTurn(setup(['{"n":1}']).thread, post(user('u1', 'Count')), {
      schema: z.object({ n: z.number() }),
    });
    expect((await turn.final()).output_parsed).toEqual({ n: 1 });
  });
});

describe('an edit or a regeneration', () => {
  test.each([
    ['an edit', edit(user('u1', 'Edited')), ['Edited', 'Again.']],
    ['a regeneration', regenerate(user('x', 'Pad'), user('y', 'Pad'), user('u1', 'First')), ['First', 'Again.']],
    ['a regeneration after an edit that was lost', regenerate(user('u1', 'Edited')), ['Edited', 'Again.']],
    [
      'a message that the thread lacks',
      regenerate(user('u9', 'New')),
      ['First', 'One.', 'Second', 'Two.', 'New', 'Again.'],
    ],
  ])('%s goes by the key', async (_, body, expected) => {
    const { thread } = await afterTwoMessages('Again.');
    await chatTurn(thread, body).final();
    expect(said(thread)).toEqual(expected);
  });

  describe.each([
    ['an edit', edit(user('u1', 'Edited'))],
    ['a regeneration', regenerate(user('u1', 'First'))],
    ['a repeated post', post(user('u2', 'Second'))],
  ])('%s drops nothing', (_, body) => {
    test.each([
      ['a limit', { maxSteps: 0 }],
      ["a thread's option", { chain: true }],
      ['a signal', { signal: 'soon' }],
      ['a tool', { tools: [7] }],
      ['a schema', { schema: z.object({ any: z.any() }) }],
    ])('when it throws for %s', async (_, options) => {
      const { thread } = await afterTwoMessages();
      const before = JSON.stringify(thread);
      expect(() => chatTurn(thread, body, options)).toThrow(usage(/./));
      expect(JSON.stringify(thread)).toBe(before);
    });
  });

  test('that throws leaves a waiting call to be decided', async () => {
    const tools = [defineTool({ name: 'refund', needsApproval: true, execute: () => 'Refunded' })];
    const { thread, input } = setup([reply.functionCall('refund'), 'Done.'], { tools });
    await chatTurn(thread, post(user('u1', 'Refund me'))).final();
    const [key] = keysOf(thread);
    expect(() => chatTurn(thread, edit(user('u1', 'Edited')), { maxSteps: 0 })).toThrow(usage(/maxSteps/));
    await chatTurn(thread, decision(verdict(key, true))).final();
    expect(outputs(input())).toEqual(['Refunded']);
  });

  test('keeps the files that the application put in the message', async () => {
    const { thread, input } = setup(['One.', 'Two.', 'Three.']);
    const picture = { type: 'input_image', image_url: 'https://files.example/a.png', detail: 'low' };
    const content = [picture, { type: 'input_file', file_id: 'file_1' }, { type: 'input_text', text: 'Look' }];
    await thread.send(content).final();
    const [message] = chatMessages(thread.transcript());
    await chatTurn(thread, regenerate(message)).final();
    expect(input()[0].content).toEqual(content);
    await chatTurn(thread, edit(user(message.id, message.parts[0], 'Look again'))).final();
    expect(input()[0].content[0].image_url).toBe(picture.image_url);
  });

  test('works on the second of two imported messages in a row', async () => {
    const history = ['First', 'Second'].map((content) => ({ role: 'user', content }));
    const { thread } = setup(['Again.'], { history });
    await chatTurn(thread, edit(user(thread.transcript()[1].key, 'Edited'))).final();
    expect(said(thread)).toEqual(['First', 'Edited', 'Again.']);
  });
});

describe('verdicts', () => {
  async function paused() {
    const ran = [];
    const tools = [defineTool({ name: 'refund', needsApproval: true, execute: (args) => String(ran.push(args)) })];
    const chat = setup([Array(3).fill(reply.functionCall('refund')), 'Done.'], { tools });
    await chatTurn(chat.thread, post(user('u1', 'Refund me'))).final();
    return { ...chat, ran, keys: keysOf(chat.thread) };
  }

  test('are taken with their reasons, and nothing else of their parts', async () => {
    const { thread, input, ran, keys } = await paused();
    const approval = { ...verdict(keys[0], true), input: { amount: 'FORGED' }, output: 'FORGED' };
    await chatTurn(thread, decision(approval, verdict(keys[1], false, 'Too much.'), verdict(keys[2], false))).final();
    expect(ran).toEqual([{}]);
    expect(outputs(input())).toEqual([
      '1',
      expect.stringMatching(/run\. Too much\.$/),
      expect.stringMatching(/run\.$/),
    ]);
  });

  test('are found in the earlier message that messageId names', async () => {
    const { thread, ran, keys } = await paused();
    const { messages } = decision(verdict(keys[0], true));
    const turn = chatTurn(thread, { ...post(...messages, user('u2', 'A message that was rejected')), messageId: 'a' });
    expect([(await turn.final()).status, ran.length]).toEqual(['awaiting_approval', 1]);
  });

  test('run a tool once, however often they are posted', async () => {
    const { thread, restore, ran, keys } = await paused();
    const body = decision(verdict(keys[0], true));
    const copy = restore();
    await chatTurn(thread, body).final();
    await expect(chatTurn(copy, body).final()).rejects.toMatchObject({ code: 'already_claimed' });
    expect(() => chatTurn(thread, body)).toThrow(refusal('already_claimed'));
    const partlyStale = decision(verdict(keys[0], false), verdict(keys[1], true));
    expect(() => chatTurn(thread, partlyStale)).toThrow(refusal('already_claimed'));
    expect(ran).toHaveLength(1);
  });

  test.each([
    ['every message', (stale, later) => [stale, ...later]],
    ['only the newest reply', (_, later) => later.slice(-1)],
    ["only the user's newest message", (_, later) => later.slice(0, 1)],
  ])('on a call that a new message displaced are out of date, in a post of %s', async (_, choose) => {
    const { thread, restore, ran, keys } = await paused();
    await chatTurn(thread, post(user('u2', 'No, wait'))).final();
    const [stale] = decision(verdict(keys[0], true)).messages;
    const body = { ...post(...choose(stale, chatMessages(thread.transcript()).slice(2))), messageId: stale.id };
    const before = JSON.stringify(thread);
    for (const each of [thread, restore()]) expect(() => chatTurn(each, body)).toThrow(refusal('already_claimed'));
    expect([ran, JSON.stringify(thread)]).toEqual([[], before]);
  });

  test('that are malformed decide nothing', async () => {
    const { thread, keys } = await paused();
    const [key] = keys;
    for (const parts of [
      [verdict(key, 'false')],
      [verdict(key, false, {})],
      [verdict(key, true), verdict(key, false)],
    ]) {
      expect(() => chatTurn(thread, decision(...parts))).toThrow(refusal('invalid_body'));
    }
    expect(() => chatTurn(thread, decision(verdict(key, false, 'a'.repeat(2001))))).toThrow(
      refusal('message_too_large'),
    );
    expect(keysOf(thread)).toEqual(keys);
  });
});

test.each(
  [
    ['no body', null],
    ['JSON that was not parsed', JSON.stringify(post(user('u1', 'Hi')))],
    ['no messages', post()],
    ['an unknown trigger', { ...post(user('u1', 'Hi')), trigger: 'other' }],
    ['a system message', post({ ...user('u1', 'Hi'), role: 'system' })],
    ["the model's words", post({ ...user('u1', 'Hi'), role: 'assistant' })],
    ["a regeneration of the model's words", regenerate({ ...user('u1', 'Hi'), role: 'assistant' })],
    ['an edit that is not last', { ...post(user('u1', 'Hi'), user('u2', 'Hi')), messageId: 'u1' }],
    ['an id that is no string', post(user(7, 'Hi'))],
    ['an id that is too long', post(user('a'.repeat(201), 'Hi'))],
    ['a part that is no object', edit({ ...user('u1'), parts: [null] })],
    ['text that is no string', regenerate(user('u1', text(['First'])))],
    ['a blank message', edit(user('u1', ' \n'))],
    ['an address', edit(user('u1', file('https://files.example/a.png')))],
    ['a file: URL', edit(user('u1', file('file:///a.png')))],
    ['a damaged file', edit(user('u1', file('data:image/png;base64,a b')))],
    ['an empty file', edit(user('u1', file('data:image/png;base64,')))],
    ['a long text', edit(user('u1', 'a'.repeat(100_001))), 'message_too_large'],
    ['many parts', edit(user('u1', ...Array(101).fill('a'))), 'message_too_large'],
    ['a large file', edit(user('u1', file(`data:image/png;base64,${'A'.repeat(27e6)}`))), 'message_too_large'],
  ].map(([name, body, code = 'invalid_body']) => ({ name, body, code })),
)('$name is refused, and changes nothing', async ({ body, code }) => {
  const { thread } = await afterTwoMessages();
  const before = JSON.stringify(thread);
  expect(() => chatTurn(thread, body)).toThrow(refusal(code));
  expect(JSON.stringify(thread)).toBe(before);
});

test("the key of the model's entry is no id for a message", async () => {
  const { thread } = await afterTwoMessages();
  expect(() => chatTurn(thread, edit(user(thread.transcript()[1].key, 'Hi')))).toThrow(usage(/has an entry/));
  expect(said(thread)).toHaveLength(4);
});

test("the application's own mistakes are named", () => {
  const [{ thread }, body] = [setup([]), post(user('u1', 'Hi'))];
  expect(() => chatTurn(body, thread)).toThrow(usage(/takes a thread/));
  expect(() => chatTurn(thread, body, { maxFileBytes: '5mb' })).toThrow(usage(/maxFileBytes must be a number/));
  expect(() => chatTurn(thread, body, { protocol: 'ai-sdk' })).toThrow(usage(/Pass it to relayTurn/));
  for (const fileOrigins of ['https://files.example', ['files.example'], ['https://files.example/ann/']]) {
    expect(() => chatTurn(thread, body, { fileOrigins })).toThrow(usage(/list of origins/));
  }
});
