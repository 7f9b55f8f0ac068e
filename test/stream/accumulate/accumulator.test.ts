import { ResponseAccumulator } from 'responses-client';
import { describe, expect, test } from 'vitest';
import {
  added,
  completed,
  created,
  delta,
  done,
  message,
  responseOf,
  textEvents,
  textPart,
} from '../../support/wire.ts';

function deepFreeze(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** Events are frozen, and so is a snapshot after each: changing either one would throw. */
function fold(events, options?) {
  const accumulator = new ResponseAccumulator(options);
  for (const event of events) {
    accumulator.add(deepFreeze(event));
    deepFreeze(accumulator.snapshot);
  }
  return accumulator;
}
const output = (...events) => fold(events).snapshot.output;
const on = (name, fields = {}) => ({ type: `response.${name}`, output_index: 0, ...fields });
const call = (call_id, fields = {}) => ({ type: 'function_call', call_id, name: 'f', arguments: '', ...fields });
const openMessage = (id) => ({ ...message('', id), status: 'in_progress', content: [] });
const texts = (items) => items.map((item) => item.content.map((part) => part.text ?? part.refusal));

describe('each kind of delta builds its field, and its done event replaces it', () => {
  test.each([
    ['output_text', 'text', (item) => item.content[0].text],
    ['refusal', 'refusal', (item) => item.content[0].refusal],
    ['reasoning_text', 'text', (item) => item.content[0].text],
    ['reasoning', 'text', (item) => item.content[0].text],
    ['reasoning_summary_text', 'text', (item) => item.summary[0].text],
    ['function_call_arguments', 'arguments', (item) => item.arguments],
    ['custom_tool_call_input', 'input', (item) => item.input],
    ['mcp_call_arguments', 'arguments', (item) => item.arguments],
    ['code_interpreter_call_code', 'code', (item) => item.code],
    ['shell_call_command', 'command', (item) => item.action.commands[0]],
    ['apply_patch_call_operation_diff', 'diff', (item) => item.operation.diff],
  ])('%s', (name, field, read) => {
    const deltas = [on(`${name}.delta`, { delta: 'a' }), on(`${name}.delta`, { delta: 'b' })];
    expect(output(...deltas).map(read)).toEqual(['ab']);
    expect(output(...deltas, on(`${name}.done`, { [field]: 'whole' })).map(read)).toEqual(['whole']);
  });

  test('code that starts as null', () => {
    const item = { type: 'code_interpreter_call', id: 'ci', code: null };
    expect(output(added(item, 0), on('code_interpreter_call_code.delta', { delta: 'x' }))[0].code).toBe('x');
  });

  test('shell output, for each command and each channel', () => {
    const print = (command_index, delta) => on('shell_call_output_content.delta', { command_index, delta });
    const events = [print(0, { stdout: 'a' }), print(1, { stderr: 'e' }), print(0, { stdout: 'b' })];
    expect(output(...events)[0].output).toEqual([
      { stdout: 'ab', stderr: '' },
      { stdout: '', stderr: 'e' },
    ]);
    const whole = { stdout: '', stderr: 'err', outcome: { type: 'exit', exit_code: 1 } };
    expect(
      output(...events, on('shell_call_output_content.done', { command_index: 1, output: [whole] }))[0].output[1],
    ).toEqual(whole);
  });

  test('logprobs', () => {
    const [a, b] = ['a', 'b'].map((token) => ({ token, logprob: -1 }));
    const deltas = [a, b].map((each) => ({ ...delta(each.token), logprobs: [each] }));
    expect(output(...deltas)[0].content[0].logprobs).toEqual([a, b]);
    expect(output(...deltas, on('output_text.done', { text: 'b', logprobs: [b] }))[0].content[0].logprobs).toEqual([b]);
  });

  test('annotations, in order and with no holes', () => {
    const cite = (annotation_index, annotation) => on('output_text.annotation.added', { annotation_index, annotation });
    const [a, b] = ['a', 'b'].map((file_id) => ({ type: 'file_path', file_id, index: 0 }));
    const [item] = output(delta('x'), on('output_text.done', { text: 'x' }), cite(5, b), cite(0, null), cite(2, a));
    expect(item.content).toEqual([{ ...textPart('x'), annotations: [a, b] }]);
  });

  test.each([
    'web_search_call.searching',
    'file_search_call.completed',
    'code_interpreter_call.interpreting',
    'image_generation_call.generating',
    'mcp_call.failed',
  ])('%s sets the status', (name) => {
    const [type, status] = name.split('.');
    expect(output(added({ type, id: 'x', status: 'in_progress' }, 0), on(name))).toEqual([{ type, id: 'x', status }]);
  });
});

describe('finding the item', () => {
  const args = (item_id, text) => ({ type: 'response.function_call_arguments.delta', item_id, delta: text });

  test('by index when the id changes on every event', () => {
    const events = textEvents(['a', 'b'])
      .slice(0, -1)
      .map((event, i) => ({
        ...event,
        item_id: `id_${i}`,
        ...(event.item && { item: { ...event.item, id: `id_${i}` } }),
      }));
    expect(texts(output(...events))).toEqual([['ab']]);
  });

  test('by call_id when items have neither index nor id', () => {
    const items = output(added(call('a')), added(call('b')), args('a', '1'), args('b', '2'), args('a', '3'));
    expect(items.map((item) => item.arguments)).toEqual(['13', '2']);
  });

  test('as the last open one of its type when the event names nothing', () => {
    const items = output(added(openMessage('m')), added(call('a')), delta('x', {}), args(undefined, '1'));
    expect([items[0].content[0].text, items[1].arguments]).toEqual(['x', '1']);
  });

  test('by id when a server gives every item the same index', () => {
    const items = output(
      added({ type: 'reasoning', id: 'rs', summary: [] }, 0),
      added(call('a', { id: 'fc_a' }), 0),
      added(call('b', { id: 'fc_b' }), 0),
      { ...args('fc_a', '1'), output_index: 0 },
      done(call('b', { id: 'fc_b', arguments: '2' }), 0),
    );
    expect(items.map((item) => item.arguments ?? item.type)).toEqual(['reasoning', '1', '2']);
  });

  test('calls that come only as done events stay apart, even under one id', () => {
    for (const index of [undefined, 0]) {
      const items = output(done(call('a', { id: 'fc' }), index), done(call('b', { id: 'fc' }), index));
      expect(items.map((item) => item.call_id)).toEqual(['a', 'b']);
    }
  });

  test('an announcement that comes late or twice erases nothing', () => {
    const part = on('content_part.added', { content_index: 0, part: textPart('') });
    const start = added(openMessage('msg_1'), 0);
    expect(texts(output(delta('a'), start, part, delta('b'), start, part))).toEqual([['ab']]);
  });

  test('a delta that comes after its done event is not added twice', () => {
    const [first, ...rest] = textEvents(['a', 'b']).slice(3, -1);
    expect(texts(output(...rest, first))).toEqual([['ab']]);
  });

  test('indexes that skip, run backwards or are absurd leave no holes', () => {
    const at = (output_index, content_index) => ({ output_index, content_index });
    expect(texts(output(delta('c', at(1e9, 0)), delta('b', at(3, 1e9)), delta('a', at(3, 1))))).toEqual([
      ['a', 'b'],
      ['c'],
    ]);
  });

  test('parts without indexes follow one another', () => {
    const end = (text) => ({ type: 'response.output_text.done', text });
    const refusal = { type: 'response.refusal.delta', delta: 'no' };
    expect(texts(output(delta('a', {}), end('a'), delta('b', {}), refusal))).toEqual([['a', 'b', 'no']]);
  });

  test('text and a refusal under one index are both kept', () => {
    const refusal = on('refusal.delta', { item_id: 'msg_1', content_index: 0, delta: 'n' });
    expect(texts(output(delta('a'), refusal, refusal, delta('b')))).toEqual([['ab', 'nn']]);
  });

  test('missing indexes are filled in on a copy of the event', () => {
    const accumulator = fold([added({ type: 'reasoning', id: 'rs', summary: [] })]);
    expect(accumulator.add(deepFreeze(delta('x', {})))).toMatchObject({ output_index: 1, content_index: 0 });
    expect(accumulator.add({ type: 'response.reasoning_summary_text.delta', delta: 'x' })).toMatchObject({
      output_index: 0,
      summary_index: 0,
    });
  });

  test('by its value when the done event of a parallel call names nothing', () => {
    const end = (text) => ({ type: 'response.function_call_arguments.done', arguments: text });
    const calls = ['a', 'b', 'c'].map((id) => added(call(id)));
    const items = output(...calls, args('a', '1'), args('b', '2'), end('1'), end('2'), end('1'));
    expect(items.map((item) => item.arguments)).toEqual(['1', '2', '1']);
  });

  test('by id when the index is that of an item that has closed, and the event is corrected', () => {
    const accumulator = fold([done(message('a'), 0), added(openMessage('msg_2'), 1)]);
    const event = accumulator.add(delta('b', { item_id: 'msg_2', output_index: 0, content_index: 0 }));
    expect(event.output_index).toBe(1);
    expect(texts(accumulator.snapshot.output)).toEqual([['a'], ['b']]);
  });

  test('a new id under the index of a closed item begins another, unless its number says that it is late', () => {
    const closed = { ...done(message('a'), 0), sequence_number: 5 };
    const stray = (sequence_number) => ({ ...delta('a'), item_id: 'other', sequence_number });
    expect(texts(output(closed, stray(6)))).toEqual([['a'], ['a']]);
    expect(texts(output(closed, stray(4)))).toEqual([['a']]);
  });

  test.each([{}, { output_index: 0, item_id: 'other' }])('done events that trail their item add nothing: %j', (at) => {
    const end = (name, fields) => ({ type: `response.${name}.done`, ...at, ...fields });
    const trailing = [end('output_text', { text: 'a' }), end('content_part', { part: textPart('a') })];
    expect(output(done(message('a'), 0), ...trailing)).toEqual([message('a')]);
    const whole = call('a', { id: 'fc', arguments: '{}' });
    expect(output(done(whole, 0), end('function_call_arguments', { arguments: '{}' }))).toEqual([whole]);
    expect(texts(output(done(message('a'), 0), end('output_text', { text: 'b' })))).toEqual([['a'], ['b']]);
  });

  test('a call that is announced twice without an index is one call', () => {
    expect(output(added(call('a')), added(call('a')))).toEqual([call('a')]);
  });

  test('a part that is announced without a type still counts as text', () => {
    expect(fold([on('content_part.added', { part: {} }), delta('a')]).snapshot.output_text).toBe('a');
  });

  test('a done call that is blank keeps its name, its id and its arguments', () => {
    const blank = [
      on('function_call_arguments.done', { arguments: '' }),
      done({ type: 'function_call', arguments: '' }, 0),
    ];
    expect(output(added(call('a'), 0), args('a', '{}'), ...blank)).toEqual([call('a', { arguments: '{}' })]);
  });

  test('a done item that leaves out what was streamed keeps it', () => {
    expect(texts(output(delta('a'), done({ ...message(''), content: [] }, 0)))).toEqual([['a']]);
  });
});

describe('the ending', () => {
  test('the terminal output wins over the streamed one', () => {
    expect(fold([delta('draft'), completed([message('final')])]).final().output_text).toBe('final');
  });

  test.each([[[]], [null], [undefined]])('the streamed items are the output when the terminal one is %j', (empty) => {
    const ending = { type: 'response.completed', response: { ...responseOf(), output: empty } };
    expect(fold([done(message('a'), 0), ending]).final().output).toEqual([message('a')]);
  });

  test('a hollow terminal item is filled from the stream, unless a content filter emptied it', () => {
    const streamed = [done(message('a'), 0), done(call('c', { arguments: '{}' }), 1)];
    const hollow = [{ ...message(''), content: [] }, call('c')];
    expect(fold([...streamed, completed(hollow)]).final().output).toEqual(streamed.map((event) => event.item));
    const filtered = { status: 'incomplete', incomplete_details: { reason: 'content_filter' } };
    expect(fold([...streamed, completed(hollow, filtered)]).final().output).toEqual(hollow);
  });

  test('content that is a plain string is the text of the message', () => {
    const plain = (content) => ({ ...message(''), content });
    expect(output(added(plain(''), 0), delta('a'))).toEqual([message('a')]);
    expect(output(done(plain('a'), 0))).toEqual([message('a')]);
    const asked = { type: 'message', role: 'user', content: 'q' };
    expect(output(completed([asked, plain('a')]))).toEqual([asked, message('a')]);
  });

  test.each([
    { type: 'response.error', error: { code: 'busy' } },
    { type: 'response.failed', error: { code: 'busy' } },
    { type: 'response.failed', response: {}, error: { code: 'busy' } },
    { type: 'response.failed', response: { output: {}, error: { code: 'busy' } } },
  ])('a failure keeps its reason however it is written: %j', (ending) => {
    expect(() => fold([delta('a'), ending]).final()).toThrow(
      expect.objectContaining({ kind: 'failed', code: 'busy', partial: expect.objectContaining({ output_text: 'a' }) }),
    );
  });

  test('response.done is only as finished as its response', () => {
    const ending = (response) => fold([{ type: 'response.done', response }]).final().status;
    expect(ending({})).toBe('completed');
    expect(ending({ incomplete_details: { reason: 'max_output_tokens' } })).toBe('incomplete');
    expect(() => ending({ status: 'in_progress' })).toThrow(expect.objectContaining({ kind: 'truncated' }));
  });

  test('an item that was never closed takes the status of the response', () => {
    const ending = { type: 'response.incomplete', response: { id: 'r' } };
    expect(fold([added(call('a', { status: 'in_progress' }), 0), ending]).final()).toMatchObject({
      status: 'incomplete',
      output: [{ status: 'incomplete' }],
    });
  });

  test('a running response with an empty output erases nothing', () => {
    expect(fold([delta('a'), { ...created(), type: 'response.in_progress' }]).snapshot.output_text).toBe('a');
  });

  test.each([
    ['completed', 'in_progress', 'completed'],
    ['completed', 'incomplete', 'incomplete'],
    ['completed', 'failed', 'failed'],
    ['failed', 'completed', 'failed'],
    ['done', 'cancelled', 'cancelled'],
  ])('response.%s that says %s is %s', (name, status, expected) => {
    const accumulator = fold([{ type: `response.${name}`, response: responseOf([], { status }) }]);
    expect(accumulator.snapshot.status).toBe(expected);
    if (expected === 'failed' || expected === 'cancelled')
      expect(() => accumulator.final()).toThrow(expect.objectContaining({ kind: 'failed' }));
  });

  test('final() before the end is truncated', () => {
    const accumulator = fold([created(), delta('a')]);
    expect(accumulator.ended).toBe(false);
    expect(() => accumulator.final()).toThrow(
      expect.objectContaining({ kind: 'truncated', partial: accumulator.snapshot }),
    );
  });
});

test('unknown events, items and fields pass through, and nothing is added to an item', () => {
  const item = { type: 'acme:hologram', id: '__proto__', frames: 3 };
  const event = { type: 'constructor', anything: true };
  const accumulator = fold([created({ vendor: 1 }), added(item, 0)]);
  expect(accumulator.add(event)).toBe(event);
  expect(accumulator.snapshot).toMatchObject({ vendor: 1 });
  expect(accumulator.snapshot.output).toStrictEqual([item]);
});

test('an item that did not change is the same object in the next snapshot', () => {
  const accumulator = fold([done(call('a'), 0), delta('x', { output_index: 1 })]);
  const [before] = accumulator.snapshot.output;
  accumulator.add(delta('y', { output_index: 1 }));
  expect(accumulator.snapshot.output[0]).toBe(before);
});

test('an odd incidental field is kept, and reported once', () => {
  const warnings = [];
  const odd = { ...delta('a'), logprobs: 'none' };
  expect(fold([odd, odd], { onWarning: (warning) => warnings.push(warning.code) }).snapshot.output_text).toBe('aa');
  expect(warnings).toEqual(['unexpected_field']);
});

test.each([
  ['items', { maxItems: 2 }, (i) => delta('x', { output_index: i })],
  ['parts', { maxItems: 2 }, (i) => delta('x', { output_index: 0, content_index: i })],
  ['deltas', { maxBodySize: 2 }, () => delta('x')],
  ['whole items', { maxBodySize: 1000 }, (i) => done({ ...message('x', `m${i}`), padding: 'p'.repeat(350) }, i)],
  ['terminal items', { maxItems: 2 }, (i) => (i < 2 ? delta('x') : completed([call('a'), call('b'), call('c')]))],
])('one more than the limit on %s is refused, with the output so far', (_, limits, nth) => {
  const accumulator = fold([nth(0), nth(1)], { limits });
  const partial = expect.objectContaining({ output_text: 'xx' });
  expect(() => accumulator.add(nth(2))).toThrow(expect.objectContaining({ kind: 'limit', partial }));
});

test('text that is repeated by its done events counts once against the limit', () => {
  expect(fold(textEvents(['x'.repeat(800)]), { limits: { maxBodySize: 1000 } }).final().output_text).toHaveLength(800);
});
