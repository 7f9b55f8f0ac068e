import { describe, expect, test } from 'vitest';
import { convertRequest } from '../../../src/bridge/request/convert-request.ts';
import { bridgeOver, completion, fn } from '../chat.ts';

const convert = (params) => convertRequest({ model: 'm', input: 'Hi', ...params });
const chatOf = (params) => JSON.parse(JSON.stringify(convert(params).chat));
const messagesOf = (...input) => chatOf({ input }).messages;
const namesOf = (params) => chatOf(params).tools.map((tool) => tool.function.name);

const user = (content) => ({ role: 'user', content });
const call = (call_id, args = '{}', fields = {}) => ({
  type: 'function_call',
  call_id,
  name: 'f',
  arguments: args,
  ...fields,
});
const result = (call_id, output) => ({ type: 'function_call_output', call_id, output });
const chatCall = (id, args = '{}', name = 'f') => ({ id, type: 'function', function: { name, arguments: args } });
const thought = (text) => ({ type: 'reasoning', summary: [], content: [{ type: 'reasoning_text', text }] });
const IMAGE = { type: 'input_image', image_url: 'data:image/png;base64,AA==' };
const CHAT_IMAGE = { type: 'image_url', image_url: { url: IMAGE.image_url } };

describe('messages', () => {
  test('a plain request gains no field that the caller did not set', () => {
    expect(chatOf({ store: false, background: null, tools: [], tool_choice: 'auto' })).toEqual({
      model: 'm',
      messages: [user('Hi')],
    });
  });

  test('instructions and leading system and developer messages become one system message', () => {
    const input = [
      { role: 'developer', content: [{ type: 'input_text', text: 'B' }] },
      { role: 'system', content: 'C' },
      user('D'),
      user('E'),
    ];
    expect(chatOf({ instructions: 'A', input }).messages).toEqual([
      { role: 'system', content: 'A\n\nB\n\nC' },
      user('D\n\nE'),
    ]);
  });

  test('a late developer message keeps its place and its authority', () => {
    const answer = { role: 'assistant', content: 'B' };
    expect(messagesOf(user('A'), answer, { role: 'developer', content: 'C' }, user('D'))).toEqual([
      user('A'),
      answer,
      { role: 'system', content: 'C' },
      user('D'),
    ]);
  });

  test("an image in a system message follows it as the user's", () => {
    const content = [{ type: 'input_text', text: 'A' }, IMAGE];
    expect(messagesOf({ role: 'system', content }, user('B'))).toEqual([
      { role: 'system', content: 'A' },
      user([CHAT_IMAGE, { type: 'text', text: 'B' }]),
    ]);
    expect(messagesOf(user('A'), user([IMAGE]))).toEqual([user([{ type: 'text', text: 'A' }, CHAT_IMAGE])]);
  });

  test('images, files and audio become Chat parts', () => {
    const content = [
      { type: 'input_text', text: 'See' },
      { ...IMAGE, detail: 'original' },
      { type: 'input_file', filename: 'a.pdf', file_data: 'data:application/pdf;base64,AA==' },
      { type: 'input_audio', audio_url: 'data:audio/mpeg;base64,BB==' },
    ];
    expect(messagesOf(user(content))[0].content).toEqual([
      { type: 'text', text: 'See' },
      { type: 'image_url', image_url: { url: IMAGE.image_url, detail: 'high' } },
      { type: 'file', file: { filename: 'a.pdf', file_data: 'data:application/pdf;base64,AA==' } },
      { type: 'input_audio', input_audio: { data: 'BB==', format: 'mp3' } },
    ]);
  });

  test('reasoning, text and parallel calls form one message, with their results straight after it', () => {
    const said = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Looking.' }] };
    const input = [user('A'), thought('Hm'), call('1'), said, call('2'), user('B'), result('2', 'y'), result('1', 'x')];
    expect(messagesOf(...input)).toEqual([
      user('A'),
      { role: 'assistant', content: 'Looking.', reasoning_content: 'Hm', tool_calls: [chatCall('1'), chatCall('2')] },
      { role: 'tool', tool_call_id: '1', content: 'x' },
      { role: 'tool', tool_call_id: '2', content: 'y' },
      user('B'),
    ]);
  });

  test('calls made one after another stay apart, even under one id', () => {
    const messages = messagesOf(user('A'), call('0'), result('0', 'x'), call('0'), result('0', 'y'));
    expect(messages.map(({ content }) => content)).toEqual(['A', null, 'x', null, 'y']);
  });

  test('an image in a result follows all of the results as a user message', () => {
    const output = [{ type: 'input_text', text: 'Shot' }, IMAGE];
    expect(messagesOf(user('A'), call('1'), call('2'), result('1', output), result('2', 'y')).slice(2)).toEqual([
      { role: 'tool', tool_call_id: '1', content: 'Shot\n[Attachments follow.]' },
      { role: 'tool', tool_call_id: '2', content: 'y' },
      user([{ type: 'text', text: 'Attached to the result of f (1):' }, CHAT_IMAGE]),
    ]);
  });

  test.each([
    ['', '{}'],
    ['null', '{}'],
    ['{"a": 1', '{"invalid_arguments":"{\\"a\\": 1"}'],
  ])('past arguments %j go back as an object', (given, sent) => {
    expect(messagesOf(user('A'), call('1', given), result('1', 'x'))[1].tool_calls).toEqual([chatCall('1', sent)]);
  });

  test('reasoning that led to nothing leaves no empty message', () => {
    expect(messagesOf(user('A'), thought('Hm'), user('B'))).toEqual([user('A\n\nB')]);
  });
});

