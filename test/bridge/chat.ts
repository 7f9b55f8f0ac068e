import { readStream } from 'responses-client';
import { createBridge } from 'responses-client/bridge';

/** Nothing can listen on port 0, so a test that loses its mock reaches no server. */
export const UPSTREAM = 'http://127.0.0.1:0/v1';
export const DONE = '[DONE]';

export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
export const says = (content) => chunk({ content });
export const stops = (reason = 'stop') => chunk({}, reason);
export const calls = (...fragments) =>
  chunk({
    tool_calls: fragments.map(({ name, args, ...rest }) => ({ ...rest, function: { name, arguments: args } })),
  });
export const completion = (message, finish_reason = 'stop') => ({ choices: [{ index: 0, message, finish_reason }] });

export const chatFrames = (...chunks) =>
  chunks.map((each) => `data: ${typeof each === 'string' ? each : JSON.stringify(each)}\n\n`).join('');

export const fn = (name, fields = {}) => ({ type: 'function', name, parameters: { type: 'object' }, ...fields });

/** A bridge over a Chat server in memory. Each reply answers one request, and the last one answers the rest. */
export function bridgeOver(replies, options = {}) {
  const sent = [];
  const warnings = [];
  const bridge = createBridge({
    baseURL: UPSTREAM,
    onWarning: ({ message }) => warnings.push(message),
    async fetch(url, { headers, body }) {
      const reply = replies[sent.push({ url, headers, body: JSON.parse(body) }) - 1] ?? replies.at(-1);
      if (reply instanceof Response) return reply;
      return typeof reply === 'string' || reply instanceof ReadableStream ? new Response(reply) : Response.json(reply);
    },
    ...options,
  });
  const post = (params, init = {}) =>
    bridge(`${UPSTREAM}/responses`, {
      method: 'POST',
      body: JSON.stringify({ model: 'm', input: 'Hi', ...params }),
      ...init,
    });
  return { bridge, post, sent, warnings };
}

export const eventsIn = (text) => [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));

/** The events and the last response that a streamed request gets, when the upstream sends `reply`. */
export async function streamed(reply, params = {}) {
  const { post, warnings } = bridgeOver([Array.isArray(reply) ? chatFrames(...reply) : reply]);
  const text = await (await post({ ...params, stream: true })).text();
  const events = eventsIn(text);
  return { events, response: events.at(-1).response, warnings, final: () => readStream(text).final() };
}
