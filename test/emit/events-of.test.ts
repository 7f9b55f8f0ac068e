import fc from 'fast-check';
import OpenAI from 'openai';
import { ResponseAccumulator } from 'responses-client';
import { expect, test } from 'vitest';
import { eventsOf } from '../../src/emit/events-of.ts';
import { SSE_HEADERS, sseFrame } from '../../src/emit/sse.ts';
import { arbitraryResponse, arbitrarySplit } from './arbitrary-response.ts';

function fold(events) {
  const accumulator = new ResponseAccumulator({ onWarning: ({ message }) => expect.fail(message) });
  for (const event of events) accumulator.add(event);
  const { output_text: _, ...response } = accumulator.final();
  return response;
}

const forAnyResponse = (check) =>
  fc.assert(
    fc.asyncProperty(arbitraryResponse, arbitrarySplit, async (response, split) => {
      await check(response, eventsOf(response, { split }));
    }),
  );
const emptied = (events) =>
  events.map((event) => (event.response ? { ...event, response: { ...event.response, output: [] } } : event));
const withoutDone = (events) => events.filter((event) => !event.type.endsWith('.done'));
const namesOf = (response) => eventsOf(response).map((event) => event.type.replace('response.', ''));

test('folding the events of any response gives that response back', () =>
  forAnyResponse((response, events) => {
    expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
    expect(events.at(-1).response).toStrictEqual(response);
    expect(fold(events)).toEqual(response);
    expect(fold(emptied(events))).toEqual(response);
    expect(fold(withoutDone(events))).toEqual(response);
  }));

test('the deltas alone carry everything but statuses and the results of hosted tools', () =>
  forAnyResponse((response, events) => {
    const streamed = ({ status: _status, result: _result, output, ...item }) => ({
      ...item,
      ...(item.type === 'shell_call_output' && { output: shellText(output) }),
    });
    const shellText = (results) =>
      results.filter(({ stdout, stderr }) => stdout || stderr).map(({ stdout, stderr }) => [stdout, stderr]);
    expect(fold(emptied(withoutDone(events))).output.map(streamed)).toEqual(response.output.map(streamed));
  }));

test('the openai package accepts the events of any response', () =>
  forAnyResponse(async (response, events) => {
    // Version 6, the last to run on Node 20, does not know the shell events.
    const known = events.filter((event) => !event.type.startsWith('response.shell_call'));
    const fetch = async () => new Response(known.map(sseFrame).join(''), { headers: SSE_HEADERS });
    const client = new OpenAI({ baseURL: 'http://127.0.0.1/v1', apiKey: 'none', fetch });
    const final = await client.responses.stream({ model: 'm', input: '' }).finalResponse();
    expect(final.output).toMatchObject(response.output);
  }));

test('a text is one delta by default, and nothing of the outcome shows early', () => {
  const output = [{ type: 'message', id: 'm', role: 'assistant', content: [{ type: 'output_text', text: 'a b' }] }];
  const response = { id: 'r', status: 'completed', output, output_text: 'a b', usage: { total_tokens: 1 } };
  const events = eventsOf(response);
  expect(events[0].response).toEqual({ id: 'r', status: 'in_progress', output: [], output_text: '', usage: null });
  expect(events.filter((event) => 'delta' in event).map((event) => event.delta)).toEqual(['a b']);
});

test('each logprob travels with its token', () => {
  const logprobs = ['a', 'b', ' c'].map((token) => ({ token, logprob: -1 }));
  const output = [{ type: 'message', content: [{ type: 'output_text', text: 'ab c', logprobs }] }];
  const deltas = eventsOf({ output }, { split: () => ['ab', ' c'] }).filter((event) => 'delta' in event);
  expect(deltas.map((event) => event.logprobs)).toEqual([logprobs.slice(0, 2), logprobs.slice(2)]);
});

test.each([
  [{ status: 'failed' }, ['created', 'in_progress', 'failed']],
  [{ error: { message: 'No.' } }, ['created', 'in_progress', 'failed']],
  [{ status: 'completed', output: null }, ['created', 'in_progress', 'completed']],
  [{ status: 'incomplete', background: true }, ['created', 'queued', 'in_progress', 'incomplete']],
  [{ status: 'queued' }, ['created', 'queued']],
  [{ status: 'cancelled' }, ['created', 'in_progress']],
])('%j ends as its status says', (response, names) => {
  expect(namesOf(response)).toEqual(names);
});

test('a hosted tool that failed is never said to have completed', () => {
  const names = namesOf({ output: [{ type: 'web_search_call', id: 'w', status: 'failed' }] });
  expect(names.slice(3, -1)).toEqual(['web_search_call.in_progress', 'web_search_call.searching', 'output_item.done']);
});

test.each([
  { type: 'message' },
  { type: 'message', content: 'bare text' },
  { type: 'message', content: [null, { type: 'acme:audio' }, { type: 'output_text', annotations: null }] },
  { type: 'reasoning', summary: null, content: [{ type: 'output_text', text: 'Hm.' }] },
  { type: 'function_call', call_id: 'c', name: 'f' },
  { type: 'code_interpreter_call', code: null },
  { type: 'shell_call', action: null },
  { type: 'constructor' },
])('the sparse item %j is kept exactly', (item) => {
  const events = eventsOf({ output: [item] });
  expect(events.at(-2).item).toStrictEqual(item);
  expect(events.at(-1).response.output).toStrictEqual([item]);
});
