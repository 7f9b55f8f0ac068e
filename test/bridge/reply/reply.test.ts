import { functionCalls } from 'responses-client';
import { describe, expect, test } from 'vitest';
import { bridgeOver, calls, chatFrames, chunk, completion, DONE, fn, says, stops, streamed } from '../chat.ts';

const typesOf = (events) => events.map(({ type }) => type.replace('response.', ''));
const [A, B] = ['{"a":1}', '{"b":"}"}'];

test('reasoning, text and a call become items, one after another, in numbered events', async () => {
  const reply = [chunk({ reasoning_content: 'Hm' }), says('Hi'), calls({ index: 0, id: 'c', name: 'f', args: A })];
  const { events, response } = await streamed([...reply, stops('tool_calls'), DONE]);
  const item = (...inner) => ['output_item.added', ...inner, 'output_item.done'];
  const part = (kind) => item('content_part.added', `${kind}.delta`, `${kind}.done`, 'content_part.done');
  expect(typesOf(events)).toEqual([
    ...['created', 'in_progress', ...part('reasoning_text'), ...part('output_text')],
    ...[...item('function_call_arguments.delta', 'function_call_arguments.done'), 'completed'],
  ]);
  expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
  expect(response).toMatchObject({ status: 'completed', model: 'm', store: false });
  expect(response.output).toMatchObject([
    { type: 'reasoning', content: [{ text: 'Hm' }] },
    { type: 'message', status: 'completed', content: [{ text: 'Hi' }] },
    { type: 'function_call', status: 'completed', call_id: 'c', name: 'f', arguments: A },
  ]);
});

