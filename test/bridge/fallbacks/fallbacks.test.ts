import { ResponsesClient } from 'responses-client';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { bridgeOver, chatFrames, chunk, completion, DONE, eventsIn, says, UPSTREAM } from '../chat.ts';

const user = (content) => ({ role: 'user', content });
const said = { role: 'assistant', content: 'A pear.' };
const toolTurn = (output) => [
  user('Look.'),
  { type: 'function_call', call_id: 'c', name: 'look', arguments: '{}' },
  { type: 'function_call_output', call_id: 'c', output },
];
const IMAGE = { type: 'input_image', image_url: 'data:image/png;base64,AA==' };
const FILE = { type: 'input_file', file_data: 'data:application/pdf;base64,AA==' };

/** A bridge over a server that rejects each request for which `complaint` has words. */
function picky(complaint, status = 400) {
  const sent = [];
  const fetch = async (_, init) => {
    sent.push(JSON.parse(init.body));
    const message = complaint(sent.at(-1));
    return message
      ? Response.json({ error: { message } }, { status })
      : Response.json(completion({ content: '{"n":1}' }));
  };
  return { ...bridgeOver([], { fetch }), sent };
}

const hasParts = ({ messages }) => messages.some(({ content }) => Array.isArray(content));
const hasUserAfterTool = ({ messages }) => /tu/.test(messages.map(({ role }) => role[0]).join(''));

describe.each([
  [400, 'unknown variant `image_url`, expected `text`'],
  [400, 'messages[0].content must be a string'],
  [400, 'tiny is not a multimodal model'],
  [404, 'No endpoints found that support image input'],
  [500, 'image input is not supported'],
])('a text-only model that answers %i, %s,', (status, words) => {
  test.each([
    ['an earlier message', [user([IMAGE]), said, user('Spell it.')]],
    ['a message that was never answered', [user([IMAGE]), user('Never mind.')]],
    ['the latest result', toolTurn([IMAGE])],
    ['a result with no call', [{ type: 'function_call_output', name: 'tick', output: [IMAGE] }]],
  ])('gets a note for a picture in %s', async (_, input) => {
    const { post, sent, warnings } = picky((body) => hasParts(body) && words, status);
    expect((await post({ input })).status).toBe(200);
    expect(JSON.stringify(sent[1].messages)).toContain('[An image was left out here');
    expect(warnings).toEqual([expect.stringContaining('Media in earlier messages')]);
  });

  test('is not asked about a picture that it cannot see', async () => {
    const { post, warnings } = picky((body) => hasParts(body) && words, status);
    const reply = await post({ input: [user([IMAGE]), said, user([IMAGE])] });
    expect([reply.status, (await reply.json()).error.message]).toEqual([status, expect.stringContaining(words)]);
    expect(warnings).toEqual([]);
  });
});

test.each([
  ['before any output is mended too', [], ['completed', 2]],
  ['after some output is not', [says('Hel')], ['failed', 1]],
])('a rejection under a 200 %s', async (_, before, expected) => {
  const refusal = chatFrames(...before, { error: { message: 'The model does not support images.' } });
  const { post, sent } = bridgeOver([refusal, completion({ content: 'Hello' })]);
  const events = eventsIn(await (await post({ input: toolTurn([IMAGE]), stream: true })).text());
  expect([events.at(-1).response.status, sent.length]).toEqual(expected);
  expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
});

describe('a reply that was rejected under a 200 lends the next one', () => {
  const rejected = chatFrames(
    { ...chunk({ role: 'assistant' }), model: 'first', usage: { prompt_tokens: 9, completion_tokens: 0 } },
    { error: { message: 'The model does not support images.' } },
  );
  const answerAfter = (next) => bridgeOver([rejected, next]).post({ input: toolTurn([IMAGE]) });

  test('neither its model nor its usage', async () => {
    const answer = await answerAfter({ ...completion({ content: 'Hello' }), model: 'second' });
    expect(await answer.json()).toMatchObject({ model: 'second', usage: null });
  });

  test('no sign that there was an answer', async () => {
    expect((await answerAfter(chatFrames(DONE))).status).toBe(502);
  });
});

test.each([
  ['a code', { error: { code: 'rate_limit_exceeded', message: 'Too many images per minute' } }],
  ['words', { error: { message: 'Rate limit reached for image inputs.' } }],
])('a rate limit under a 200, known by %s, costs no picture', async (_, failure) => {
  const { post, sent } = bridgeOver([chatFrames(failure), completion({ content: 'Hello' })]);
  expect([(await post({ input: toolTurn([IMAGE]) })).ok, sent.length]).toEqual([false, 1]);
});

test('a model that refuses only files keeps its pictures', async () => {
  const { post, sent } = picky((body) => JSON.stringify(body).includes('file_data') && 'Unknown part type: file');
  await post({ input: [user([IMAGE, FILE]), said, user('More.')] });
  expect(sent[1].messages[0].content).toMatchObject([
    { type: 'image_url' },
    { text: expect.stringContaining('A file') },
  ]);
});

