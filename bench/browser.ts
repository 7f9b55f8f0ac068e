// Stands for the page at the far end of a relay.
import { once } from 'node:events';
import { get } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { readTurn } from '../dist/page.js';

/** The text that the application on `port` relays for a model, in any of the protocols, and the size of the body. */
export async function visit(port: number, model: string): Promise<{ text: string; bytes: number }> {
  const [reply] = await once(get(`http://127.0.0.1:${port}/${encodeURIComponent(model)}`), 'response');
  const body = await buffer(reply);
  const events = [...body.toString().matchAll(/^data: (\{.*)$/gm)].map(([, data = '']) => JSON.parse(data));
  let text = '';
  if (events[0]?.type === 'turn') for await (const piece of readTurn(new Response(body)).text()) text += piece;
  for (const { type, delta } of events)
    if (type === 'response.output_text.delta' || type === 'text-delta') text += delta;
  return { text, bytes: body.length };
}
