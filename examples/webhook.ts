// Receives a signed webhook and refuses a forged one, on a scripted server: npx tsx examples/webhook.ts
import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { ResponsesClient, ResponsesError, verifyWebhook } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';

const client = new ResponsesClient(scriptedServer(['The report is ready.']).clientOptions);
const key = randomBytes(32);
const secret = `whsec_${key.toString('base64')}`;

const endpoint = createServer(async (request, response) => {
  try {
    // Anyone can post here, so the size is checked before the body is read.
    if (!(Number(request.headers['content-length']) <= 64 * 1024)) return void response.writeHead(413).end();
    const event = await verifyWebhook(await buffer(request), request.headers, { secret });
    if (event.type === 'response.completed') console.log((await client.retrieve(event.data.id)).output_text);
    response.writeHead(204).end();
  } catch (error) {
    // Any reply but a 2xx makes the sender try again, which is right for a failure of our own.
    const refused = error instanceof ResponsesError && error.kind === 'protocol';
    response.writeHead(refused ? 400 : 500).end(refused ? error.code : undefined);
  }
}).listen(0, '127.0.0.1');
await once(endpoint, 'listening');

/** Plays the sender's part. */
async function deliver(responseId: string, signingKey: Buffer): Promise<string> {
  const now = Math.floor(Date.now() / 1000);
  const body = JSON.stringify({ id: 'evt_1', type: 'response.completed', created_at: now, data: { id: responseId } });
  const signature = createHmac('sha256', signingKey).update(`wh_1.${now}.${body}`).digest('base64');
  const headers = { 'webhook-id': 'wh_1', 'webhook-timestamp': `${now}`, 'webhook-signature': `v1,${signature}` };
  const reply = await fetch(`http://127.0.0.1:${(endpoint.address() as AddressInfo).port}`, {
    method: 'POST',
    headers,
    body,
  });
  return `${reply.status} ${await reply.text()}`.trim();
}

try {
  const { id } = await client.create({ model: 'scripted', input: 'Write a report.', background: true });
  // A scripted job moves on only when it is polled.
  await client.wait(id);
  console.log('A signed delivery gets', await deliver(id, key));
  console.log('A forged delivery gets', await deliver(id, randomBytes(32)));
} finally {
  endpoint.close().closeAllConnections();
}
