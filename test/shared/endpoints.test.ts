import { readFileSync } from 'node:fs';
import { ResponsesClient } from 'responses-client';
import { describe, expect, test } from 'vitest';
import { ENDPOINTS } from '../support/endpoints.ts';
import { json, loopback, sseThenDrop } from '../support/loopback.ts';
import { socketServer } from '../support/socket-server.ts';
import { collect, frames, textEvents } from '../support/wire.ts';
import { spec, specErrors } from './spec.ts';

const recorded = (file) => readFileSync(`../shared/corpus/${file}`, 'utf8');
const replyOf = (name) => JSON.parse(recorded(`responses/openai-${name}.json`));
const eventsOf = (name) =>
  [...recorded(`streams/openai-${name}.sse`).matchAll(/^data: (.+)$/gm)].map(([, data]) => JSON.parse(data));
const recordingWarnings = (warnings) => ({ onWarning: (warning) => warnings.push(warning) });

/** How a request breaks its operation in the OpenAPI file. The file lets unknown names pass, so they are looked for here. */
function requestErrors(template, { method, url, body }) {
  const operation = spec.paths[template][method.toLowerCase()];
  const query = new URL(url, 'http://localhost').searchParams;
  const queryErrors = [...new Set(query.keys())].flatMap((key) => {
    const parameter = operation.parameters.find(
      ({ name, schema }) => key === (schema.type === 'array' ? `${name}[]` : name),
    );
    if (!parameter) return [`unknown parameter ${key}`];
    const { schema } = parameter;
    return specErrors(
      schema,
      schema.type === 'array'
        ? query.getAll(key)
        : schema.type === 'string'
          ? query.get(key)
          : JSON.parse(query.get(key)),
    );
  });
  const bodySchema = operation.requestBody?.content['application/json'].schema;
  return [...queryErrors, ...(bodySchema ? specErrors(bodySchema, body) : body ? ['unexpected body'] : [])];
}

describe('requests', () => {
  test('cover every operation in the OpenAPI file', () => {
    const routes = Object.entries(spec.paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
    );
    expect(ENDPOINTS.map(({ route }) => route).sort()).toEqual(routes.sort());
    expect(routes).toHaveLength(15);
  });

  test.each(ENDPOINTS)('to $route are valid', async ({ call, template, reply }) => {
    const server = await loopback(json(reply));
    await call(server.client());
    expect(requestErrors(template, server.requests[0])).toEqual([]);
  });

  test('that start, resume and poll a background stream are valid', async () => {
    const events = textEvents(['Hi']);
    const server = await loopback(sseThenDrop(events.slice(0, 2)), json({}, 400), json(events.at(-1).response));
    await server
      .client()
      .stream({ model: 'm', input: 'Hi', background: true, include: ['reasoning.encrypted_content'] })
      .final();
    const errors = server.requests.map((request, index) =>
      requestErrors(index ? '/responses/{response_id}' : '/responses', request),
    );
    expect(errors).toEqual([[], [], []]);
  });

  test('over a WebSocket are valid', async () => {
    const server = await socketServer({ answer: ({ send }) => send(textEvents(['Hi'])) });
    await (await server.connect()).create({ model: 'm', input: 'Hi', store: false });
    expect(specErrors('ResponsesClientEvent', server.frames[0])).toEqual([]);
  });

  test('that are wrong would be caught', () => {
    const list = { method: 'GET', url: '/?limit=1.5&include=x&order=up' };
    expect(requestErrors('/responses/{response_id}/input_items', list)).toHaveLength(3);
    expect(requestErrors('/responses/compact', { method: 'POST', url: '/', body: {} })).toHaveLength(1);
  });
});

describe('recorded replies', () => {
  test.each([
    ['endpoint-compact', (client) => client.compact({ model: 'm', input: 'x' }), {}],
    ['endpoint-delete', (client) => client.delete('resp_1'), {}],
    ['endpoint-input-tokens', (client) => client.countTokens({ model: 'm', input: 'x' }), {}],
    ['background-queued', (client) => client.create({ background: true }), { output_text: '' }],
    ['background-queued', (client) => client.retrieve('resp_1'), { output_text: '' }],
    ['background-cancelled', (client) => client.cancel('resp_1'), { output_text: '' }],
  ])('%s is given as it was sent', async (name, call, added) => {
    const warnings = [];
    const server = await loopback(json(replyOf(name)));
    expect(await call(server.client(recordingWarnings(warnings)))).toEqual({ ...replyOf(name), ...added });
    expect(warnings).toEqual([]);
  });

  test('endpoint-input-items leads to its next page', async () => {
    const page = replyOf('endpoint-input-items');
    const server = await loopback(json(page), json({ data: [], has_more: false }));
    expect(await collect(server.client().inputItems('resp_1'))).toEqual(page.data);
    expect(server.requests[1].url).toContain(`after=${page.last_id}`);
  });

  test('wait() follows the queued job to its cancellation', async () => {
    const server = await loopback(json(replyOf('background-queued')), json(replyOf('background-cancelled')));
    await expect(server.client().wait('resp_1')).rejects.toMatchObject({ kind: 'failed', code: 'cancelled' });
  });
});

describe('the recorded background stream', () => {
  const events = eventsOf('background');
  const { response } = events.at(-1);
  const textOf = (list) =>
    list.map((event) => (event.type === 'response.output_text.delta' ? event.delta : '')).join('');
  const clientWith = (...replies) =>
    new ResponsesClient({
      baseURL: 'http://127.0.0.1:0/v1',
      fetch: async (url) => replies.shift()(new URL(url).searchParams),
    });
  const send = (list) => () => new Response(frames(list));

  test('goes on with its recorded resume', async () => {
    const resumed = () => new Response(recorded('streams/openai-background-resumed.sse'));
    const stream = clientWith(send(events.slice(0, 2)), resumed).stream({ background: true });
    expect((await collect(stream)).map((event) => event.sequence_number)).toEqual([...events.keys()]);
    expect((await stream.final()).output_text).toBe(textOf(events));

    const picked = clientWith(resumed).resume(response.id, { startingAfter: 99 });
    expect((await collect(picked.text())).join('')).toBe(textOf(events.slice(100)));
    expect((await picked.final()).output_text).toBe(textOf(events));
  });

  test.each([
    ['resumed', [(query) => send(events.slice(Number(query.get('starting_after')) + 1))()]],
    ['polled', [() => Response.json({}, { status: 400 }), () => Response.json(response)]],
  ])('cut after every event in turn and %s always gives the same text and response', async (_, replies) => {
    const text = textOf(events);
    for (let count = 1; count < events.length; count++) {
      const stream = clientWith(send(events.slice(0, count)), ...replies).stream({ background: true });
      expect((await collect(stream.text())).join('')).toBe(text);
      expect(await stream.final()).toEqual({ ...response, output_text: text });
    }
  });
});
