import { reply } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { failureOf, kinds, setup } from '../setup.ts';

const words = (count) => 'word '.repeat(count);
const message = (role, content) => ({ type: 'message', role, content });
const HUGE = message('developer', words(5000));
const RULES = message('developer', 'Answer in French.');
const TOO_LONG = { error: { code: 'context_length_exceeded', param: 'input', message: 'Too long.' } };

/** A thread on a server that reads 5,000 characters. Each entry of `failures` answers one request, if it is set. */
function inWindow(options = {}, failures = []) {
  const intercept = ({ path, body }) => {
    const status = path.endsWith('/compact') ? 404 : failures.shift();
    if (status) return Response.json({ error: { message: 'Not now.' } }, { status });
    const size = JSON.stringify([body.instructions, body.input]).length;
    return size > 5000 ? Response.json(TOO_LONG, { status: 400 }) : undefined;
  };
  return Object.assign(
    setup(() => 'Fine', options, { intercept }),
    { failures },
  );
}

describe('instructions that no server has accepted, and that cannot fit,', () => {
  test.each([
    ['beside a question', [HUGE, message('user', 'Hi')], ['user', 'user']],
    ['alone', [{ ...HUGE, role: 'system' }], ['user']],
    ['beside others that do fit', [RULES, HUGE, message('user', 'Hi')], ['developer', 'user', 'user']],
    ['before an example', [HUGE, message('user', 'A'), message('assistant', 'B')], ['user', 'assistant', 'user']],
    ['only together', [message('system', words(600)), message('developer', words(700))], ['system', 'user']],
  ])('are taken back when they came %s, live and restored', async (_, items, left) => {
    for (const restores of [false, true]) {
      const context = inWindow({}, [402]);
      const next = () => (context.thread = restores ? context.restore(JSON.stringify(context.thread)) : context.thread);
      expect((await failureOf(next().send(items))).status).toBe(402);
      expect(await failureOf(next().send('Hello?'))).toMatchObject({
        contextOverflow: true,
        code: 'context_length_exceeded',
        message: expect.stringMatching(/Too long.*(developer|system) message.*taken back/),
      });
      expect(context.warnings.at(-1)).toMatchObject({
        code: 'history_repaired',
        message: expect.stringMatching(/taken back/),
      });
      expect((await next().send('Hello?').final()).text).toBe('Fine');
      expect(kinds(context.input())).toEqual(left);
    }
  });

  test.each([{}, { compaction: false }, { chain: true }])(
    'leave the earlier ones in place, with %j',
    async (options) => {
      const { thread, failures } = inWindow({ history: [RULES], ...options });
      await thread.send('One').final();
      const { history } = thread;
      failures.push(402);
      await failureOf(thread.send([HUGE]));
      await failureOf(thread.send(words(300)));
      expect(thread.history).toEqual(history);
      expect((await thread.send('Two').final()).text).toBe('Fine');
    },
  );

  test('are taken back from an imported history, which leaves nothing to carry on from', async () => {
    const { thread } = inWindow({ history: [HUGE] });
    expect((await failureOf(thread.send())).message).toMatch(/taken back/);
    expect(() => thread.send()).toThrow(/taken back/);
    expect((await thread.send('Hi').final()).text).toBe('Fine');
  });

  test('are found on a server that cuts its input in silence', async () => {
    const script = [reply.httpError(429), ...Array(9).fill('Fine')];
    const { thread } = setup(script, {}, { dialect: 'ollama', contextWindow: 512 });
    await failureOf(thread.send([{ ...HUGE, role: 'system' }]));
    expect((await failureOf(thread.send('Hi'))).message).toMatch(/taken back/);
    expect((await thread.send('Hi').final()).text).toBe('Fine');
  });
});

describe('instructions stay', () => {
  test.each([
    ['the new message is too long', words(20), words(5000), {}],
    ['they would fit beside a shorter message', words(700), words(400), {}],
    ["the turn's own instructions are too long", words(700), 'Hi', { instructions: words(5000) }],
  ])('when %s', async (_, content, text, options) => {
    const history = [message('developer', content)];
    const { thread } = inWindow({ history });
    expect(await failureOf(thread.send(text, options))).toMatchObject({ contextOverflow: true });
    expect(thread.history).toEqual(history);
  });

  test('when a model with a larger window has accepted them', async () => {
    const large = setup(['Fine'], { history: [HUGE] });
    await large.thread.send('Hi').final();
    const thread = inWindow().restore(JSON.stringify(large.thread));
    expect((await failureOf(thread.send('More'))).contextOverflow).toBe(true);
    expect(thread.history).toEqual(large.thread.history);
  });

  test('until the server has shown that they are the cause', async () => {
    const { thread } = inWindow({ history: [HUGE] }, [undefined, 429]);
    expect((await failureOf(thread.send('Hi'))).contextOverflow).toBe(true);
    expect(thread.history).toEqual([HUGE]);
    await failureOf(thread.send('Hi'));
    expect(thread.history).toEqual([]);
  });
});
