import { readStream } from 'responses-client';
import { expect, test } from 'vitest';
import { ResponseEmitter } from '../../src/emit/emitter.ts';
import { sseFrame } from '../../src/emit/sse.ts';

function start() {
  const events = [];
  const frames = [];
  const emitter = new ResponseEmitter({ id: 'r', status: 'in_progress' }, (event) => {
    events.push(event);
    frames.push(sseFrame(event));
  });
  return { emitter, events, frames };
}

test('items that are written at once come out whole, and no event changes afterwards', async () => {
  const { emitter, events, frames } = start();
  const reasoning = emitter.openReasoning('rs');
  reasoning.append('reasoning_text', 'Hm');
  reasoning.append('reasoning_summary_text', 'Thought');
  reasoning.close({ encrypted_content: 'sealed' });
  const message = emitter.openMessage('msg');
  const call = emitter.openFunctionCall({ id: 'fc', call_id: 'a', name: 'f' });
  const custom = emitter.openCustomCall({ id: 'ctc', call_id: 'b', name: 'g' });
  for (const half of ['{', '}']) {
    message.append('output_text', half, [{ token: half, logprob: 0 }]);
    call.append('function_call_arguments', half);
    custom.append('custom_tool_call_input', half);
  }
  message.append('refusal', 'No');
  const response = emitter.finish({ status: 'completed' });

  expect(response.output).toMatchObject([
    { content: [{ text: 'Hm' }], summary: [{ text: 'Thought' }], encrypted_content: 'sealed' },
    { status: 'completed', content: [{ text: '{}', logprobs: [{ token: '{' }, { token: '}' }] }, { refusal: 'No' }] },
    { status: 'completed', arguments: '{}' },
    { status: 'completed', input: '{}' },
  ]);
  expect(events.map(sseFrame)).toEqual(frames);
  expect(events.filter((event) => event.type === 'response.output_item.done')).toHaveLength(4);
  expect(await readStream(frames).final()).toMatchObject(response);
});

test('an early end marks open items incomplete and leaves closed ones alone', () => {
  const { emitter } = start();
  emitter.openMessage('a').close();
  emitter.openMessage('b');
  expect(emitter.finish({ status: 'incomplete' }).output).toMatchObject([
    { status: 'completed' },
    { status: 'incomplete' },
  ]);
});

test('a failure keeps a half-written call but never announces it as done', () => {
  const { emitter, events } = start();
  emitter.openFunctionCall({ id: 'fc', call_id: 'a', name: 'f' }).append('function_call_arguments', '{"a');
  emitter.finish({ status: 'failed', error: { code: 'server_error', message: 'Cut.' } });
  expect(events.filter((event) => event.type.endsWith('.done'))).toEqual([]);
  expect(events.at(-1)).toMatchObject({
    type: 'response.failed',
    sequence_number: events.length - 1,
    response: { output: [{ status: 'incomplete', arguments: '{"a' }] },
  });
});

test('a line break in an event type cannot forge a frame', () => {
  expect(sseFrame({ type: 'a' })).toBe('event: a\ndata: {"type":"a"}\n\n');
  expect(sseFrame({ type: 'a\n\ndata: 1' })).toBe('data: {"type":"a\\n\\ndata: 1"}\n\n');
});
