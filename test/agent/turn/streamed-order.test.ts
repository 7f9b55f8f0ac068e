import { defineTool, Thread } from 'responses-client/agent';
import { expect, test } from 'vitest';
import { loopback, sse } from '../../support/loopback.ts';
import { added, collect, completed, delta, done, message, textEvents } from '../../support/wire.ts';

const call = (id) => ({ type: 'function_call', id, call_id: id, name: 'look', arguments: `{"at":"${id}"}` });
const [a, b] = [call('a'), call('b')];
const streamed = (item, index) => [added({ ...item, arguments: '' }, index), done(item, index)];

test.each([
  ['text whose index the calls take', [delta('Wait'), ...streamed(a, 0), ...streamed(b, 0), completed([a, b])], 'Wait'],
  ['a call that is not listed', [...streamed(a, 0), ...streamed(b, 1), completed([b])], ''],
  [
    'calls that get new ids',
    [...streamed({ ...a, id: 'x', call_id: 'x' }, 0), ...streamed(b, 1), completed([a, b])],
    '',
  ],
  [
    'a blank message that is listed first',
    [...streamed(a, 1), ...streamed(b, 2), completed([message(null), a, b])],
    '',
  ],
  [
    'a blank message that is streamed first',
    [done(message(''), 0), ...streamed(a, 1), ...streamed(b, 2), completed([message(''), a, b])],
    '',
  ],
])('with %s, each call runs once and keeps one key', async (_, events, said) => {
  const server = await loopback(sse(events), sse(textEvents(['Done'])));
  const ran = [];
  const parameters = { type: 'object', properties: { at: { type: 'string' } }, required: ['at'] };
  const tools = [defineTool({ name: 'look', parameters, execute: ({ at }) => void ran.push(at) })];
  const seen = await collect(new Thread(server.client(), { model: 'm', tools }).send('Hi'));
  const keysOf = (type) => seen.filter((event) => event.type === type).map(({ key }) => key);
  expect(ran).toEqual(['a', 'b']);
  expect(keysOf('tool.arguments')).toEqual(keysOf('tool.call'));
  expect(JSON.stringify(server.requests[1].body.input).includes('Wait')).toBe(said === 'Wait');
});