test.each([
  [500, 'Internal error'],
  [500, 'division by zero'],
  [500, 'No provisioned capacity is left.'],
  [500, 'The runner of llama3.2-vision:11b has stopped.'],
  [400, 'Failed to call a function.'],
  [429, 'Too many images per minute'],
  [400, 'With its images, the prompt is too long'],
])('a %i that says "%s" costs no picture', async (status, words) => {
  const { post, sent } = picky(() => words, status);
  const answer = await post({ model: 'llama3.2-vision:11b', input: toolTurn([IMAGE]) });
  expect([answer.status, sent.length]).toEqual([status, 1]);
});

describe.each([
  [400, "Unexpected role 'user' after role 'tool'"],
  [500, 'Conversation roles must alternate user and assistant roles except for tool calls and results.'],
])('a server that answers %i, %s,', (status, words) => {
  test.each([
    ['a message', [...toolTurn('No.'), user('Try again.')]],
    ['a picture', toolTurn([IMAGE])],
  ])('gets a reply between a result and %s', async (_, input) => {
    const { post, sent } = picky((body) => hasUserAfterTool(body) && words, status);
    expect((await post({ input })).status).toBe(200);
    expect(sent[1].messages.slice(2)).toEqual([
      sent[0].messages[2],
      { role: 'assistant', content: 'I have the results.' },
      sent[0].messages[3],
    ]);
  });
});

describe.each([
  [400, 'Tool call id was call_0fypS1hVX but must be a-z, A-Z, 0-9, with a length of 9.'],
  [500, 'Jinja Exception: Tool call IDs should be alphanumeric strings with length 9!'],
])('a server that answers %i, %s,', (status, words) => {
  const callIds = ({ messages }) => messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  const resultIds = ({ messages }) => messages.flatMap(({ tool_call_id }) => tool_call_id ?? []);
  const complaint = (body) => [...callIds(body), ...resultIds(body)].some((id) => !/^[a-z\d]{9}$/i.test(id)) && words;
  const step = (...ids) => [
    ...ids.map((call_id) => ({ type: 'function_call', call_id, name: 'look', arguments: '{}' })),
    ...ids.map((call_id) => ({ type: 'function_call_output', call_id, output: 'A pear.' })),
  ];

  test('gets ids of nine letters or digits, which keep calls apart and results with their calls', async () => {
    const { post, sent } = picky(complaint, status);
    const input = [
      user('Look.'),
      ...step('call_a_123456789', 'call_b_123456789', 'c'),
      ...step('call00001', 'abc_12345'),
    ];
    expect((await post({ input })).status).toBe(200);
    const ids = callIds(sent[1]);
    expect([sent.length, new Set(ids).size, ids[3], resultIds(sent[1])]).toEqual([2, 5, 'call00001', ids]);
  });

  test('gets the same ids when the conversation has gone on, so that its cache holds', async () => {
    const { post, sent } = picky(complaint, status);
    const input = [user('Look.'), ...step('call_1')];
    await post({ input });
    await post({ input: [...input, ...step('call_0')] });
    expect(sent[3].messages.slice(0, 3)).toEqual(sent[1].messages);
  });

  test('is not asked again when every id has that form', async () => {
    const { post, sent } = picky(() => words, status);
    expect([(await post({ input: [user('Look.'), ...step('D681PevKs')] })).status, sent.length]).toEqual([status, 1]);
  });
});

test('a server can need several fallbacks for one request', async () => {
  const { post, sent } = picky(
    (body) =>
      (body.messages.some(({ role }) => role === 'system') && "Unexpected role 'system' after role 'tool'") ||
      (hasParts(body) && 'No images') ||
      (hasUserAfterTool(body) && "Unexpected role 'user' after role 'tool'"),
  );
  const input = [...toolTurn([IMAGE]), { role: 'developer', content: 'Be brief.' }];
  expect([(await post({ input })).status, sent.length]).toEqual([200, 4]);
});

describe('a server that has only json_object', () => {
  const parse = ({ bridge }, n = z.number()) =>
    new ResponsesClient({ baseURL: UPSTREAM, fetch: bridge, onWarning() {} }).parse({
      model: 'm',
      instructions: 'Be brief.',
      input: 'Count.',
      schema: z.object({ n }),
    });
  const refusing = (words) => picky((body) => body.response_format.type === 'json_schema' && words);

  test.each([
    'This response_format type is unavailable now',
    'This model does not support response format `json_schema`.',
    'response_format type must be one of "text" or "json_object", but got: json_schema',
  ])('serves parse() after saying: %s', async (words) => {
    const server = refusing(words);
    expect((await parse(server)).output_parsed).toEqual({ n: 1 });
    expect(server.sent[1]).toMatchObject({
      response_format: { type: 'json_object' },
      messages: [{ role: 'system', content: expect.stringMatching(/^Be brief.*JSON.*"n":/s) }, user('Count.')],
    });
    expect(server.warnings).toEqual([expect.stringContaining('not held to it')]);
  });

  test('cannot pass off an answer that does not fit', async () => {
    await expect(parse(refusing('json_schema is unsupported'), z.string())).rejects.toMatchObject({
      kind: 'invalid_output',
    });
  });

  test('is not mistaken for one that finds fault with the schema', async () => {
    const server = refusing("Invalid schema for response_format 'a': 'oneOf' is not supported.");
    await expect(parse(server)).rejects.toThrow('Invalid schema');
  });
});
