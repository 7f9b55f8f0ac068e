import { expect, test } from 'vitest';
import { answerText, functionCalls, outputText } from '../../src/protocol/output.ts';

const text = (value) => ({ type: 'output_text', text: value });
const message = (phase, ...content) => ({ type: 'message', role: 'assistant', phase, content });
const call = (name) => ({ type: 'function_call', call_id: name, name, arguments: '{}' });

const output = [
  { type: 'reasoning', summary: [], content: [text('Hidden. ')] },
  message('commentary', text('Looking. ')),
  call('first'),
  { type: 'custom_tool_call', call_id: 'c', name: 'custom', input: '' },
  call('second'),
  message('final_answer', text('It is '), { type: 'refusal', refusal: 'No.' }, text('sunny')),
  message(null, text('.')),
];

test('the output text is every text part of every message', () => {
  expect(outputText(output)).toBe('Looking. It is sunny.');
});

test('the answer leaves commentary out, and has a blank line between two messages that have text', () => {
  expect(answerText({ output })).toBe('It is sunny\n\n.');
  expect(answerText({ output: [message(null, text('')), message(null, text('Hi')), message(null)] })).toBe('Hi');
});

test('function calls are listed in order', () => {
  expect(functionCalls({ output })).toEqual([call('first'), call('second')]);
});

test('odd items do not stop the text from being gathered', () => {
  const odd = [null, { type: 'message' }, { type: 'message', content: 7 }, message(null, null, text(1), text('Hi'))];
  expect(outputText(odd)).toBe('Hi');
});
