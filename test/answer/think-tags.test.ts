import fc from 'fast-check';
import { ResponsesClient } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { ThinkTags } from '../../src/answer/think-tags.ts';
import { fuzz } from '../support/fuzz.ts';
import { collect } from '../support/wire.ts';

function split(pieces) {
  const tags = new ThinkTags();
  const parts = [...pieces.map((piece) => tags.add(piece)), tags.flush()];
  return ['reasoning', 'answer'].map((field) => parts.map((part) => part[field]).join(''));
}

test.each([
  ['<think>Hm</think>Nine', 'Hm', 'Nine'],
  ['\n <think>\n1 < 2 </th</think>\n\nNine ', '1 < 2 </th', 'Nine '],
  ['<think>\n\n</think>\n\nNine', '', 'Nine'],
  ['<think>Hm</think>A <think>tag</think>', 'Hm', 'A <think>tag</think>'],
  ['<think>Cut in </thi', 'Cut in </thi', ''],
  ['Write <think>Hm</think>', '', 'Write <think>Hm</think>'],
  [' <thinker>', '', ' <thinker>'],
  ['\n<thi', '', '\n<thi'],
  ['  ', '', '  '],
])('%j is the reasoning %j and the answer %j', (text, ...expected) => {
  expect([split([text]), split([...text])]).toEqual([expected, expected]);
});

const token = fc.constantFrom('<think>', '</think>', '<', '</', 'think', '>', ' ', '\n', 'a');

fuzz(
  'where a text is cut into pieces makes no difference',
  fc.property(fc.array(token), (pieces) => {
    const whole = split([pieces.join('')]);
    expect([split(pieces), split([...pieces.join('')])]).toEqual([whole, whole]);
  }),
);

test('parse() reads the answer that follows a block, whole and as it grows', async () => {
  const client = new ResponsesClient(
    scriptedServer(() => '<think>Not {"n":8}.</think>\n```json\n{"n":9}\n```').clientOptions,
  );
  const params = { model: 'm', input: 'Hi', schema: z.object({ n: z.number() }) };
  expect((await client.parse(params)).output_parsed).toEqual({ n: 9 });
  const partials = await collect(client.parseStream(params).partials());
  expect(partials.at(-1)).toEqual({ n: 9 });
  expect(partials).not.toContainEqual({ n: 8 });
});
