// The application in a relay's sample. Its browsers are in the server's process, so that their reading is not counted.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { json } from 'node:stream/consumers';

/** Serves `relay(model, response)`, and gives a function that has browsers visit it and returns the text that each saw. */
export async function serve(relay, baseURL, sample) {
  const app = createServer((incoming, outgoing) => relay(decodeURIComponent(incoming.url.slice(1)), outgoing));
  await once(app.listen(0, '127.0.0.1'), 'listening');
  return async (model, count) => {
    const order = request(`${baseURL}/visit`, { method: 'POST' });
    order.end(JSON.stringify({ model, count, port: app.address().port }));
    const visits = await json((await once(order, 'response'))[0]);
    sample.bytes = visits[0].bytes;
    return visits.map(({ text }) => text);
  };
}

/** Writes a web `Response` to a Node one, as a framework does. Every contender gets the same. */
export async function writeWeb(outgoing, { status, headers, body }) {
  outgoing.writeHead(status, Object.fromEntries(headers));
  for await (const chunk of body) if (!outgoing.write(chunk)) await once(outgoing, 'drain');
  outgoing.end();
}