describe('tool calls', () => {
  const both = [`get ${A}`, `put ${B}`];
  const twice = [`get ${A}`, `get ${B}`];
  // Fragments are written as [index, id, name, arguments].
  const _ = undefined;
  describe.each([[[]], [[fn('get'), fn('put'), fn('get_all')]]])('with tools %#', (tools) => {
    test.each([
      ['interleaved', both, [0, 'x', 'get', '{"a"'], [1, 'y', 'put', '{"b":"}'], [0, _, _, ':1}'], [1, _, _, '"}']],
      ['announced before any arguments', both, [0, 'x', 'get', ''], [1, 'y', 'put', ''], [0, _, _, A], [1, _, _, B]],
      ['no index', both, [_, 'x', 'get', '{"a"'], [_, _, _, ':1}'], [_, 'y', 'put', B]],
      ['no index, interleaved', both, [_, 'x', 'get'], [_, 'y', 'put'], [_, 'x', _, A], [_, 'y', _, B]],
      ['no index and no id', twice, [_, _, 'get', A], [_, _, 'get', B]],
      ['the same call twice with no id', [`get ${A}`, `get ${A}`], [0, '', 'get', A], [0, '', 'get', A]],
      ['one index, new ids', twice, [0, 'x', 'get', A], [0, 'y', 'get', ''], [0, _, _, B]],
      ['one index, no ids', twice, [0, _, 'get', A], [0, _, 'get', ''], [0, _, _, B]],
      ['one id, new indexes', twice, [0, 'x', 'get', A], [1, 'x', 'get', B]],
      ['one id, one index', twice, [0, 'x', 'get', A], [0, 'x', 'get', B]],
      ['indexes from 1', both, [1, 'x', 'get', A], [3, 'y', 'put', B]],
      ['empty ids', [`get ${A}`], [0, 'x', 'get', ''], [0, '', '', A], [0, 'null', _, '']],
      ['a new id on every fragment', [`get ${A}`], [0, 'x', 'get', '{"a"'], [0, 'y', _, ':1}']],
      ['a name in pieces', [`get_all ${A}`], [0, 'x', 'get', ''], [0, _, '_all', ''], [0, _, _, A]],
      ['a name after its arguments', [`get ${A}`], [0, 'x', _, A], [0, _, 'get', '']],
      ['a repeated name', [`get ${A}`], [0, 'x', 'get', '{"a"'], [0, _, 'get', ':1}'], [0, _, 'get', '']],
      ['a call sent again whole', [`get ${A}`], [0, 'x', 'get', '{"a"'], [0, _, _, ':1}'], [0, 'x', 'get', A]],
      ['{} before the real arguments', [`get ${A}`], [0, 'x', 'get', '{}'], [0, _, _, A]],
      ['arguments as an object', [`get ${A}`], [0, 'x', 'get', { a: 1 }]],
      ['no arguments', ['get {}', 'put {}'], [0, 'x', 'get', ''], [1, 'y', 'put', null]],
    ])('%s', async (_name, expected, ...fragments) => {
      const chunks = fragments.map(([index, id, name, args]) => calls({ index, id, name, args }));
      const { final, events } = await streamed([...chunks, stops('tool_calls'), DONE], { tools });
      const made = functionCalls(await final());
      expect(made.map((call) => `${call.name} ${call.arguments}`)).toEqual(expected);
      expect(new Set(made.map((call) => call.call_id).filter(Boolean)).size).toBe(expected.length);
      const deltasOf = ({ id }) => events.filter((event) => event.item_id === id).map((event) => event.delta);
      expect(made.map((call) => deltasOf(call).join(''))).toEqual(made.map((call) => call.arguments));
    });
  });

  test('every entry of a whole reply is a call of its own', async () => {
    const entry = { index: 0, id: 'x', function: { name: 'get', arguments: A } };
    const { response } = await streamed(completion({ tool_calls: [entry, entry] }));
    expect(response.output).toMatchObject([{ call_id: 'x' }, { call_id: expect.stringMatching(/^call_/) }]);
  });

  test('the older function_call is understood', async () => {
    const { response } = await streamed([chunk({ function_call: { name: 'get', arguments: A } }, 'function_call')]);
    expect(response.output).toMatchObject([{ name: 'get', arguments: A }]);
  });

  test.each([
    ['sh__exec', '{"input":"ls \\"a\\""}'],
    ['exec', 'ls "a"'],
    ['sh.exec', '"ls \\"a\\""'],
  ])('a call to %s with %s comes back as the namespaced custom tool', async (name, args) => {
    const tools = [{ type: 'namespace', name: 'sh', tools: [{ type: 'custom', name: 'exec' }] }];
    const { response } = await streamed([calls({ index: 0, id: 'x', name, args }), stops()], { tools });
    expect(response.output).toMatchObject([
      { type: 'custom_tool_call', namespace: 'sh', name: 'exec', input: 'ls "a"' },
    ]);
  });

  describe("a custom tool's input", () => {
    const inputOf = async (pieces, reason = 'tool_calls') => {
      const chunks = pieces.map((args, at) => calls({ index: 0, name: at ? undefined : 'run', args }));
      const { events, response } = await streamed([...chunks, stops(reason)], {
        tools: [{ type: 'custom', name: 'run' }],
      });
      return { input: response.output[0].input, deltas: events.flatMap((event) => event.delta ?? []) };
    };

    test('streams as it arrives, in whole characters', async () => {
      const { deltas } = await inputOf([...String.raw`{ "input": "a\n\"\\\u6625\ud83d\udc4b"}`]);
      expect(deltas).toEqual(['a', '\n', '"', '\\', '\u6625', '👋']);
    });

    test.each([
      ['a bare line break', '{"input":"a\nb"}', 'a\nb'],
      ['bare quotes', '{"input":"echo "a"\\n"}', 'echo "a"\n'],
      ['an unknown escape', '{"input":"\\d+"}', '\\d+'],
      ['a field after it', '{"input":"ls","why":"x"}', 'ls'],
      ['a field before it', '{"why":"x","input":"ls"}', 'ls'],
    ])('survives %s', async (_, args, input) => {
      expect([(await inputOf([args])).input, (await inputOf([...args])).input]).toEqual([input, input]);
    });

    test('that the token limit cuts is not left in its wrapper', async () => {
      expect((await inputOf(['{"input":"ls -\\u00'], 'length')).input).toBe('ls -');
    });
  });

  test('unnumbered choices are parts of one answer', async () => {
    const tool_calls = [{ function: { name: 'get', arguments: A } }];
    const { response } = await streamed({ choices: [{ message: { content: 'Hi' } }, { message: { tool_calls } }] });
    expect(response.output).toMatchObject([{ content: [{ text: 'Hi' }] }, { name: 'get', arguments: A }]);
  });

  test.each([
    ['required', says('No'), 1],
    ['required', calls({ name: 'get', args: A }), 0],
    ['none', says('No'), 0],
    [{ type: 'function', name: 'get' }, calls({ name: 'get', args: A }), 0],
  ])('there is a warning only when the server ignores tool_choice %s (%#)', async (tool_choice, answer, count) => {
    const { warnings } = await streamed([answer, stops()], { tools: [fn('get')], tool_choice });
    expect(warnings).toEqual(Array(count).fill(expect.stringContaining('tool_choice')));
  });

  test.each(['none', { type: 'function', name: 'other' }])(
    'a call that tool_choice %j forbids is never handed over',
    async (tool_choice) => {
      const params = { tools: [fn('get'), fn('other')], tool_choice };
      const { events, final } = await streamed([calls({ name: 'get', args: A }), stops()], params);
      expect(events.filter(({ item }) => item)).toEqual([]);
      await expect(final()).rejects.toMatchObject({ code: 'tool_choice_ignored', retryable: false });
      const reply = await bridgeOver([completion({ tool_calls: [{ function: { name: 'get', arguments: A } }] })]).post(
        params,
      );
      expect([reply.status, (await reply.json()).error.code]).toEqual([400, 'tool_choice_ignored']);
    },
  );

  test('arguments for a call that was already announced as done are a failure', async () => {
    const fragments = [
      { index: 0, name: 'get', args: A },
      { index: 1, name: 'put', args: B },
      { index: 0, args: 'x' },
    ];
    const { response } = await streamed([calls(...fragments), stops()]);
    expect(response.error.message).toContain('arguments had ended');
  });
});

