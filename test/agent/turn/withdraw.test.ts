import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { askWeather, failureOf, kinds, outputs, setup } from '../setup.ts';

const pay = defineTool({ name: 'pay', needsApproval: true, execute: () => 'Paid' });
const says = (input, words) => JSON.stringify(input).split(words).length - 1;
const POLICY = () => reply.httpError(400, { code: 'content_filter', message: 'Filtered.' });

describe('a message from steer()', () => {
  test('outlasts a rejection that is about something else', async () => {
    const gone = reply.httpError(404, { code: 'model_not_found', param: 'model' });
    const wait = defineTool({ name: 'wait', execute: () => turn.steer('Use pnpm') });
    const { thread, restore, input } = setup([reply.functionCall('wait'), gone, 'Fine'], { tools: [wait] });
    const turn = thread.send('Install it');
    expect((await failureOf(turn)).status).toBe(404);
    await restore().send().final();
    expect(says(input(), 'Use pnpm')).toBe(1);
  });

  test.each([401, 403, 404])("outlasts a gateway's %i", async (status) => {
    let isDown = false;
    const execute = () => {
      isDown = true;
      return turn.steer('Use pnpm');
    };
    const intercept = () => (isDown ? new Response('<html class="container">No</html>', { status }) : undefined);
    const tools = [defineTool({ name: 'wait', execute })];
    const { thread, restore, input } = setup([reply.functionCall('wait'), 'Fine'], { tools }, { intercept });
    const turn = thread.send('Install it');
    expect((await failureOf(turn)).status).toBe(status);
    isDown = false;
    await restore().send().final();
    expect(says(input(), 'Use pnpm')).toBe(1);
  });

  test('that is too long is taken back without the question', async () => {
    const { thread } = setup(['Fine'], { prepareStep() {} }, { contextWindow: 500 });
    const turn = thread.send('Install it');
    turn.steer('word '.repeat(5000));
    expect((await failureOf(turn)).contextOverflow).toBe(true);
    expect(thread.history.map(({ content }) => content)).toEqual(['Install it']);
  });
});

describe('a message in place of a decision', () => {
  test('that cannot fit leaves the call waiting', async () => {
    const script = [reply.functionCall('pay'), 'Done'];
    const { thread, restore, input } = setup(script, { tools: [pay], claim: () => true }, { contextWindow: 500 });
    await thread.send('Pay').final();
    const { history } = thread;
    expect((await failureOf(thread.send('word '.repeat(5000)))).contextOverflow).toBe(true);
    expect(thread.history).toEqual(history);
    await restore()
      .decide({ approve: [thread.pending[0].key] })
      .final();
    expect(outputs(input())).toEqual(['Paid']);
  });

  test.each([undefined, 'Never mind'])('is kept when the claim fails, and goes once with send(%j)', async (again) => {
    let claims = 0;
    const claim = () => claims++ > 0 || Promise.reject(new Error('The store is down'));
    const { thread, restore, input } = setup([reply.functionCall('pay'), 'Fine'], { tools: [pay], claim });
    await thread.send('Pay').final();
    expect((await failureOf(thread.send('Never mind'))).code).toBe('claim_failed');
    await restore()
      .send(again ?? 'Hello?')
      .final();
    expect([says(input(), 'Never mind'), kinds(input()).slice(0, 4)]).toEqual([
      1,
      ['user', 'function_call', 'function_call_output', 'user'],
    ]);
  });
});

test('a content policy costs an unanswered result only at its second rejection', async () => {
  const { thread, input } = setup([askWeather(), POLICY(), POLICY(), 'Fine'], { maxSteps: 1 });
  await thread.send('Weather?').final();
  await failureOf(thread.send('One'));
  await failureOf(thread.send('Two'));
  expect(outputs(input())).toEqual(['Sunny in Paris']);
  await thread.send('Three').final();
  expect(outputs(input())).toEqual([expect.stringContaining('left out')]);
});

test('a kept message that is sent again makes the thread forget a rejected one', async () => {
  const script = [reply.httpError(429), reply.httpError(400, { param: 'temperature' }), askWeather(), 'Fine'];
  const { thread } = setup(script, { maxSteps: 1 });
  await failureOf(thread.send('Weather?'));
  await failureOf(thread.send('Other'));
  await thread.send('Weather?').final();
  expect((await thread.send().final()).text).toBe('Fine');
});
