import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { json, loopback } from './loopback.ts';

/**
 * A WebSocket server that a test drives by hand. `next()` gives the next `response.create`, with a `send` that answers
 * on its lane. `answer`, if given, is called for each one instead. With `lanes: false` it ignores `stream_id`.
 */
export async function socketServer({ answer = undefined, lanes = true, ...options } = {}) {
  const http = await loopback(json({}, 404));
  const server = new WebSocketServer({ server: http.server, ...options });
  const frames = [];
  const handshakes = [];
  const peers = [];
  const arrivals = [];
  const arrival = (index) => {
    if (!arrivals[index]) {
      const slot = {};
      slot.promise = new Promise((resolve) => Object.assign(slot, { resolve }));
      arrivals[index] = slot;
    }
    return arrivals[index];
  };
  let taken = 0;

  server.on('connection', (peer, handshake) => {
    handshakes.push(handshake);
    peers.push(peer);
    peer.on('error', () => {});
    peer.on('message', (data) => {
      const frame = JSON.parse(String(data));
      const stream_id = lanes ? frame.stream_id : undefined;
      const send = (...events) => {
        for (const event of events.flat()) peer.send(JSON.stringify({ ...event, stream_id }));
      };
      const request = { frame, send, peer };
      arrival(frames.push(frame) - 1).resolve(request);
      answer?.(request);
    });
  });
  onTestFinished(() => {
    for (const peer of peers) peer.terminate();
  });

  return {
    ...http,
    frames,
    handshakes,
    peers,
    next: () => arrival(taken++).promise,
    /** Resolves once the client has read all that was sent, and the server all that the client sent in return. */
    async settle() {
      for (let trip = 0; trip < 2; trip++) await new Promise((resolve) => peers.at(-1).once('pong', resolve).ping());
    },
    connect: (clientOptions = {}) => http.client(clientOptions).connect(),
  };
}
