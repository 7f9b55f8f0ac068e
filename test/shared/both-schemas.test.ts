import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { reply, scriptedServer } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { bridgeOver, calls, chatFrames, chunk, completion, DONE, eventsIn, fn, says, stops } from '../bridge/chat.ts';
import { wire } from '../testing/support.ts';
import { openErrors, openEventErrors } from './open-responses.ts';
import { eventSpecErrors, specErrors } from './spec.ts';

/** OpenAI streams a patch's diff in events that neither file has. */
const UNLISTED_EVENT = /^response\.apply_patch_call_operation_diff\./;

const responseErrors = (response) => [...openErrors('ResponseResource', response), ...specErrors('Response', response)];
const eventErrors = (event) => [
  ...openEventErrors(event),
  ...(UNLISTED_EVENT.test(event.type) ? [] : eventSpecErrors(event)),
];

/** Holds one reply to both files, as JSON and as a stream. `post` sends these fields in a request. */
async function expectValid(post, params, status) {
  const events = eventsIn(await (await post({ ...params, stream: true })).text());
  expect(events.at(-1).type).toMatch(status ? `response.${status}` : /^response\.(in)?complete/);
  expect([...new Set(events.flatMap(eventErrors))]).toEqual([]);
  const whole = await post(params);
  // Without a stream, the bridge answers a failure with an HTTP error, which neither file describes.
  if (status !== 'failed' || whole.ok) expect(responseErrors(await whole.json())).toEqual([]);
}

const schema = { type: 'object', properties: {}, required: [], additionalProperties: false };
const custom = { type: 'custom', name: 'exec' };
const tools = [fn('get'), custom, { type: 'namespace', name: 'crm', description: 'CRM', tools: [fn('find')] }];

const SETTINGS = {
  nothing: {},
  nulls: Object.fromEntries(
    `instructions tools tool_choice parallel_tool_calls text reasoning temperature top_p top_logprobs presence_penalty
    frequency_penalty max_output_tokens max_tool_calls metadata truncation service_tier safety_identifier prompt_cache_key`
      .split(/\s+/)
      .map((name) => [name, null]),
  ),
  sampling: { temperature: 0, top_p: 0.5, top_logprobs: 2, presence_penalty: 1, frequency_penalty: -1 },
  limits: { max_output_tokens: 500, max_tool_calls: 2, parallel_tool_calls: false, truncation: 'auto', store: false },
  labels: { instructions: 'Be brief.', metadata: { a: 'b' }, safety_identifier: 'u', prompt_cache_key: 'k' },
  'a tier': { service_tier: 'flex', prompt_cache_retention: '24h' },
  'an effort alone': { reasoning: { effort: 'minimal' } },
  'a summary alone': { reasoning: { summary: 'auto' }, include: ['reasoning.encrypted_content'] },
  'a verbosity alone': { text: { verbosity: 'low' } },
  'nulls in text': { text: { verbosity: null, format: null } },
  'any JSON': { input: 'Answer in JSON.', text: { format: { type: 'json_object' } } },
  'a bare schema': { text: { format: { type: 'json_schema', name: 'a', schema, strict: null } } },
  'a described schema': {
    text: { format: { type: 'json_schema', name: 'a', description: 'A', schema, strict: true } },
  },
  'a bare function': { tools: [{ type: 'function', name: 'get' }], tool_choice: 'none' },
  'a described function': { tools: [fn('get', { description: 'Gets.', parameters: schema, strict: true })] },
  'a chosen function': { tools, tool_choice: { type: 'function', name: 'get' } },
  'a chosen custom tool': { tools, tool_choice: custom },
  'allowed tools': { tools, tool_choice: { type: 'allowed_tools', tools: [{ type: 'function', name: 'get' }] } },
};

test('the check can fail', async () => {
  const response = await wire(scriptedServer(['Hi'])).create({});
  expect(openErrors('ResponseResource', { ...response, top_p: null })).not.toEqual([]);
  expect(openErrors('ResponseResource', { ...response, tools: [custom, fn('get')] })).not.toEqual([]);
  expect(openErrors('ResponseResource', { ...response, output: [{ type: 'function_call' }] })).not.toEqual([]);
  expect(openEventErrors({ type: 'error', sequence_number: 0, message: 'No.' })).not.toEqual([]);
});