describe('tools', () => {
  const namespace = (name, ...tools) => ({ type: 'namespace', name, description: 'Group.', tools });

  test('functions, custom tools, namespaces and additional_tools all become functions', () => {
    const custom = { type: 'custom', name: 'exec', format: { type: 'grammar', syntax: 'regex', definition: 'a+' } };
    const input = [{ type: 'additional_tools', role: 'developer', tools: [namespace('sh', custom)] }, user('Hi')];
    const { tools, messages } = chatOf({ input, tools: [fn('f', { description: 'F.', strict: true })] });
    expect(messages).toEqual([user('Hi')]);
    expect(tools).toMatchObject([
      { type: 'function', function: { name: 'f', description: 'F.', strict: true, parameters: { type: 'object' } } },
      { function: { name: 'sh__exec', description: 'Group.', parameters: { required: ['input'] } } },
    ]);
    expect(tools[1].function.parameters.properties.input.description).toContain('regex grammar:\na+');
  });

  test('a past custom call goes back under the flattened name, with its input wrapped', () => {
    const input = [
      user('A'),
      { type: 'custom_tool_call', call_id: '1', namespace: 'sh', name: 'exec', input: 'ls "a"' },
      { type: 'custom_tool_call_output', call_id: '1', output: 'x' },
    ];
    expect(messagesOf(...input)[1].tool_calls).toEqual([chatCall('1', '{"input":"ls \\"a\\""}', 'sh__exec')]);
  });

  test('names that collide or are too long become distinct, legal and reversible', () => {
    const long = 'n'.repeat(70);
    const tools = [namespace('a', fn('b')), fn('a__b'), fn('a.b'), fn('a b'), namespace(long, fn('x'), fn('y'))];
    const names = namesOf({ tools });
    expect(new Set(names).size).toBe(6);
    for (const name of names) expect(name).toMatch(/^[\w-]{1,64}$/);
    expect(names[1]).toBe('a__b');
    const back = names.map((name) => convert({ tools }).names.fromChat(name));
    expect(back.map((tool) => `${tool.namespace ?? ''}/${tool.name}`)).toEqual(
      ['a/b', '/a__b', '/a.b', '/a b'].concat(`${long}/x`, `${long}/y`),
    );
    expect(namesOf({ tools: [namespace(long, fn('y'))] })).toEqual([names[5]]);
  });

  test('tool_choice and parallel_tool_calls carry over', () => {
    const tools = [fn('f'), namespace('n', fn('g'))];
    expect(chatOf({ tools, tool_choice: 'required', parallel_tool_calls: false })).toMatchObject({
      tool_choice: 'required',
      parallel_tool_calls: false,
    });
    expect(chatOf({ tools, tool_choice: { type: 'function', name: 'g' } }).tool_choice).toEqual({
      type: 'function',
      function: { name: 'n__g' },
    });
    const tool_choice = { type: 'allowed_tools', mode: 'required', tools: [{ type: 'function', name: 'f' }] };
    expect(chatOf({ tools, tool_choice })).toMatchObject({
      tools: [{ function: { name: 'f' } }],
      tool_choice: 'required',
    });
  });
});

