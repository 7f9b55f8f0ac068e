import fc from 'fast-check';
import { ResponseAccumulator, readStream } from 'responses-client';
import { describe, expect, test } from 'vitest';
import { json, loopback, sse } from '../../support/loopback.ts';
import {
  added,
  collect,
  completed,
  created,
  delta,
  done,
  failure,
  frames,
  message,
  responseOf,
  textPart,
} from '../../support/wire.ts';

function output(...events) {
  const accumulator = new ResponseAccumulator();
  for (const event of events) accumulator.add(event);
  return accumulator.snapshot.output;
}
const on = (name, fields = {}) => ({ type: `response.${name}`, output_index: 0, ...fields });
const call = (id, args = '{}', name = 'f') => ({
  type: 'function_call',
  id: `fc_${id}`,
  call_id: id,
  name,
  arguments: args,
});
const thought = (text, id = 'rs_1') => ({ type: 'reasoning', id, summary: [{ type: 'summary_text', text }] });
const withContent = (...content) => ({ ...message(''), content });
const streamed = (...items) => items.map((item, index) => done(item, index));
const citation = { type: 'url_citation', url: 'https://example.com/' };

describe('an item that the terminal event leaves out', () => {
  const items = [thought('Hm'), message('One', 'm1'), call('a'), call('b'), message('One', 'm2'), call('c', '{"n":1}')];

  test('stays in its place, whichever items those are', () => {
    fc.assert(
      fc.property(
        fc.subarray(items),
        (listed) => void expect(output(...streamed(...items), completed(listed))).toEqual(items),
      ),
    );
  });

  test('is told by its words from items that were given new ids', () => {
    const events = streamed(message('Wait', 'm1'), call('a', '{"n":1}'), call('b', '{"n":2}'), message('Done', 'm2'));
    const listed = [call('x', '{"n": 2}'), message('Done', 'm9')];
    expect(output(...events, completed(listed))).toEqual([events[0].item, events[1].item, ...listed]);
  });

  test('is not taken for a call of another tool that was never streamed', () => {
    const [first, second] = [call('a'), call('b', '{}', 'g')];
    expect(output(done(first, 0), completed([thought('Hm'), second]))).toEqual([thought('Hm'), first, second]);
  });

  test("stays when a call takes its index, as on Ollama, and each item's events get an index of their own", async () => {
    const opened = { ...message(''), status: 'in_progress', content: [] };
    const [a, b] = [call('a'), call('b')];
    const stream = readStream(
      frames([
        added(opened, 0),
        delta('Checking.'),
        added(a, 0),
        done(a, 0),
        added(b, 1),
        done(b, 1),
        completed([a, b]),
      ]),
    );
    expect((await collect(stream)).map((event) => event.output_index)).toEqual([0, 0, 1, 1, 2, 2, undefined]);
    expect((await stream.final()).output).toEqual([message('Checking.'), a, b]);
  });

  test.each([
    [call('a', ''), 'function_call_arguments', '{"path":"/tm', 'incomplete'],
    [call('a', ''), 'function_call_arguments', '{"path":"/tmp"}', 'completed'],
    [
      { type: 'custom_tool_call', call_id: 'a', name: 'sh', input: '' },
      'custom_tool_call_input',
      'rm -r /',
      'incomplete',
    ],
  ])('passes for a whole call only if it is one (%#)', (item, name, text, status) => {
    const events = [added({ ...item, status: 'in_progress' }, 0), on(`${name}.delta`, { delta: text })];
    expect(output(...events, completed([message('Hi')]))[0]).toMatchObject({ call_id: 'a', status });
  });

  test.each([[[]], [[message('Sorry', 'm2')]]])('stays out after a content filter (%#)', (listed) => {
    const filtered = { status: 'incomplete', incomplete_details: { reason: 'content_filter' } };
    expect(output(...streamed(message('Bad'), call('a')), completed(listed, filtered))).toEqual(listed);
  });

  test('stays when create() is answered with a stream', async () => {
    const server = await loopback(sse([created(), ...streamed(message('Wait'), call('a')), completed([call('a')])]));
    expect((await server.client().create({ model: 'm', input: 'Hi' })).output).toEqual([message('Wait'), call('a')]);
  });
});

test.each([
  ['a call with new ids', streamed(call('a')), [call('b')]],
  ['a call with new ids and other arguments', streamed(call('a', '{"s":"é"}')), [call('b', '{"s":"\\u00e9"}')]],
  ['a call that was closed twice', streamed(call('a'), call('a')), [call('a')]],
  ['a message with a new id and a trimmed text', streamed(message('\nHi', 'm1')), [message('Hi', 'm2')]],
  ['messages that were joined', streamed(message('One.', 'm1'), message('Two.', 'm2')), [message('One. Two.', 'm1')]],
  ['parts that were joined', streamed(withContent(textPart('a'), textPart('b'))), [message('ab')]],
  ['arguments that belong to no call', [on('function_call_arguments.delta', { delta: '{}' })], [message('Hi')]],
  ['a summary that is listed as content', streamed(thought('Hm')), [{ type: 'reasoning', content: [textPart('Hm')] }]],
])('the output has %s only once', (_, events, listed) => {
  expect(output(...events, completed(listed))).toEqual(listed);
});

