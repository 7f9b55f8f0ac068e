import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { readStream } from 'responses-client';
import type { ScriptedServer } from 'responses-client/testing';
import { WebSocketServer } from 'ws';

/** Puts a loopback WebSocket in front of a scripted server, which has none of its own. */
export async function socketFront(server: ScriptedServer): Promise<{ baseURL: string; close(): void }> {
  const front = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  front.on('connection', (peer) => {
    peer.on('message', async (data) => {
      const { type: _, stream_id, ...params } = JSON.parse(String(data));
      const send = (event: object) => peer.send(JSON.stringify({ ...event, stream_id }));
      const body = JSON.stringify({ ...params, stream: true });
      const reply = await server.fetch(`${server.baseURL}/responses`, { method: 'POST', body });
      if (reply.ok) for await (const event of readStream(reply)) send(event);
      else send({ type: 'error', status: reply.status, ...(await reply.json()) });
    });
  });
  await once(front, 'listening');
  return {
    baseURL: `http://127.0.0.1:${(front.address() as AddressInfo).port}/v1`,
    close() {
      for (const peer of front.clients) peer.terminate();
      front.close();
    },
  };
}