test('settings take their Chat names, and unknown fields pass through', () => {
  const json_schema = { name: 'answer', schema: { type: 'object' }, strict: true };
  const same = { temperature: 0, top_p: 0.5, top_logprobs: 2, seed: 7, chat_template_kwargs: { a: 1 }, stream: true };
  const params = {
    ...same,
    max_output_tokens: 50,
    reasoning: { effort: 'low', summary: 'auto' },
    text: { format: { type: 'json_schema', ...json_schema }, verbosity: 'low' },
    include: ['reasoning.encrypted_content'],
    prompt_cache_key: 'k',
    metadata: { a: 'b' },
  };
  expect(chatOf(params)).toEqual({
    ...same,
    model: 'm',
    messages: [user('Hi')],
    max_tokens: 50,
    reasoning_effort: 'low',
    response_format: { type: 'json_schema', json_schema },
    verbosity: 'low',
    logprobs: true,
    stream_options: { include_usage: true },
  });
  expect(convert(params).warnings).toEqual([]);
  expect(chatOf({ text: { format: { type: 'json_object' } } }).response_format).toEqual({ type: 'json_object' });
});

test.each([
  ['"web_search" tool', { tools: [{ type: 'web_search' }] }],
  ['"tool_search" tool', { tools: [{ type: 'tool_search' }] }],
  ['"web_search_call" item', { input: [user('A'), { type: 'web_search_call' }, { type: 'web_search_call' }] }],
  ['Encrypted reasoning', { input: [user('A'), { type: 'reasoning', summary: [], encrypted_content: 'gAAA' }] }],
  [
    'Encrypted content',
    { input: [user([{ type: 'encrypted_content', encrypted_content: `gAAAAA${'b'.repeat(100)}` }])] },
  ],
  ['Grammar', { tools: [{ type: 'custom', name: 'c', format: { type: 'grammar', syntax: 'lark', definition: '' } }] }],
  ['truncation', { truncation: 'auto' }],
  ['context_management', { context_management: [{ type: 'compaction' }] }],
  ['reasoning.mode', { reasoning: { mode: 'pro' } }],
  ['text.漢', { text: { 漢: 1 } }],
])('%s is left out with one warning', async (subject, params) => {
  const { post, warnings } = bridgeOver([completion({ content: 'Hello' })]);
  const reply = await post(params);
  expect(warnings).toEqual([expect.stringContaining(subject)]);
  expect(reply.headers.get('x-bridge-warning')).toBe(warnings[0].replace('漢', '?'));
  expect(reply.status).toBe(200);
});

test.each([
  ['previous_response_id', { previous_response_id: 'resp_1', store: true }],
  ['conversation', { conversation: { id: 'conv_1' } }],
  ['background', { background: true }],
  ['store', { store: true }],
  ['prompt', { prompt: { id: 'p' } }],
  ['moderation', { moderation: { model: 'm' } }],
  ['messages', { messages: [] }],
  ['n', { n: 2 }],
  ['stream', { stream: 'true' }],
  ['max_output_tokens', { max_output_tokens: 0 }],
  ['input', { input: [] }],
  ['input[0]', { input: [{ id: 'msg_1' }] }],
  ['input[0]', { input: [{ type: 'compaction', encrypted_content: 'x' }] }],
  ['input[1]', { input: [user('A'), call('1')] }],
  ['input[1]', { input: [user('A'), result('1', 'x')] }],
  ['input[0].role', { input: [{ role: 'tool', content: 'x' }] }],
  ['input[0].content[0].file_id', { input: [user([{ type: 'input_image', file_id: 'file_1' }])] }],
  ['input[0].content[0].file_url', { input: [user([{ type: 'input_file', file_url: 'http://127.0.0.1:0/a' }])] }],
  ...['file_search', 'mcp', 'code_interpreter', 'web_search_preview', 'shell', 'acme:lookup'].map((type) => [
    'tools[1]',
    { tools: [fn('f'), { type, authorization: 'mcp-secret' }] },
  ]),
  ['tools[0].tools[0]', { tools: [{ type: 'namespace', name: 'n', tools: [{ type: 'file_search' }] }] }],
  ['input[1].tools[0]', { input: [user('A'), { type: 'additional_tools', tools: [{ type: 'mcp' }] }] }],
  ['input[1]', { input: [user('A'), { type: 'mcp_call', output: 'The balance is 7.' }] }],
  ['input[1]', { input: [user('A'), { type: 'shell_call_output', call_id: '1', output: [] }] }],
  ['tools[0]', { tools: [{ type: 'function', function: { name: 'f' } }] }],
  ['tool_choice', { tools: [{ type: 'web_search' }], tool_choice: 'required' }],
  ['tool_choice', { tools: [fn('f')], tool_choice: { type: 'web_search' } }],
  ['tool_choice', { tools: [fn('f')], tool_choice: { type: 'function', name: 'g' } }],
  ['text.format', { text: { format: { type: 'grammar' } } }],
  ['extra', { extra: JSON.parse('['.repeat(300) + ']'.repeat(300)) }],
])('%s gets a 400 that names it, before anything is sent (%#)', async (param, params) => {
  const { post, sent } = bridgeOver([]);
  const reply = await post(params);
  expect(reply.status).toBe(400);
  const { error } = await reply.json();
  expect(error).toMatchObject({ param, message: expect.stringContaining(param) });
  expect(error.message).not.toContain('mcp-secret');
  expect(sent).toEqual([]);
});

