import { ResponsesClient } from 'responses-client';
import { Thread } from 'responses-client/agent';
import { mcpTools } from 'responses-client/mcp';
import { reply, scriptedServer } from 'responses-client/testing';

export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

export const text = (text) => ({ type: 'text', text });
export const listed = (name, properties = {}, more = {}) => ({
  name,
  inputSchema: { type: 'object', properties },
  ...more,
});

/** A client in the shape of the SDK's version 2, which answers each call with `answer(params, options)`. */
export function fakeMcp(tools, answer = () => ({ content: [text('ok')] })) {
  const calls = [];
  return {
    calls,
    listTools: async () => ({ tools }),
    async callTool(params, options) {
      calls.push(params);
      return answer(params, options);
    },
  };
}

export function threadOn(script, options) {
  const server = scriptedServer(script);
  const warnings = [];
  const client = new ResponsesClient({ ...server.clientOptions, onWarning: (warning) => warnings.push(warning) });
  return { server, warnings, thread: new Thread(client, { model: 'm', ...options }) };
}

/** Has a model call one of the client's tools, and gives what came of it. `output` is what the model was sent. */
export async function callThrough(mcp, name, args = {}, { idleTimeoutMs, ...options } = {}) {
  const tools = await mcpTools(mcp, { needsApproval: false, idleTimeoutMs });
  const { thread, server, warnings } = threadOn([reply.functionCall(name, args), 'Done'], { tools, ...options });
  const events = [];
  for await (const event of thread.send('Go')) events.push(event);
  const { isError, error } = events.find(({ type }) => type === 'tool.result');
  const progress = events.filter(({ type }) => type === 'tool.progress').map(({ data }) => data);
  return { output: server.requests[1].body.input.at(-1).output, isError, error, progress, warnings, thread };
}
