// Reads one very heavy response, and prints how that ended. It is run in a process of its own, under a small heap.
// usage: heavy-streams.ts KIND COUNT
import { ResponsesClient } from 'responses-client';
import { added, completed, created, delta, done, frame, message, responseOf } from '../support/wire.ts';

const [kind, given] = process.argv.slice(2);
const count = Number(given);

/** `value` as JSON, with its one "…" replaced by `piece` many times over. It is never whole in memory. */
function* repeating(text: string, piece: string, times: number) {
  const [before, after] = text.split('"…"');
  yield before;
  for (let left = times; left > 0; left -= 50) {
    yield Array(Math.min(left, 50)).fill(piece).join() + (left > 50 ? ',' : '');
  }
  yield after;
}

const top = (token) => ({ token, logprob: -1.2345678, bytes: [...Buffer.from(token)] });
const logprob = { ...top('語'), top_logprobs: Array.from({ length: 20 }, (_, rank) => top(` w${rank}`)) };
const scoredPart = () => ({ type: 'output_text', text: ' word'.repeat(count), annotations: [], logprobs: ['…'] });
const scoredMessage = () => ({ ...message(''), content: [scoredPart()] });
const scored = (text) => repeating(text, JSON.stringify(logprob), count);
const at = { item_id: 'msg_1', output_index: 0, content_index: 0 };

function* deltas(text: string) {
  yield frame(created());
  const batch =
    `data: ${JSON.stringify({ type: 'response.output_text.delta', output_index: 0, content_index: 0, delta: text })}\n\n`.repeat(
      500,
    );
  for (let sent = 0; sent < count; sent += 500) yield batch;
  yield frame(completed());
}

function* previews(first: number) {
  yield frame({ ...created(), sequence_number: 0 });
  const partial_image_b64 = 'A'.repeat(3_000_000);
  for (let index = 0; index < count; index++) {
    const type = 'response.image_generation_call.partial_image';
    yield frame({
      type,
      sequence_number: first + index,
      output_index: 1,
      partial_image_index: index,
      partial_image_b64,
    });
  }
  yield frame(completed([message('Done')]));
}

const BODIES = {
  tiny: () => deltas('ab'),
  wide: () => deltas('語'.repeat(100)),
  previews: () => previews(1),
  'previews-after-gap': () => previews(2),
  *logprobs() {
    let number = 0;
    const next = (event) => frame({ ...event, sequence_number: number++ });
    yield next(created());
    yield next(added({ ...message(''), content: [] }, 0));
    for (let index = 0; index < count; index++) yield next({ ...delta(' word'), logprobs: [logprob] });
    yield* scored(next({ ...scoredPart(), ...at, type: 'response.output_text.done' }));
    yield* scored(next({ type: 'response.content_part.done', ...at, part: scoredPart() }));
    yield* scored(next(done(scoredMessage(), 0)));
    yield* scored(next(completed([scoredMessage()])));
  },
  *'logprobs-at-end'() {
    yield frame(created());
    yield* scored(frame({ ...scoredPart(), ...at, type: 'response.output_text.done' }));
    yield* scored(frame({ type: 'response.content_part.done', ...at, part: scoredPart() }));
    yield* scored(frame(done(scoredMessage(), 0)));
    yield* scored(frame(completed([scoredMessage()])));
  },
  'logprobs-json': () => scored(JSON.stringify(responseOf([scoredMessage()]))),
};

function* bytesOf(texts) {
  for (const text of texts) {
    // Node keeps a text of megabytes outside the heap, but not one that a socket has cut into pieces.
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += 65_536) yield bytes.subarray(at, at + 65_536);
  }
}

const fetch = async () => new Response(ReadableStream.from(bytesOf(BODIES[kind]())));
const client = new ResponsesClient({ baseURL: 'http://127.0.0.1:0/v1', fetch });
const params = { model: 'm', input: 'Hi' };
try {
  let length = 0;
  if (kind === 'logprobs-json') length = (await client.create(params)).output_text.length;
  else for await (const text of client.stream(params).text()) length += text.length;
  console.log(`answer ${length}`);
} catch (error) {
  console.log(error.kind ?? error);
}
