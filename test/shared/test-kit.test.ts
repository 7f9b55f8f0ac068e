import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { readStream } from 'responses-client';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { eventsOf } from '../../src/emit/events-of.ts';
import { sseFrame } from '../../src/emit/sse.ts';
import { arbitraryOutput } from '../emit/arbitrary-response.ts';
import { eventsIn, wire } from '../testing/support.ts';
import { eventSpecErrors, specErrors } from './spec.ts';

const read = (path) => readFileSync(`../shared/${path}`, 'utf8');
const corpus = (folder) => readdirSync(`../shared/corpus/${folder}`);

test('the events of any scripted output are valid', async () => {
  await fc.assert(
    fc.asyncProperty(arbitraryOutput, fc.boolean(), async (output, background) => {
      const events = await wire(scriptedServer([output])).stream({ background });
      expect(events.at(-1).type).toBe('response.completed');
      expect(events.flatMap(eventSpecErrors)).toEqual([]);
    }),
  );
});

test('what the reply helpers make is valid, streamed or not', async () => {
  const output = [
    reply.reasoning('Hm.'),
    'Hi',
    reply.refusal('No'),
    reply.functionCall('f'),
    reply.customCall('g', 'x'),
  ];
  for (const scripted of [output, reply.incomplete(output), reply.fail(output)]) {
    const { stream, create, json } = wire(scriptedServer(() => scripted));
    const events = await stream({ input: 'Hi' });
    expect(events.flatMap(eventSpecErrors)).toEqual([]);
    expect(specErrors('Response', await create({}))).toEqual([]);
    expect(specErrors('ResponseItemList', await json('GET', '/responses/resp_1/input_items'))).toEqual([]);
  }
});

test('the validator can fail', () => {
  expect(eventSpecErrors({ type: 'response.output_text.delta' })).not.toEqual([]);
  expect(eventSpecErrors({ type: 'response.made_up' })).not.toEqual([]);
});

const finished = corpus('responses')
  .map((file) => [file, JSON.parse(read(`corpus/responses/${file}`))])
  .filter(([, { status }]) => status === 'completed' || status === 'incomplete');

test.each(finished)('the events of %s give its output back', async (_, response) => {
  const events = eventsOf(response);
  expect(events.at(-1).response).toEqual(response);
  const emptied = events.with(-1, { ...events.at(-1), response: { ...response, output: [] } });
  expect((await readStream(emptied.map(sseFrame)).final()).output).toEqual(response.output);
});

const dialectOf = (file) => file.split('-')[0].replace('azure', 'openai');
const accepted = corpus('requests').filter((file) => /^(openai|codex|copilot|openrouter)$/.test(dialectOf(file)));

test.each(accepted)('%s, which the real server accepted, is accepted', async (file) => {
  const body = JSON.parse(read(`corpus/requests/${file}`));
  const input = Array.isArray(body.input) ? body.input : [];
  // First give the server the past that the request relies on: its reasoning, or the calls that it answers.
  const past = body.previous_response_id
    ? input.filter((item) => item.call_id).map(({ type, call_id }) => ({ type: type.replace('_output', ''), call_id }))
    : input.filter((item) => item.type === 'reasoning');
  const { send } = wire(
    scriptedServer([{ id: body.previous_response_id ?? 'resp_0', output: past }, 'OK'], { dialect: dialectOf(file) }),
  );
  await send('POST', '/responses', { store: body.store, stream: true });
  const response = await send('POST', '/responses', body);
  expect(response.status, await response.text()).toBe(200);
});

test.each([
  ['openai', 'corpus/streams/openai-function-call.sse', [reply.functionCall('f')]],
  ['openai', 'corpus/streams/openai-refusal.sse', [reply.refusal('No.')]],
  ['openai', 'corpus/streams/openai-failed-quota.sse', reply.fail()],
  ['codex', 'corpus/streams/codex-function-call.sse', [reply.functionCall('f')]],
  ['copilot', 'corpus/streams/copilot-rotating-ids-summary.sse', [reply.reasoning('Hm.'), 'Hi']],
  ['deepseek', 'corpus/streams/deepseek-reasoning.sse', [reply.reasoning('Hm.'), 'Hi']],
  ['lmstudio', 'corpus/streams/lmstudio-function-call.sse', [reply.reasoning('Hm.'), 'Hi', reply.functionCall('f')]],
  ['openrouter', 'corpus/streams/openrouter-reasoning.sse', [reply.reasoning(), 'Hi']],
  ['llama.cpp', 'interop/captures/llamacpp-9222/responses-reasoning.sse', [reply.reasoning('Hm.'), 'Hi']],
  ['llama.cpp', 'interop/captures/llamacpp-9222/responses-tool.sse', [reply.functionCall('f')]],
  ['ollama', 'interop/captures/ollama-0.24.0/responses-text.sse', [reply.reasoning('Hm.'), 'Hi']],
])('the %s dialect sends the events of %s, in order and with the same indexes', async (dialect, file, scripted) => {
  const outline = (events) =>
    events
      .map((event) =>
        [event.type, ...Object.keys(event).filter((key) => /_(index|number|id)$/.test(key))].sort().join(),
      )
      .filter((line, index, lines) => line !== lines[index - 1] || !line.includes('.delta'));
  const events = await wire(scriptedServer([scripted], { dialect })).stream({ store: false });
  expect(outline(events)).toEqual(outline(eventsIn(read(file))));
});

const deferred = { type: 'function', name: 'get_weather', defer_loading: true };

test.each([
  ['openai-shell', [{ type: 'shell' }], reply.shellCall('ls -a ~/Desktop')],
  [
    'openai-apply-patch',
    [{ type: 'apply_patch' }],
    reply.applyPatchCall({ type: 'create_file', path: 'a', diff: '+a' }),
  ],
  ['openai-apply-patch-delete', [{ type: 'apply_patch' }], reply.applyPatchCall({ type: 'delete_file', path: 'a' })],
  ['openai-tool-search-client', [{ type: 'tool_search', execution: 'client' }], reply.clientToolSearch({ goal: 'a' })],
  [
    'openai-tool-search',
    [{ type: 'tool_search' }, deferred],
    [reply.serverToolSearch('get_weather'), reply.functionCall('get_weather', {}, { namespace: 'get_weather' })],
  ],
])('a scripted call has the events and item fields of %s', async (name, tools, scripted) => {
  // OpenAI's OpenAPI file requires a shell call's `environment`, which came after the recording.
  const fieldsOf = (item) => Object.keys(item).filter((field) => field !== 'environment');
  const outline = (events) =>
    events
      .map(({ type, item, item_id }) =>
        [type, Boolean(item_id), item && [item.id.split('_')[0], item.status, fieldsOf(item).sort()]].join(),
      )
      .filter((line, index, lines) => line !== lines[index - 1]);
  const events = await wire(scriptedServer([scripted])).stream({ tools });
  expect(outline(events)).toEqual(outline(eventsIn(read(`corpus/streams/${name}.sse`))));
});

test('a strict schema is refused in the very words of the real server', async () => {
  const parameters = { type: 'object', properties: { unit: { type: 'string' } }, additionalProperties: false };
  const tools = [{ type: 'function', name: 'get_current_weather', strict: true, parameters }];
  const { body } = JSON.parse(read('corpus/errors/openai-400-invalid-schema.json'));
  expect(await wire(scriptedServer()).create({ tools })).toEqual(JSON.parse(body));
});
