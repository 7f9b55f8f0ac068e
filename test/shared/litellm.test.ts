import { readdirSync, readFileSync } from 'node:fs';
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { describe, expect, test } from 'vitest';
import { collect } from '../support/wire.ts';

const FOLDER = '../shared/interop/litellm';
const params = { model: 'm', input: 'Hi' };

function clientOf(...names) {
  const fetch = async () => new Response(readFileSync(`${FOLDER}/${names.shift()}.sse`));
  return new ResponsesClient({ baseURL: 'http://127.0.0.1:0/v1', fetch, onWarning() {} });
}

const EXPECTED = {
  call: ['', 'message function_call'],
  two: ['Let me look.', 'message function_call function_call'],
  thinkCall: ['', 'reasoning message function_call'],
  think: ['Hello there', 'reasoning message'],
  thinkRole: ['Hello there', 'reasoning message'],
  json: ['{"city":"Paris"}', 'reasoning message'],
  text: ['Hello there', 'message'],
  err: ['Hello', 'message'],
  filter: [expect.any(String), 'message'],
  length: [expect.any(String), 'message'],
};
const gist = ({ output, output_text }) => [output_text, output.map(({ type }) => type).join(' ')];

describe.each(readdirSync(FOLDER).map((file) => file.replace('.sse', '')))('%s', (name) => {
  test('has each item and each text once, streamed or not', async () => {
    const stream = clientOf(name).stream(params);
    const shown = (await collect(stream.text())).join('');
    expect(gist(await stream.final())).toEqual(EXPECTED[name]);
    expect(shown).toBe((await stream.final()).output_text);
    expect(gist(await clientOf(name).create(params))).toEqual(EXPECTED[name]);
  });

  test('has them once in the last snapshot before its end', async () => {
    const stream = clientOf(name).stream(params);
    let snapshot;
    for await (const event of stream) if (event.type !== 'response.completed') ({ snapshot } = stream);
    expect(gist(snapshot)).toEqual(EXPECTED[name]);
  });
});

test.each([
  ['call', ['Paris']],
  ['thinkCall', ['Paris']],
  ['two', ['Paris', 'Rome and a long name']],
])('a thread runs the calls of %s, each under one key', async (name, cities) => {
  const ran = [];
  const parameters = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
  const tools = [defineTool({ name: 'w', parameters, execute: ({ city }) => void ran.push(city) })];
  const events = await collect(new Thread(clientOf(name, 'text'), { model: 'm', tools }).send('Hi'));
  const keysOf = (type) => [...new Set(events.filter((event) => event.type === type).map(({ key }) => key))];
  expect(ran).toEqual(cities);
  expect(keysOf('tool.arguments')).toEqual(keysOf('tool.call'));
});
