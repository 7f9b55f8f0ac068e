import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect } from 'vitest';
import { z } from 'zod';

export const weather = defineTool({
  name: 'weather',
  parameters: z.object({ city: z.string() }),
  execute: ({ city }) => `Sunny in ${city}`,
});

export const askWeather = (city = 'Paris', fields = {}) => reply.functionCall('weather', { city }, fields);

/** A client for a scripted server that refuses whatever its dialect's real server would. */
export function connect(script, serverOptions = {}) {
  const server = scriptedServer(script, serverOptions);
  const warnings = [];
  const client = new ResponsesClient({ ...server.clientOptions, maxRetries: 0, onWarning: (w) => warnings.push(w) });
  return {
    server,
    client,
    warnings,
    codes: () => warnings.map(({ code }) => code),
    body: (index = -1) => server.requests.at(index).body,
    input: (index = -1) => server.requests.at(index).body.input,
  };
}

export function setup(script, threadOptions = {}, serverOptions = {}) {
  const connection = connect(script, serverOptions);
  const options = { model: 'test', tools: [weather], ...threadOptions };
  const thread = new Thread(connection.client, options);
  const restore = (saved = JSON.stringify(thread), changes = {}) =>
    Thread.restore(connection.client, saved, { ...options, ...changes });
  return { ...connection, options, thread, restore };
}

/** Each item's role, or else its type. */
export const kinds = (items) => items.map((item) => item.role ?? item.type);

export const outputs = (items) => items.filter(({ type }) => type.endsWith('_output')).map(({ output }) => output);

export async function collect(iterable) {
  const all = [];
  for await (const each of iterable) all.push(each);
  return all;
}

export const ofType = (events, type) => events.filter((event) => event.type === type);

export const failureOf = (turn) =>
  turn.final().then(
    ({ status }) => Promise.reject(new Error(`The turn ended as ${status}`)),
    (error) => error,
  );

export function deferred() {
  let resolve;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

export const usage = (message) => expect.objectContaining({ kind: 'usage', message: expect.stringMatching(message) });

/** The keys of the waiting calls that have these call_ids, or of them all. */
export const keysOf = (thread, ...callIds) =>
  callIds.length > 0
    ? callIds.map((id) => thread.pending.find(({ call_id }) => call_id === id).key)
    : thread.pending.map(({ key }) => key);
