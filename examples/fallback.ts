// A turn that loses its server halfway, and goes on with a spare. Run: npx tsx examples/fallback.ts
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { fallback } from 'responses-client/middleware';
import { reply, scriptedServer } from 'responses-client/testing';

const main = await scriptedServer([reply.functionCall('book_table')]).listen();
const spare = await scriptedServer(['Your table is booked for eight.']).listen();

const client = new ResponsesClient({
  ...main.clientOptions,
  maxRetries: 1,
  middleware: [fallback({ client: new ResponsesClient(spare.clientOptions), model: 'small' })],
  onWarning: ({ code, message }) => console.log(`${code}: ${message}`),
});
const bookTable = defineTool({
  name: 'book_table',
  async execute() {
    console.log('Booking a table. Meanwhile the main server goes down.');
    await main.close();
    return 'Booked for 20:00.';
  },
});

const { text, responses } = await new Thread(client, { model: 'big', tools: [bookTable] })
  .send('A table, please.')
  .final();
console.log(`${text} (${responses.map(({ model }) => model).join(', then ')})`);
await spare.close();