describe('content', () => {
  test('arrays, refusals and reasoning under either name', async () => {
    const thinking = { type: 'thinking', thinking: [{ type: 'text', text: 'c' }] };
    const { response } = await streamed([
      chunk({ reasoning: 'a', reasoning_content: 'a' }),
      chunk({ reasoning: 'b', content: '' }),
      says([thinking, { type: 'text', text: 'Hi' }]),
      chunk({ refusal: 'No' }, 'stop'),
    ]);
    expect(response.output).toMatchObject([
      { content: [{ text: 'abc' }] },
      { content: [{ text: 'Hi' }, { refusal: 'No' }] },
    ]);
  });

  test('citations and logprobs are kept', async () => {
    const url_citation = { url: 'https://a.test', title: 'A', start_index: 0, end_index: 2 };
    const whole = completion({ content: 'Hi', annotations: [{ type: 'url_citation', url_citation }] });
    whole.choices[0].logprobs = { content: [{ token: 'Hi', logprob: -1, bytes: null }] };
    expect((await streamed(whole)).response.output[0].content).toMatchObject([
      { annotations: [{ type: 'url_citation', ...url_citation }], logprobs: [{ token: 'Hi', logprob: -1, bytes: [] }] },
    ]);
    const { response } = await streamed([
      { ...says('So[2]'), citations: ['https://a.test', 'https://b.test'] },
      stops(),
    ]);
    expect(response.output[0].content[0].annotations).toMatchObject([
      { url: 'https://b.test', start_index: 2, end_index: 5 },
      { url: 'https://a.test', start_index: 5, end_index: 5 },
    ]);
  });

  const details = { prompt_tokens_details: { cached_tokens: 4 }, completion_tokens_details: { reasoning_tokens: 3 } };
  test.each([
    { usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15, ...details } },
    { usage: { prompt_tokens: 10, completion_tokens: 2, total_tokens: 15, ...details } },
    { usage: { prompt_tokens: 10, completion_tokens: 5, prompt_cache_hit_tokens: 4, reasoning_tokens: 3 } },
    { x_groq: { usage: { prompt_tokens: 10, completion_tokens: 5, ...details } } },
  ])('usage in a last chunk with no choices keeps cached and reasoning tokens (%#)', async (last) => {
    expect((await streamed([says('Hi'), stops(), last, DONE])).response.usage).toMatchObject({
      input_tokens: 10,
      input_tokens_details: { cached_tokens: 4 },
      output_tokens: 5,
      output_tokens_details: { reasoning_tokens: 3 },
      total_tokens: 15,
    });
  });
});

