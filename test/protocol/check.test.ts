import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ResponsesError } from '../../src/errors.ts';
import { checkEvent, checkResponse } from '../../src/protocol/check.ts';
import { eventShapes } from '../../src/protocol/schemas/events.ts';
import { itemShapes } from '../../src/protocol/schemas/items.ts';

const text = (value, rest = {}) => ({ type: 'output_text', text: value, ...rest });
const message = (content) => ({ type: 'message', role: 'assistant', content });
const call = (rest) => ({ type: 'function_call', call_id: 'c', name: 'f', arguments: '{}', ...rest });
const response = (rest) => ({ id: 'r', status: 'completed', output: [], ...rest });
const event = (name, rest) => ({ type: `response.${name}`, ...rest });

function warningsOf(check, value) {
  const warnings = [];
  check(value, (warning) => warnings.push(warning));
  return warnings;
}

const warnedFields = (check, value) => warningsOf(check, value).map((warning) => warning.message.split('"')[1]);

function refusalOf(check, value) {
  try {
    check(value);
  } catch (error) {
    expect(error).toBeInstanceOf(ResponsesError);
    expect(error.kind).toBe('protocol');
    return error.message;
  }
  throw new Error(`Accepted ${JSON.stringify(value)}`);
}

describe('what the answer is made of', () => {
  const deltas =
    'output_text refusal reasoning_text reasoning_summary_text function_call_arguments custom_tool_call_input mcp_call_arguments code_interpreter_call_code shell_call_command audio audio.transcript reasoning content_part apply_patch_call_operation_diff';

  test.each([
    ...deltas.split(' ').map((name) => [`${name}.delta`, 'delta']),
    ['refusal.done', 'refusal'],
    ['reasoning_text.done', 'text'],
    ['reasoning.done', 'text'],
    ['reasoning_summary_text.done', 'text'],
    ['function_call_arguments.done', 'arguments'],
    ['mcp_call_arguments.done', 'arguments'],
    ['custom_tool_call_input.done', 'input'],
    ['code_interpreter_call_code.done', 'code'],
    ['shell_call_command.done', 'command'],
    ['apply_patch_call_operation_diff.done', 'diff'],
  ])('%s needs a string as %s, and nothing else', (name, field) => {
    expect(warningsOf(checkEvent, event(name, { [field]: '' }))).toEqual([]);
    for (const bad of [undefined, null, 7, {}, ['a']]) {
      expect(refusalOf(checkEvent, event(name, { [field]: bad }))).toContain(
        `response.${name} event whose "${field}" is not a string`,
      );
    }
  });

  test.each([
    ...['created', 'queued', 'in_progress', 'completed', 'incomplete', 'failed', 'done'].map((name) => [
      name,
      'response',
    ]),
    ['output_item.added', 'item'],
    ['output_item.done', 'item'],
    ...['content_part', 'reasoning_part', 'reasoning_summary_part'].flatMap((name) => [
      [`${name}.added`, 'part'],
      [`${name}.done`, 'part'],
    ]),
    ['shell_call_output_content.delta', 'delta'],
  ])('%s needs an object as %s', (name, field) => {
    for (const bad of [undefined, null, 'a', []]) {
      expect(refusalOf(checkEvent, event(name, { [field]: bad }))).toContain(`"${field}" is not an object`);
    }
  });

  test.each([
    ['a finished text that is no string', event('output_text.done', { text: 7 }), 'text'],
    ['an item with no type', event('output_item.added', { item: { id: 'a' } }), 'item'],
    ['shell output that is no text', event('shell_call_output_content.delta', { delta: { stdout: 1 } }), 'delta'],
    ['a shell result that is no list', event('shell_call_output_content.done', { output: 'a' }), 'output'],
    ['a bad value in an added part', event('content_part.added', { part: text(1) }), 'part.text'],
    ['a bad value in an added item', event('output_item.added', { item: call({ arguments: {} }) }), 'item.arguments'],
    ['a fault that follows an odd field', event('output_text.delta', { sequence_number: 'a', delta: 1 }), 'delta'],
  ])('%s is refused', (_, bad, field) => {
    expect(refusalOf(checkEvent, bad)).toContain(`"${field}"`);
  });

  test.each([
    ['output that is no list', 'a', 'output'],
    ['an item that is no object', [message([]), null], 'output'],
    ['content that is an object', [message(text('Hi'))], 'output[].content'],
    ['a part that is a string', [message(['Hi'])], 'output[].content'],
    ['a part with no type', [message([{ text: 'Hi' }])], 'output[].content'],
    ['text that is an object', [message([text({ value: 'Hi' })])], 'output[].content[].text'],
    ['a refusal that is no string', [message([{ type: 'refusal', refusal: true }])], 'output[].content[].refusal'],
    ['arguments that are an object', [call({ arguments: {} })], 'output[].arguments'],
    ['custom input that is an object', [call({ type: 'custom_tool_call', input: {} })], 'output[].input'],
  ])('%s is refused, streamed or not', (_, output, field) => {
    expect(refusalOf(checkResponse, response({ output }))).toContain(`a response whose "${field}"`);
    expect(refusalOf(checkEvent, event('completed', { response: response({ output }) }))).toContain(
      `"response.${field}"`,
    );
  });
});

