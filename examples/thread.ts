// A thread with two tools, one of which needs approval, saved and restored on the way: npx tsx examples/thread.ts
import { defineTool, Thread, type Turn } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { z } from 'zod';
import { connect } from './support/connect.ts';

const { client, model, close } = await connect([
  reply.functionCall('get_weather', { city: 'Beijing' }),
  'It is 3 °C and snowing in Beijing.',
  reply.functionCall('book_taxi', { to: 'the airport', time: '07:30' }),
  'Your taxi comes at 07:30.',
]);

const weather = defineTool({
  name: 'get_weather',
  description: 'The current weather in a city',
  parameters: z.object({ city: z.string() }),
  execute: ({ city }) => ({ city, celsius: 3, sky: 'snow' }),
  presentCall: ({ city }) => ({ card: 'generic', title: `Weather in ${city}` }),
});

const taxi = defineTool({
  name: 'book_taxi',
  description: 'Books a taxi',
  parameters: z.object({ to: z.string(), time: z.string() }),
  needsApproval: true,
  execute: ({ time }) => `Booked for ${time}.`,
  presentCall: ({ to, time }) => ({ card: 'generic', title: `Taxi to ${to} at ${time}` }),
});

// A model's text could hold escape sequences, which a terminal would obey.
const print = (text: string) => process.stdout.write(text.replace(/[^\P{Cc}\n\t]/gu, ''));

async function show(turn: Turn) {
  for await (const event of turn) {
    if (event.type === 'response.output_text.delta') print(event.delta);
    if (event.type === 'tool.result') print(`[${event.card.call.title}] ${event.output}\n`);
  }
  const result = await turn.final();
  print(`${result.text && '\n'}(${result.status}, ${result.usage?.total_tokens ?? '?'} tokens)\n\n`);
  return result;
}

try {
  const options = { model, instructions: 'You help a traveller.', tools: [weather, taxi] };
  const thread = new Thread(client, options);
  print('> What is the weather in Beijing?\n');
  await show(thread.send('What is the weather in Beijing?'));

  print('> Book me a taxi to the airport for 07:30.\n');
  const { pending } = await show(thread.send('Book me a taxi to the airport for 07:30.'));

  // The save could rest in a database for days, and be opened by another process.
  const saved = JSON.stringify(thread);
  if (pending.length > 0) {
    print(`> Approved: ${pending.map(({ card }) => card.call.title).join(', ')}\n`);
    await show(Thread.restore(client, saved, options).decide({ approve: pending.map(({ key }) => key) }));
  }
} finally {
  await close();
}