describe('a blank ending erases nothing', () => {
  test.each([
    on('output_text.done', { content_index: 0, text: '' }),
    on('output_text.done', { content_index: 0, text: null }),
    on('content_part.done', { content_index: 0, part: textPart('') }),
    on('content_part.done', { content_index: 0, part: textPart(null) }),
    done(message(''), 0),
    done(message(undefined), 0),
    completed([message('')]),
    completed([message(null)]),
  ])('of a text (%#)', async (ending) => {
    const stream = readStream(frames([delta('Hi'), ending, completed()]));
    expect([await collect(stream.text()), (await stream.final()).output_text]).toEqual([['Hi'], 'Hi']);
  });

  test.each([
    ['refusal', 'refusal', withContent({ type: 'refusal', refusal: '' })],
    ['reasoning_text', 'text', { type: 'reasoning', summary: [], content: [] }],
    ['reasoning_summary_text', 'text', { type: 'reasoning', summary: [] }],
    ['custom_tool_call_input', 'input', { type: 'custom_tool_call', input: '' }],
    ['mcp_call_arguments', 'arguments', { type: 'mcp_call', arguments: '' }],
    ['shell_call_command', 'command', { type: 'shell_call', action: { commands: [] } }],
    ['apply_patch_call_operation_diff', 'diff', { type: 'apply_patch_call', operation: { diff: '' } }],
  ])('of %s', (name, field, blank) => {
    const events = [on(`${name}.delta`, { delta: 'WORDS' }), on(`${name}.done`, { [field]: '' }), done(blank, 0)];
    expect(JSON.stringify(output(...events, completed([blank]))).match(/WORDS/g)).toHaveLength(1);
  });

  test.each([[textPart('a')], [textPart('a'), textPart('')], [textPart(''), textPart('b')]])(
    'of one part among two (%#)',
    (...content) => {
      const whole = withContent(textPart('a'), textPart('b'));
      expect(output(done(whole, 0), completed([withContent(...content)]))).toEqual([whole]);
    },
  );

  test('of the citations', () => {
    const cite = on('output_text.annotation.added', { annotation: citation });
    const endings = [
      on('content_part.done', { part: textPart('a') }),
      done(message('a'), 0),
      completed([message('a')]),
    ];
    expect(output(delta('a'), cite, ...endings)[0].content[0].annotations).toEqual([citation]);
  });
});

describe('a message whose text is null or missing', () => {
  const ask = async (method, items) => {
    const warnings = [];
    const server = await loopback(method === 'create' ? json(responseOf(items)) : sse([completed(items)]));
    const client = server.client({ onWarning: (warning) => warnings.push(warning) });
    const asked = client[method]({ model: 'm', input: 'Hi' });
    return { ...(await (asked.final?.() ?? asked)), warnings };
  };

  describe.each(['create', 'stream'])('in %s()', (method) => {
    test.each([null, undefined])('is empty beside a call (%s)', async (text) => {
      expect(await ask(method, [message(text), call('a')])).toMatchObject({
        output: [message(''), call('a')],
        output_text: '',
        warnings: [],
      });
    });

    test('is no answer by itself', async () => {
      const error = await failure(ask(method, [withContent({ type: 'output_text', value: 'Hi' })]));
      expect(error).toMatchObject({ kind: 'protocol', message: expect.stringContaining('content[].text') });
    });
  });
});

describe('a stray event makes no item and doubles no text', () => {
  test.each([
    [
      'a reasoning part that closes a message',
      'content_part.done',
      { item_id: 'msg_1', part: { type: 'reasoning_text', text: 'Hm' } },
    ],
    ['the same with no id', 'content_part.done', { part: { type: 'reasoning_text', text: 'Hm' } }],
    ['a part that ends under another index', 'content_part.done', { content_index: 1, part: textPart('Hi') }],
    ['a text that ends under another index', 'output_text.done', { content_index: 1, text: 'Hi' }],
    ['a blank text of no item', 'output_text.done', { output_index: 4, text: '' }],
    ['a citation of no item', 'output_text.annotation.added', { output_index: 4, annotation: citation }],
  ])('%s', async (_, name, fields) => {
    const stream = readStream(frames([delta('Hi'), on(name, fields), completed()]));
    expect(await collect(stream.text())).toEqual(['Hi']);
    expect((await stream.final()).output).toEqual([message('Hi')]);
  });

  test.each([
    ['output_text.annotation.added', { annotation: citation }],
    ['content_part.added', { part: textPart('') }],
    ['content_part.done', { part: textPart('{}') }],
  ])('%s inside the arguments of a call', (name, fields) => {
    const write = (text) => on('function_call_arguments.delta', { item_id: 'fc_a', delta: text });
    const events = [added(call('a', ''), 0), write('{'), on(name, { item_id: 'fc_a', ...fields }), write('}')];
    expect(output(...events)).toEqual([call('a')]);
  });

  test('a citation that trails its message joins it', () => {
    const cite = { type: 'response.output_text.annotation.added', annotation: citation };
    expect(output(done(message('Hi'), 0), cite)).toEqual([withContent({ ...textPart('Hi'), annotations: [citation] })]);
  });
});
