// Runs a tool turn on a server that has only Chat Completions: npx tsx examples/bridge.ts
// For a real server, set CHAT_BASE_URL and CHAT_MODEL, and CHAT_API_KEY if it needs one.
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { createBridge } from 'responses-client/bridge';
import { z } from 'zod';

const { CHAT_BASE_URL, CHAT_MODEL, CHAT_API_KEY } = process.env;
const baseURL = CHAT_BASE_URL || 'http://127.0.0.1:0/v1';
if (!CHAT_BASE_URL)
  console.log('These replies are scripted: no model is running. For a real one, set CHAT_BASE_URL.\n');

/** Stands in for a Chat server: it asks for the weather, then reports it. */
async function scriptedChat(url: string, { body }: RequestInit): Promise<Response> {
  const roles: string[] = JSON.parse(String(body)).messages.map(({ role }: { role: string }) => role);
  console.log(`POST ${url} (${roles.join(', ')})`);
  const call = { index: 0, id: 'call_1', function: { name: 'get_weather', arguments: '{"city":"Paris"}' } };
  const choices = roles.includes('tool')
    ? [{ delta: { content: 'It is 18 °C ' } }, { delta: { content: 'and sunny in Paris.' }, finish_reason: 'stop' }]
    : [
        { delta: { reasoning_content: 'I should look.' } },
        { delta: { tool_calls: [call] }, finish_reason: 'tool_calls' },
      ];
  return new Response(choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join(''));
}

const bridge = createBridge({ baseURL, apiKey: CHAT_API_KEY, fetch: CHAT_BASE_URL ? undefined : scriptedChat });
const client = new ResponsesClient({ baseURL, fetch: bridge });

// A model's text could hold escape sequences, which a terminal would obey.
const print = (text: string) => process.stdout.write(text.replace(/[^\P{Cc}\n\t]/gu, ''));

const weather = defineTool({
  name: 'get_weather',
  description: 'The current weather in a city',
  parameters: z.object({ city: z.string() }),
  execute({ city }) {
    print(`get_weather(${city})\n`);
    return '18 °C and sunny';
  },
});

const thread = new Thread(client, { model: CHAT_MODEL || 'scripted', tools: [weather] });
for await (const event of thread.send('What is the weather in Paris?')) {
  if (event.type === 'response.output_text.delta') print(event.delta);
}
print('\n');
