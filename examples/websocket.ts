// Runs concurrent requests and a thread over one WebSocket, on a scripted server: npx tsx examples/websocket.ts
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import * as z from 'zod';
import { socketFront } from './support/socket-front.ts';

const server = scriptedServer(({ body }) => `A line about ${body.input}.`, { delayMs: 15 });
const front = await socketFront(server);
const model = 'scripted';

const socket = await new ResponsesClient({ baseURL: front.baseURL }).connect();
try {
  const lines = await Promise.all(['rain', 'snow', 'fog'].map((input) => socket.create({ model, input })));
  for (const { output_text } of lines) console.log(output_text);

  const weather = defineTool({
    name: 'get_weather',
    description: 'The current weather in a city',
    parameters: z.object({ city: z.string() }),
    execute: ({ city }) => `18 °C and sunny in ${city}`,
  });
  server.enqueue(reply.functionCall('get_weather', { city: 'Paris' }), 'It is 18 °C and sunny in Paris.');
  // With `chain`, each step sends only what is new.
  const thread = new Thread(socket, { model, tools: [weather], chain: true });
  console.log((await thread.send('What is the weather in Paris?').final()).text);
} finally {
  socket.close();
  front.close();
}