test.each([{ type: 'item_reference', id: 'msg_1' }, { id: 'msg_1' }])(
  'the refusal of %j names store: false',
  (item) => {
    expect(() => convert({ input: [user('A'), item] })).toThrow('store: false');
  },
);

describe("the Codex CLI's items", () => {
  const said = { role: 'assistant', content: 'B' };

  test("a message between agents goes as the user's, with its sender and its payload", () => {
    const content = [
      { type: 'input_text', text: 'Payload:\n' },
      { type: 'encrypted_content', encrypted_content: 'Count the files.' },
    ];
    expect(messagesOf(said, { type: 'agent_message', author: '/root', recipient: '/root/a', content }, said)).toEqual([
      said,
      user('Message from /root to /root/a:\nPayload:\nCount the files.'),
      said,
    ]);
  });

  test('a second output joins the first, unless the model has written since', () => {
    const input = [call('1'), result('1', 'x'), result('1', 'y'), call('2'), result('1', 'z'), result('2', 'w')];
    expect(messagesOf(...input).map(({ role, content }) => [role, content])).toEqual([
      ['assistant', null],
      ['tool', 'x\ny'],
      ['assistant', null],
      ['tool', 'w'],
      ['user', 'More output from f (1):\n\nz'],
    ]);
  });

  test.each([undefined, null, '', 'gone'])("a named result with the call_id %j goes as the user's", (id) => {
    const output = { ...result(id, 'Water the plants.'), name: 'tick', namespace: 'app' };
    expect(messagesOf(output)).toEqual([user('Output from app__tick:\n\nWater the plants.')]);
  });

  test('the latest configuration_update gives the settings', () => {
    const update = (effort) => ({ type: 'configuration_update', reasoning: { effort } });
    const params = { reasoning: { effort: 'low' }, text: { verbosity: 'low' } };
    expect(chatOf({ ...params, input: [update('medium'), user('A'), update('high'), update(null)] })).toEqual({
      model: 'm',
      messages: [user('A')],
      reasoning_effort: 'high',
      verbosity: 'low',
    });
  });

  const search = { type: 'tool_search', execution: 'client', description: 'Finds.', parameters: { type: 'object' } };

  test('a tool search that the caller runs is offered, called and answered', async () => {
    const { post, sent, warnings } = bridgeOver([
      completion({ tool_calls: [chatCall('1', '{"query":"a"}', 'tool_search')] }),
    ]);
    const { output } = await (await post({ tools: [search], tool_choice: 'required' })).json();
    expect(sent[0].body.tools).toEqual([
      { type: 'function', function: { name: 'tool_search', description: 'Finds.', parameters: { type: 'object' } } },
    ]);
    expect(output).toMatchObject([
      { type: 'tool_search_call', execution: 'client', status: 'completed', call_id: '1', arguments: { query: 'a' } },
    ]);
    expect(warnings).toEqual([]);

    const tools = [{ type: 'namespace', name: 'n', tools: [fn('g')] }];
    const input = [...output, { type: 'tool_search_output', execution: 'client', call_id: '1', tools }];
    expect(namesOf({ tools: [search], input })).toEqual(['tool_search', 'n__g']);
    expect(chatOf({ tools: [search], input }).messages).toEqual([
      { role: 'assistant', content: null, tool_calls: [chatCall('1', '{"query":"a"}', 'tool_search')] },
      { role: 'tool', tool_call_id: '1', content: 'These tools can now be called: n__g' },
    ]);
  });

  test('a function called tool_search keeps its name beside the search', () => {
    const tools = [search, fn('tool_search')];
    expect(namesOf({ tools })).toEqual([expect.stringMatching(/^tool_search_\w{8}$/), 'tool_search']);
    expect(namesOf({ tools }).map((name) => convert({ tools }).names.fromChat(name).kind)).toEqual([
      'search',
      undefined,
    ]);
  });
});