describe('the test kit', () => {
  const over = (scripted) => (params) => wire(scriptedServer([scripted])).send('POST', '/responses', params);
  const patch = reply.applyPatchCall({ type: 'update_file', path: 'a', diff: '@@\n+a' });
  const citation = { type: 'url_citation', url: 'https://a.test', title: 'A', start_index: 0, end_index: 2 };
  const builtIn = [{ type: 'shell' }, { type: 'apply_patch' }, { type: 'tool_search', execution: 'client' }];
  const offered = [...tools, ...builtIn, { type: 'tool_search' }, fn('late', { defer_loading: true })];
  const OUTPUTS = {
    nothing: [],
    text: 'Hello there',
    'a phase': reply.text('Hi', { phase: 'commentary' }),
    'a citation': reply.text('', {
      content: [{ type: 'output_text', text: 'Hi', annotations: [citation], logprobs: [] }],
    }),
    reasoning: [reply.reasoning('Hm.'), reply.reasoning()],
    'a refusal': reply.refusal('No.'),
    calls: [reply.functionCall('get', { a: 1 }), reply.functionCall('find', {}, { namespace: 'crm' })],
    'a custom call': reply.customCall('exec', 'ls'),
    'a shell call': reply.shellCall(['ls', 'pwd']),
    'a patch': patch,
    'tool searches': [reply.serverToolSearch('late'), reply.clientToolSearch({ goal: 'a' })],
  };

  test.each(Object.entries(SETTINGS))('repeats %s', (_, params) => expectValid(over('Hi'), params, 'completed'));

  test.each(Object.entries(OUTPUTS))('sends %s, with every ending', async (_, output) => {
    const params = { tools: offered };
    await expectValid(over(output), params, 'completed');
    await expectValid(over(output), { ...params, background: true }, 'completed');
    await expectValid(over(reply.incomplete(output)), params, 'incomplete');
    await expectValid(over(reply.incomplete(output, 'content_filter')), params, 'incomplete');
    await expectValid(over(reply.fail(output)), params, 'failed');
    await expectValid(over(reply.fail(output, { code: 'context_length_exceeded' })), params, 'failed');
  });

  test('polls, cancels, chains and compacts', async () => {
    const { create, json } = wire(scriptedServer(() => 'Hi'));
    const [first, second] = [await create({ background: true }), await create({ background: true })];
    const responses = [
      await json('GET', `/responses/${first.id}`),
      await json('GET', `/responses/${first.id}`),
      await json('POST', `/responses/${second.id}/cancel`),
      await create({ previous_response_id: first.id }),
      await create({ conversation: 'conv_1' }),
    ];
    expect(responses.map(({ status }) => status).slice(0, 3)).toEqual(['in_progress', 'completed', 'cancelled']);
    expect(responses.flatMap(responseErrors)).toEqual([]);

    const pictures = [
      { type: 'input_image', image_url: 'https://a.test/a.png' },
      { type: 'input_image', file_id: 'f' },
    ];
    const input = ['Hi', pictures].map((content) => ({ role: 'user', content }));
    expect(openErrors('CompactResource', await json('POST', '/responses/compact', { input }))).toEqual([]);
  });
});

describe('the bridge', () => {
  const over = (upstream) => bridgeOver([Array.isArray(upstream) ? chatFrames(...upstream) : upstream]).post;
  const usage = { choices: [], usage: { prompt_tokens: 3, completion_tokens: 2 } };
  const logprobs = {
    content: [{ token: 'Hi', logprob: -1, bytes: null, top_logprobs: [{ token: 'Ho', logprob: null }] }],
  };
  const OUTPUTS = {
    nothing: [says('')],
    text: [says('Hello'), says(' there')],
    logprobs: [{ choices: [{ index: 0, delta: { content: 'Hi' }, logprobs }] }],
    citations: [{ ...says('So[1]'), citations: ['https://a.test'] }],
    reasoning: [chunk({ reasoning_content: 'Hm.' }), says('Hi')],
    'reasoning in tags': [says('<think>Hm.</think>Hi')],
    'signed reasoning': [chunk({ reasoning_details: [{ type: 'reasoning.encrypted', data: 'x' }] })],
    'a refusal': [chunk({ refusal: 'No.' })],
    calls: [calls({ index: 0, name: 'get', args: '{"a":1}' }, { index: 1, id: 'b', name: 'crm__find', args: '{}' })],
    'a custom call': [calls({ index: 0, name: 'exec', args: '{"input":"ls"}' })],
  };

  test.each(Object.entries(SETTINGS))('repeats %s', (_, params) =>
    expectValid(over(completion({ content: '{}' })), params, 'completed'),
  );

  describe.each([{ tools }, { tools, ...SETTINGS['a summary alone'] }])(
    'asked for the reasoning $reasoning',
    (params) => {
      test.each(Object.entries(OUTPUTS))('sends %s, with every ending', async (_, output) => {
        await expectValid(over([...output, stops(), usage, DONE]), params, 'completed');
        await expectValid(over([...output, stops('length'), DONE]), params, 'incomplete');
        await expectValid(over([...output, stops('content_filter'), DONE]), params, 'incomplete');
        await expectValid(over(output), params, 'failed');
        await expectValid(over([...output, { error: { code: 503, message: 'Busy.' } }]), params, 'failed');
      });
    },
  );

  test.each(['get', 'exec'])('sends a call to %s that was cut', async (name) => {
    const cut = calls({ index: 0, name, args: '{"input":"l' });
    await expectValid(over([cut, stops('length'), DONE]), { tools }, 'incomplete');
    await expectValid(over([cut]), { tools }, 'failed');
  });

  test.concurrent.each(['logprobs', 'reasoning', 'a refusal', 'calls', 'a custom call'])(
    'sends a keep-alive while %s is open',
    async (name) => {
      async function* pausing() {
        yield Buffer.from(chatFrames(OUTPUTS[name][0]));
        // The bridge sends a keep-alive for a sign of life that follows a quiet second.
        yield await sleep(1500, Buffer.from(': ping\n\n'));
        yield await sleep(100, Buffer.from(chatFrames(stops(), DONE)));
      }
      const events = eventsIn(await (await over(new Response(pausing()))({ tools, stream: true })).text());
      expect(events.findLast(({ type }) => type === 'response.in_progress').response.output).not.toEqual([]);
      expect(events.flatMap(eventErrors)).toEqual([]);
    },
  );

  test.each(readdirSync('../shared/corpus/chat'))('converts %s', (file) =>
    expectValid(over(readFileSync(`../shared/corpus/chat/${file}`, 'utf8')), {}),
  );
});
