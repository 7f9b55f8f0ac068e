// Looks a response up, lists its input and deletes it, on a scripted server: npx tsx examples/stored-responses.ts
import { ResponsesClient } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';

const client = new ResponsesClient(scriptedServer(['Noted: five things.']).clientOptions);

const input = ['tea', 'rice', 'salt', 'limes', 'oil'].map((content) => ({ role: 'user' as const, content }));
const { id } = await client.create({ model: 'scripted', input, store: true });
console.log((await client.retrieve(id)).output_text);

// Two items to a page, so this loop makes three requests.
for await (const item of client.inputItems(id, { order: 'asc', limit: 2 })) {
  if (item.type === 'message') console.log(item.role, JSON.stringify(item.content));
}

console.log(await client.delete(id));