describe('incidental fields', () => {
  test.each([
    [event('output_text.delta', { delta: 'a', sequence_number: '1', logprobs: [1] }), ['sequence_number', 'logprobs']],
    [event('output_item.done', { item: call({ id: 1, name: undefined }) }), ['item.id', 'item.name']],
    [event('output_item.done', { item: call({ arguments: undefined }) }), ['item.arguments']],
    [event('output_item.done', { item: { type: 'reasoning', summary: 'a' } }), ['item.summary']],
    [
      event('output_item.done', { item: { type: 'reasoning', summary: [{ type: 'summary_text' }] } }),
      ['item.summary[].text'],
    ],
    [
      event('content_part.done', { part: text('a', { annotations: [{ type: 'url_citation', url: 1 }] }) }),
      ['part.annotations[].url'],
    ],
    [event('output_text.annotation.added', { annotation: { type: 'file_path', file_id: 1 } }), ['annotation.file_id']],
    [
      event('completed', { response: response({ usage: { input_tokens: '1', output_tokens: 1, total_tokens: 2 } }) }),
      ['response.usage.input_tokens'],
    ],
    [event('output_item.done', { item: message('Hi') }), ['item.content']],
    [event('failed', { response: response({ error: 'Out of memory' }) }), ['response.error']],
  ])('an odd one is reported and kept: %j', (odd, fields) => {
    const before = structuredClone(odd);
    expect(warnedFields(checkEvent, odd)).toEqual(fields);
    expect(() => checkEvent(odd)).not.toThrow();
    expect(odd).toStrictEqual(before);
  });

  test('a warning is the same whatever the value and its place in a list', () => {
    const [first, second] = warningsOf(
      checkResponse,
      response({ output: [call({ id: 1 }), call({ id: ['\u001b'] })] }),
    );
    expect(first.code).toBe('unexpected_field');
    expect(second).toEqual(first);
  });

  test('a very long list of odd members is one warning', () => {
    const odd = event('output_text.done', { text: 'a', logprobs: Array(300_000).fill(null) });
    expect(warnedFields(checkEvent, odd)).toEqual(['logprobs']);
  });
});

describe('passing in silence', () => {
  test.each([
    ['nulls', event('output_text.delta', { delta: 'a', item_id: null, output_index: null, logprobs: null })],
    ['unknown fields', event('output_text.delta', { delta: 'a', item: 1, acme: {} })],
    ['an unknown event', { type: 'acme:trace', delta: 1, sequence_number: 'a' }],
    ['an unknown item', event('output_item.done', { item: { type: 'acme:item', content: [text(1)] } })],
    ['an unknown part', event('output_item.done', { item: message([{ type: 'acme:part', text: 1 }]) })],
    ['unknown enum values', event('completed', { response: response({ status: 'paused', service_tier: 'gold' }) })],
    ['an added call with only a type', event('output_item.added', { item: { type: 'function_call' } })],
    ['an added message with no content', event('output_item.added', { item: message(null) })],
    ['an added part with no text', event('content_part.added', { part: { type: 'output_text' } })],
    ['a failure that left a part empty', event('failed', { response: response({ output: [message([text(null)])] }) })],
    ['a terminal response with no output', event('completed', { response: response({ output: null }) })],
    ['any error event', { type: 'error', error: 7, message: {}, sequence_number: 'a' }],
  ])('%s', (_, fine) => {
    expect(warningsOf(checkEvent, fine)).toEqual([]);
  });

  test.each(['__proto__', 'constructor', 'toString'])('the type %s is merely unknown', (type) => {
    expect(warningsOf(checkEvent, { type })).toEqual([]);
    expect(warningsOf(checkResponse, response({ output: [{ type }, message([{ type }])] }))).toEqual([]);
  });

  test('a running response whose items are not filled in yet', () => {
    const running = response({
      status: 'in_progress',
      output: [{ type: 'function_call' }, message([text(undefined)])],
    });
    expect(warningsOf(checkResponse, running)).toEqual([]);
  });

  test('the caller’s own plain message in compacted history', () => {
    expect(warningsOf(checkResponse, response({ output: [{ ...message('Hi'), role: 'user' }] }))).toEqual([]);
  });
});

test('whatever a known event or item holds, the only failure is a protocol error', () => {
  const junkFor = (shapes) =>
    fc.constantFrom(...Object.keys(shapes)).chain((type) => {
      const fields = Object.keys(shapes[type]()).map((name) => [name, fc.jsonValue({ maxDepth: 2 })]);
      return fc.record({ ...Object.fromEntries(fields), type: fc.constant(type) }, { requiredKeys: ['type'] });
    });
  const events = fc.oneof(
    junkFor(eventShapes),
    junkFor(itemShapes).map((item) => event('output_item.done', { item })),
  );

  fc.assert(
    fc.property(events, (junk) => {
      try {
        checkEvent(junk, () => {});
      } catch (error) {
        expect(error).toMatchObject({ name: 'ResponsesError', kind: 'protocol' });
      }
    }),
    { numRuns: 500 },
  );
});
