import fc from 'fast-check';
import { ResponseAccumulator, ResponsesClient, readStream } from 'responses-client';
import { expect } from 'vitest';
import { eventsOf } from '../../src/emit/events-of.ts';
import { arbitraryResponse, arbitrarySplit } from '../emit/arbitrary-response.ts';
import { bodyOf, damagedEvents, expectRefusal, jsonOf } from '../support/damage.ts';
import { fuzz } from '../support/fuzz.ts';
import { collect, frames } from '../support/wire.ts';

/** What a reader of `text()` ends up with. */
async function outcomeOf(stream) {
  let shown = '';
  try {
    for await (const text of stream.text()) shown += text;
    const { status, output_text } = await stream.final();
    expect(['completed', 'incomplete']).toContain(status);
    return { shown, status, output_text };
  } catch (error) {
    return { shown, kind: expectRefusal(error).kind, output_text: error.partial?.output_text };
  }
}

const position = fc.noBias(fc.nat());
const noise = fc.oneof(
  fc.constantFrom(
    '',
    '\n',
    '\r',
    '\n\n',
    '\r\n',
    ':',
    'data:',
    'event: error\n',
    '\ndata: [DONE]\n\n',
    '\uFEFF',
    '{',
    '"',
  ),
  fc.uint8Array({ maxLength: 4 }),
);
const edits = fc.array(fc.tuple(position, fc.nat(40), noise), { maxLength: 3 });

fuzz(
  'damaged bytes give a result or a refusal, and the same one however they are split',
  fc.asyncProperty(damagedEvents, edits, fc.array(position), async (events, splices, cuts) => {
    let bytes = Buffer.from(bodyOf(events));
    for (const [at, length, text] of splices) {
      const start = at % (bytes.length + 1);
      bytes = Buffer.concat([bytes.subarray(0, start), Buffer.from(text), bytes.subarray(start + length)]);
    }
    const edges = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
    const chunks = edges.slice(1).map((end, i) => bytes.subarray(edges[i], end));
    expect(await outcomeOf(readStream(chunks))).toEqual(await outcomeOf(readStream(bytes)));
  }),
);

function freeze(root) {
  for (const pending = [root]; pending.length > 0; ) {
    const value = pending.pop();
    if (!Object.isFrozen(value)) pending.push(...Object.values(Object.freeze(value)));
  }
  return root;
}

fuzz(
  'damaged events are folded or refused, and no event or snapshot is changed',
  fc.property(damagedEvents, (events) => {
    const accumulator = new ResponseAccumulator({ onWarning() {} });
    for (const event of events) {
      try {
        accumulator.add(freeze(JSON.parse(jsonOf(event))));
        if (accumulator.ended) accumulator.final();
      } catch (error) {
        expectRefusal(error);
      }
      expect(freeze(accumulator.snapshot).output.every((item) => typeof item.type === 'string')).toBe(true);
    }
  }),
);

fuzz(
  'a damaged JSON reply gives a result or a refusal, streamed or not',
  fc.asyncProperty(damagedEvents, fc.constantFrom(200, 400), async (events, status) => {
    const body = jsonOf(events.at(-1).response ?? events.at(-1));
    const fetch = async () => new Response(body, { status });
    const client = new ResponsesClient({ baseURL: 'http://127.0.0.1/v1', fetch, maxRetries: 0, onWarning() {} });
    await client.create({ model: 'm', input: 'Hi' }).catch(expectRefusal);
    await outcomeOf(client.stream({ model: 'm', input: 'Hi' }));
  }),
);

const LOSSES = [/created|progress/, /item\.added/, /part\.added/, /\.delta/, /text\.done/, /part\.done/, /item\.done/];
const omissions = fc.subarray(['sequence_number', 'output_index', 'item_id', 'content_index']);

fuzz(
  'text() gives the whole text once, whichever events and indexes a server leaves out',
  fc.asyncProperty(
    arbitraryResponse,
    arbitrarySplit,
    fc.constantFrom(...LOSSES),
    omissions,
    async (response, split, lost, keys) => {
      const events = eventsOf(response, { split })
        .filter(({ type }) => !lost.test(type))
        .map((event) => Object.fromEntries(Object.entries(event).filter(([key]) => !keys.includes(key))));
      const stream = readStream(frames(events));
      expect((await collect(stream.text())).join('')).toBe((await stream.final()).output_text);
    },
  ),
);
