export const DIALECTS = ['openai', 'codex', 'copilot', 'deepseek', 'llama.cpp', 'lmstudio', 'ollama', 'openrouter'];

/** Talks to a scripted server with no client between, so that a test sees exactly what the server does. */
export function wire(server) {
  const send = (method, path, body) =>
    server.fetch(server.baseURL + path, { method, body: body && JSON.stringify({ model: 'm', ...body }) });
  const json = async (...args) => (await send(...args)).json();
  return {
    send,
    json,
    create: (body) => json('POST', '/responses', body),
    stream: async (body) => eventsIn(await (await send('POST', '/responses', { ...body, stream: true })).text()),
  };
}

export function eventsIn(sse) {
  return [...sse.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));
}

export const user = (content) => ({ role: 'user', content });
export const call = (call_id) => ({ type: 'function_call', call_id, name: 'f', arguments: '{}' });
export const result = (call_id) => ({ type: 'function_call_output', call_id, output: 'ok' });
