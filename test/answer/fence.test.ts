import { expect, test } from 'vitest';
import { z } from 'zod';
import { collect, connect, setup } from '../agent/setup.ts';

const schema = z.object({ code: z.string() });
const ask = { model: 'm', input: 'Show me', schema };
const value = { code: '```js\n1\n```' };
const json = JSON.stringify(value);
const byCharacter = { split: (text) => [...text] };

test.each([
  '```json\n@\n```',
  '\n  ```JSON \r\n@\r\n```\n',
  '```\n@\n```',
  '````json\n@\n````',
  '~~~json\n@\n~~~',
  '```json @```',
  '```@```',
  '```json\n@\n',
  '\ufeff@',
])('an answer written as %j is parsed, whole, in partials and in a turn', async (form) => {
  const text = form.replace('@', json);
  expect((await connect([text]).client.parse(ask)).output_parsed).toEqual(value);

  const stream = connect([text], byCharacter).client.parseStream(ask);
  const partials = await collect(stream.partials());
  expect(partials).toEqual([{}, ...['', ...value.code].map((_, at) => ({ code: value.code.slice(0, at) }))]);
  expect((await stream.final()).output_parsed).toEqual(value);

  expect((await setup([text]).thread.send('Show me', { schema }).final()).output_parsed).toEqual(value);
});

test.each([
  ['Here it is:\n```json\n@\n```', 'invalid_output'],
  ['```json\n@\n```\nOr perhaps not.', 'invalid_output'],
  ['```json\n@\n```\n```json\n@\n```', 'invalid_output'],
  ['```json\n{"code":1}\n```', 'invalid_output'],
  ['```json\n{"code":"a', 'incomplete'],
])('%j is %s', async (form, kind) => {
  await expect(connect([form.replaceAll('@', json)]).client.parse(ask)).rejects.toMatchObject({ kind });
});
