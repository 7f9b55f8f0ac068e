import { readdirSync, readFileSync } from 'node:fs';
import OpenAI from 'openai';
import { functionCalls, ResponsesClient } from 'responses-client';
import { describe, expect, test } from 'vitest';
import { bridgeOver, completion, eventsIn, streamed, UPSTREAM } from '../bridge/chat.ts';
import { eventSpecErrors } from './spec.ts';

const read = (file) => readFileSync(`../shared/${file}`, 'utf8');
const filesIn = (folder) => readdirSync(`../shared/${folder}`).map((name) => `${folder}/${name}`);
const captures = filesIn('interop/captures').flatMap(filesIn);
const params = { model: 'm', input: 'Hi' };

/** What a recording says, read the plain way: these all number their calls properly. */
function contentsOf(text) {
  const chunks = text.startsWith('{') ? [JSON.parse(text)] : eventsIn(text.replace(/^data: \[DONE]/m, ''));
  const contents = { text: '', reasoning: '', calls: [], status: 'completed', total: undefined };
  for (const { choices, usage } of chunks) {
    const { delta, message, finish_reason } = choices[0] ?? {};
    const { content, reasoning_content, reasoning, tool_calls } = delta ?? message ?? {};
    contents.reasoning += reasoning_content ?? reasoning ?? '';
    for (const part of Array.isArray(content) ? content : [{ text: content }]) {
      contents.text += part.text ?? '';
      contents.reasoning += part.thinking?.[0].text ?? '';
    }
    for (const { index, id, function: given } of tool_calls ?? []) {
      contents.calls[index] ??= { call_id: id ?? expect.stringMatching(/^call_/), name: given.name, arguments: '' };
      contents.calls[index].arguments += given.arguments ?? '';
    }
    if (finish_reason === 'length') contents.status = 'incomplete';
    contents.total = usage?.total_tokens ?? contents.total;
  }
  return contents;
}

const partsOf = ({ output }, type) => output.filter((item) => item.type === type).flatMap((item) => item.content);
const summaryOf = (response) => ({
  text: partsOf(response, 'message')
    .map((part) => part.text)
    .join(''),
  reasoning: partsOf(response, 'reasoning')
    .map((part) => part.text)
    .join(''),
  calls: functionCalls(response).map((call) => ({ call_id: call.call_id, name: call.name, arguments: call.arguments })),
  status: response.status,
  total: response.usage?.total_tokens,
});

describe.each([...filesIn('corpus/chat'), ...captures.filter((file) => file.includes('/chat-'))])('%s', (file) => {
  const recording = read(file);
  const options = () => ({ baseURL: UPSTREAM, apiKey: 'none', maxRetries: 0, fetch: bridgeOver([recording]).bridge });

  test.each([
    ["the openai package's responses.stream()", () => new OpenAI(options()).responses.stream(params).finalResponse()],
    ['stream()', () => new ResponsesClient(options()).stream(params).final()],
    ['create()', () => new ResponsesClient(options()).create(params)],
  ])('%s gets the recorded text, reasoning, calls and usage', async (_, ask) => {
    expect(summaryOf(await ask())).toEqual(contentsOf(recording));
  });

  test('every event fits the OpenAPI file, and no two items are open at once', async () => {
    const { events, response } = await streamed(recording);
    expect(events.flatMap(eventSpecErrors)).toEqual([]);
    const steps = events.filter(({ type }) => type.includes('.output_item.')).map((event) => event.output_index);
    const isCutCall = (item) => item.call_id && item.status === 'incomplete';
    expect(steps).toEqual(response.output.flatMap((item, index) => (isCutCall(item) ? [index] : [index, index])));
  });
});

const REFUSED = {
  'openai-background-stream': 'background',
  'openai-replay-mcp-list-tools': 'tools[1]',
  'openai-previous-response-apply-patch': 'previous_response_id',
  'openai-previous-response-function-output': 'previous_response_id',
  'openai-previous-response-mcp-approval': 'previous_response_id',
};

const requests = [...filesIn('corpus/requests'), ...captures.filter((file) => file.includes('/request-'))];

test.each(requests)('%s converts, or is refused by name', async (file) => {
  const recorded = JSON.parse(read(file));
  const request = recorded.body ?? recorded;
  const { post, sent } = bridgeOver([completion({ content: 'Hello' })]);
  const reply = await post(request);
  const param = REFUSED[/([^/]+)\.json$/.exec(file)[1]];
  expect(reply.status).toBe(param ? 400 : 200);
  if (param)
    return expect((await reply.json()).error).toMatchObject({ param, message: expect.stringContaining(param) });

  const { messages, tools = [], ...settings } = sent[0].body;
  const initials = messages.map(({ role }) => role[0]).join('');
  expect(initials).toMatch(/^s?u(a(t+u?|u))*$/);
  const items = Array.isArray(request.input) ? request.input : [{ content: request.input }];
  const callIds = items.filter(({ type }) => /^(function|custom_tool)_call$/.test(type)).map((item) => item.call_id);
  expect(messages.flatMap((message) => message.tool_calls ?? []).map(({ id }) => id)).toEqual(callIds);
  expect(messages.flatMap((message) => message.tool_call_id ?? [])).toEqual(callIds);

  const said = messages.flatMap((message) => [message.content, message.reasoning_content]).join('\n');
  const parts = [request.instructions ?? [], ...items.map((item) => item.content ?? item.output ?? [])].flat();
  for (const part of parts) expect(said).toContain(part.text ?? part);

  const declared = [request, ...items.filter(({ type }) => type === 'additional_tools')]
    .flatMap((holder) => holder.tools ?? [])
    .flatMap((tool) => tool.tools ?? tool);
  expect(tools).toHaveLength(
    declared.filter(({ type, execution }) => type === 'function' || type === 'custom' || execution === 'client').length,
  );
  const chatFields =
    /^(model|stream(_options)?|tool_choice|parallel_tool_calls|max_tokens|temperature|reasoning_effort|response_format|verbosity)$/;
  expect(Object.keys(settings).filter((field) => !chatFields.test(field))).toEqual([]);
});

test.each(filesIn('corpus/errors'))('%s means the same through the bridge as without it', async (file) => {
  const { status, headers, body } = JSON.parse(read(file));
  const reply = () => new Response(body, { status, headers });
  const failure = (fetch) =>
    new ResponsesClient({ baseURL: UPSTREAM, apiKey: 'none', maxRetries: 0, fetch })
      .create(params)
      .catch((error) => error);
  const [direct, bridged] = [await failure(async () => reply()), await failure(bridgeOver([reply()]).bridge)];
  const renamed = direct.contextOverflow && {
    code: 'context_length_exceeded',
    message: expect.stringContaining(direct.message.replace(/^.*?: /, '')),
  };
  expect({ ...bridged, message: bridged.message }).toEqual({ ...direct, status, message: direct.message, ...renamed });
});