describe('reasoning goes back as it came', () => {
  const call = { index: 0, id: 'c', name: 'f', args: A };
  const piece = (fields) => chunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
  const extra_content = { google: { thought_signature: 'sig' } };
  test.each([
    [[chunk({ reasoning_content: 'Hm' }), calls(call)], { reasoning_content: 'Hm' }],
    [[chunk({ reasoning: 'Hm' }), calls(call)], { reasoning: 'Hm' }],
    [
      [piece({ text: 'H' }), piece({ text: 'm' }), piece({ signature: 'sig' }), calls(call)],
      { reasoning: 'Hm', reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'Hm', signature: 'sig' }] },
    ],
    [[calls({ ...call, extra_content })], { tool_calls: [expect.objectContaining({ extra_content })] }],
  ])('%#', async (chunks, expected) => {
    const { response } = await streamed([...chunks, stops('tool_calls')]);
    const { post, sent } = bridgeOver([completion({ content: 'Done' })]);
    await post({ input: [...response.output, { type: 'function_call_output', call_id: 'c', output: 'x' }] });
    expect(sent[0].body.messages[0]).toEqual({
      role: 'assistant',
      content: null,
      tool_calls: [expect.anything()],
      ...expected,
    });
  });
});

describe('endings', () => {
  const half = calls({ index: 0, id: 'x', name: 'f', args: '{"a' });

  test.each([
    ['[DONE] with no finish_reason', [says('Hi'), DONE]],
    ['a finish_reason with no [DONE]', [says('Hi'), stops('eos')]],
    ['a last frame with no blank line', chatFrames(says('Hi'), stops()).trimEnd()],
    ['pings and comments', `: wait\n\nevent: ping\ndata: ping\n\ndata:\n\n${chatFrames(says('Hi'), DONE, 'junk')}`],
    ['a repeat of the whole message', [says('Hi'), completion({ content: 'Hi' })]],
    ['a second choice', [says('Hi'), { choices: [{ index: 1, delta: { content: 'Yo' } }] }, stops()]],
    [
      'a whole message beside a blank delta, as from Perplexity',
      { choices: [{ finish_reason: 'stop', message: { content: 'Hi' }, delta: { role: 'assistant', content: '' } }] },
    ],
    ['JSON in answer to a stream request', completion({ content: 'Hi' }, null)],
  ])('%s completes', async (_, reply) => {
    expect(await (await streamed(reply)).final()).toMatchObject({ status: 'completed', output_text: 'Hi' });
  });

  test('a stream in answer to a plain request comes back as JSON', async () => {
    const reply = await bridgeOver([chatFrames({ ...says('Hi'), model: 'm-1' }, stops(), DONE)]).post();
    expect(await reply.json()).toMatchObject({ model: 'm-1', output: [{ content: [{ text: 'Hi' }] }] });
  });

  test.each([
    ['max_output_tokens', [stops('length'), stops()]],
    ['content_filter', [stops(), stops('content_filter')]],
    ['max_output_tokens', [{ usage: { prompt_tokens: 1, completion_tokens: 16 } }]],
  ])('%s makes the response incomplete (%#)', async (reason, ending) => {
    const { events, response } = await streamed([says('Hi'), ...ending, DONE], { max_output_tokens: 16 });
    expect(events.at(-1).type).toBe('response.incomplete');
    expect(response).toMatchObject({ incomplete_details: { reason }, output: [{ status: 'incomplete' }] });
  });

  test('the token limit marks only the call that it cut', async () => {
    const { response } = await streamed([calls({ index: 1, id: 'w', name: 'f', args: A }), half, stops('length')]);
    expect(response.output).toMatchObject([{ status: 'completed' }, { status: 'incomplete', arguments: '{"a' }]);
  });

  const overloaded = { message: 'Overloaded', code: 503 };
  describe.each([
    ['a cut', chatFrames(half), 'upstream_truncated', 502],
    ['a cut inside a frame', `${chatFrames(half)}data: {"choi`, 'upstream_truncated', 502],
    ['a cut after an early finish_reason', chatFrames(stops(), half), 'upstream_truncated', 502],
    ['[DONE] inside a call', chatFrames(half, DONE), 'upstream_truncated', 502],
    ['an empty body', '', 'upstream_truncated', 502],
    ['cut JSON', '{"choices":[{"mess', 'upstream_truncated', 502],
    ['[DONE] alone', chatFrames(DONE), 'upstream_invalid_reply', 502],
    ['a broken frame', chatFrames(half, '{oops', stops(), DONE), 'upstream_invalid_reply', 502],
    ['a call with no name', chatFrames(calls({ index: 0, args: A }), stops()), 'upstream_invalid_reply', 502],
    ['deep nesting', `data: {"a":${'['.repeat(300)}${']'.repeat(300)}}\n\n`, 'upstream_reply_too_large', 502],
    ['a web page', '<html>Welcome</html>', 'upstream_invalid_reply', 502],
    ['JSON of another kind', '{"choices":[{"text":"Hi","finish_reason":"stop"}]}', 'upstream_invalid_reply', 502],
    ['an error body under 200', JSON.stringify({ error: overloaded }), '503', 503],
    ['an error in mid-stream', chatFrames(half, { error: overloaded }, DONE), '503', 503],
    ['an error after the finish_reason', chatFrames(half, stops(), { error: overloaded }), '503', 503],
    ['an error in the choice', chatFrames(half, { choices: [{ error: overloaded }] }, DONE), '503', 503],
    ['an error event', `${chatFrames(half)}event: error\ndata: Overloaded\n\n`, null, 502],
    ['a finish_reason of error', chatFrames(half, stops('error'), DONE), null, 502],
  ])('%s fails', (_, reply, code, status) => {
    test('a stream, and marks no call done', async () => {
      const { events, final } = await streamed(reply);
      expect(events.slice(-2)).toMatchObject([{ type: 'error', error: { code } }, { type: 'response.failed' }]);
      expect(typesOf(events)).not.toContain('output_item.done');
      await expect(final()).rejects.toMatchObject({ kind: 'failed' });
    });

    test('a plain request', async () => {
      const answer = await bridgeOver([reply]).post();
      expect([answer.status, (await answer.json()).error.code]).toEqual([status, code]);
    });
  });

  test.each([{ maxItems: 2 }, { maxBodySize: 100 }, { maxEventSize: 20 }])('a reply past %j fails', async (limits) => {
    const reply = chatFrames(says('a'), chunk({ reasoning: 'b' }), says('c'), stops());
    const { error } = await (await bridgeOver([reply], { limits }).post()).json();
    expect(error.message).toContain(Object.keys(limits)[0]);
  });
});

test('a stream cut anywhere before its finish_reason fails, and one split anywhere does not', async () => {
  const bytes = new TextEncoder().encode(chatFrames(says('春天'), stops(), DONE));
  const finishedAt = bytes.length - chatFrames(DONE).length - 2;
  for (let at = 0; at < bytes.length; at++) {
    const cut = await streamed(ReadableStream.from([bytes.slice(0, at)]));
    expect(cut.response.status).toBe(at < finishedAt ? 'failed' : 'completed');
    const split = await streamed(ReadableStream.from([bytes.slice(0, at), bytes.slice(at)]));
    expect(split.response.output[0].content[0].text).toBe('春天');
  }
});
