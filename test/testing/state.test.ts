import { ResponsesClient } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { eventsIn, result, user, wire } from './support.ts';

test('a stored response can be retrieved until it is deleted', async () => {
  const { create, json, send } = wire(scriptedServer([{ id: 'a/b', output: 'Hello' }]));
  const response = await create({ input: 'Hi' });
  expect(await json('GET', '/responses/a%2Fb')).toEqual(response);
  expect(await json('DELETE', '/responses/a%2Fb')).toMatchObject({ id: 'a/b', deleted: true });
  expect((await send('GET', '/responses/a%2Fb')).status).toBe(404);
  expect((await create({ previous_response_id: 'a/b' })).error.code).toBe('previous_response_not_found');
});

test('store: false keeps nothing', async () => {
  const { create, send } = wire(scriptedServer(['Hello']));
  const { id } = await create({ store: false });
  expect((await send('GET', `/responses/${id}`)).status).toBe(404);
  expect((await create({ previous_response_id: id })).error.code).toBe('previous_response_not_found');
});

test.each([
  ['previous_response_id', {}, { previous_response_id: 'resp_1' }],
  ['a conversation', { conversation: 'conv_1' }, { conversation: { id: 'conv_1' } }],
])('%s carries the history, and the rules see all of it', async (_, first, next) => {
  const server = scriptedServer([reply.functionCall('f'), 'Done']);
  const { create } = wire(server);
  const { output } = await create({ input: 'Hi', ...first });
  expect((await create({ input: 'Well?', ...next })).error.message).toMatch(/No tool output/);
  expect((await create({ input: [...output, result('call_1')], ...next })).error.message).toMatch(/Duplicate/);
  expect(await create({ input: [result('call_1')], ...next })).toMatchObject({ status: 'completed', ...next });
  expect(server.requests.at(-1).history).toMatchObject([user('Hi'), ...output, result('call_1')]);
});

test('input items come in pages, newest first', async () => {
  const { create, json } = wire(scriptedServer(['Hello']));
  await create({ input: ['a', 'b', 'c'].map(user) });
  const page = (query) => json('GET', `/responses/resp_1/input_items?${query}`);
  const summary = ({ data, has_more }) => [data.map((item) => item.content[0].text).join(''), has_more];
  const first = await page('limit=2');
  expect(summary(first)).toEqual(['cb', true]);
  expect(summary(await page(`limit=2&after=${first.last_id}`))).toEqual(['a', false]);
  expect(summary(await page('order=asc'))).toEqual(['abc', false]);
  expect((await page('limit=101')).error.param).toBe('limit');
});

test('a background response moves on one step with each poll', async () => {
  const { create, json } = wire(scriptedServer(['Hello']));
  expect(await create({ background: true })).toMatchObject({ status: 'queued', output: [], usage: null });
  expect(await json('GET', '/responses/resp_1')).toMatchObject({ status: 'in_progress', output: [] });
  expect(await json('GET', '/responses/resp_1')).toMatchObject({ status: 'completed', output: [{ id: 'msg_1' }] });
  expect((await json('POST', '/responses/resp_1/cancel')).status).toBe('completed');
});

test('a stalled background response runs until it is cancelled', async () => {
  const { create, json } = wire(scriptedServer([reply.stall('Hello')]));
  await create({ background: true });
  for (let poll = 0; poll < 3; poll++) expect((await json('GET', '/responses/resp_1')).status).toBe('in_progress');
  for (let again = 0; again < 2; again++) {
    expect((await json('POST', '/responses/resp_1/cancel')).status).toBe('cancelled');
  }
});

test('cancelling ends an open stream with no terminal event', async () => {
  const { send } = wire(scriptedServer([reply.stall('Hello')]));
  const reading = (await send('POST', '/responses', { background: true, stream: true })).text();
  await send('POST', '/responses/resp_1/cancel');
  expect(await reading).not.toContain('response.completed');
});

test('only a background stream can be resumed, and only a background response cancelled', async () => {
  const { stream, send } = wire(scriptedServer(() => 'one two'));
  const events = await stream({ background: true });
  const resume = async (query) => eventsIn(await (await send('GET', `/responses/resp_1?stream=true${query}`)).text());
  expect(await resume('')).toEqual(events);
  expect(await resume('&starting_after=0')).toEqual(events.slice(1));

  await stream({});
  expect((await send('GET', '/responses/resp_2?stream=true')).status).toBe(400);
  expect((await send('POST', '/responses/resp_2/cancel')).status).toBe(400);
});

test('the client resumes a background stream that was cut', async () => {
  const server = scriptedServer([reply.cut('one two three')]);
  const stream = new ResponsesClient(server.clientOptions).stream({ model: 'm', input: 'Hi', background: true });
  expect((await stream.final()).output_text).toBe('one two three');
  expect(server.requests.map(({ method }) => method)).toEqual(['POST', 'GET']);
});
