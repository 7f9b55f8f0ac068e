// A chat page whose prompt and key stay on the server. It serves until stopped.
// Run: npx tsx examples/chat-page/server.ts [BASE_URL MODEL]   (PORT chooses the port)
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { build } from 'esbuild';
import { ResponsesClient } from 'responses-client';
import { relayTo } from 'responses-client/relay';
import { z } from 'zod';
import { scriptedModel } from './scripted-model.ts';

const INSTRUCTIONS = 'You are a concise assistant. Answer in plain text.';
const MAX_REQUEST_BYTES = 1_000_000;

// The page chooses what is said, but never the model, the instructions or a privileged role.
const Message = z.object({ role: z.enum(['user', 'assistant']), content: z.string() });
// llama.cpp refuses an assistant message that has no `type`.
const Messages = z.array(Message.transform((message) => ({ type: 'message' as const, ...message }))).min(1);

const [baseURL, model = 'scripted'] = process.argv.slice(2);
const client = new ResponsesClient(baseURL ? { baseURL } : scriptedModel.clientOptions);

const here = import.meta.dirname;
const bundle = await build({ entryPoints: [join(here, 'page.ts')], bundle: true, minify: true, write: false });
const files = new Map([
  ['/', { type: 'text/html', body: await readFile(join(here, 'index.html'), 'utf8') }],
  ['/page.js', { type: 'text/javascript', body: bundle.outputFiles[0]?.text }],
]);

async function chat(request: IncomingMessage, response: ServerResponse): Promise<void> {
  // A page on another site cannot send this content type without asking first.
  if (request.headers['content-type'] !== 'application/json') return refuse(response, 415, 'Send JSON.');
  if (!(Number(request.headers['content-length']) <= MAX_REQUEST_BYTES))
    return refuse(response, 413, 'The chat is too long. Reload the page to start another.');
  const { data: input } = Messages.safeParse(await json(request).catch(() => undefined));
  if (!input) return refuse(response, 400, 'Send a list of messages.');

  await relayTo(response, client.stream({ model, instructions: INSTRUCTIONS, input, store: false }), {
    onError: (error) => console.log(`${error.kind}: ${error.message}`),
  });
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message } }));
}

const server = createServer((request, response) => {
  if (request.method === 'POST' && request.url === '/chat') return chat(request, response);
  const file = files.get(request.url ?? '');
  if (!file) return refuse(response, 404, 'There is no such page.');
  response.writeHead(200, { 'content-type': `${file.type}; charset=utf-8` }).end(file.body);
});

server.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => {
  console.log(`Open http://127.0.0.1:${(server.address() as AddressInfo).port}/ and press Ctrl+C here to stop.`);
});
