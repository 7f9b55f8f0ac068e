import { readdirSync, readFileSync } from 'node:fs';
import { readStream } from 'responses-client';
import { relay } from 'responses-client/relay';
import { expect, test, vi } from 'vitest';

const FOLDER = '../shared/corpus/streams';
const files = readdirSync(FOLDER).filter((name) => name.endsWith('.sse'));

const WITHHELD = new Set(
  'instructions tools tool_choice metadata encrypted_content obfuscation sequence_number results outputs user'.split(
    ' ',
  ),
);

/** All that a page would show. */
async function outcomeOf(source) {
  const stream = readStream(source);
  let streamed = '';
  let error;
  try {
    for await (const text of stream.text()) streamed += text;
  } catch (thrown) {
    error = thrown;
  }
  const { output, output_text, usage, status } = error?.partial ?? stream.snapshot;
  const items = output.map((item) => ({
    type: item.type,
    id: item.id,
    ...(/^(function|custom_tool|mcp)_call$/.test(item.type) && {
      call: [item.call_id, item.name, item.arguments, item.input],
    }),
    ...(/^(message|reasoning)$/.test(item.type) && {
      parts: [...(item.content ?? []), ...(item.summary ?? [])].map((part) => [
        part.text ?? part.refusal,
        part.annotations?.map((annotation) => annotation.url ?? annotation.file_id),
      ]),
    }),
  }));
  const ending = error ? [error.kind, error.retryable] : status;
  return { streamed, output_text, items, ending, tokens: usage?.total_tokens };
}

/** The withheld fields that have a value, at any depth of any event. */
function leaksIn(wire) {
  const leaks = new Set();
  for (const [, data] of wire.matchAll(/^data: ?(\{.*)$/gm)) {
    JSON.parse(data, (key, value) => {
      if (WITHHELD.has(key) && value !== null && value.length !== 0) leaks.add(key);
      return value;
    });
  }
  return [...leaks];
}

test.each(files)('%s reads the same through a relay, less what is withheld', async (file) => {
  const recorded = readFileSync(`${FOLDER}/${file}`, 'utf8');
  const onError = vi.fn();
  const wire = await relay(readStream(recorded), {
    onError,
    include: ['reasoning.summary', 'reasoning.content'],
  }).text();
  expect(await outcomeOf(wire)).toEqual(await outcomeOf(recorded));
  expect(leaksIn(wire)).toEqual([]);
  for (const [error] of onError.mock.calls) expect(wire).not.toContain(error.message.slice(-30));
});

test.each(files)('%s is read through text() with no error of its own', async (file) => {
  const recorded = readFileSync(`${FOLDER}/${file}`, 'utf8');
  const final = await readStream(recorded)
    .final()
    .catch((error) => error);
  for (const source of [recorded, await relay(readStream(recorded)).text()]) {
    const { ending, streamed, output_text } = await outcomeOf(source);
    expect([ending, streamed]).toEqual([final.kind ? [final.kind, final.retryable] : final.status, output_text]);
  }
});

test('the recordings hold every field that the check looks for', () => {
  const found = files.flatMap((file) => leaksIn(readFileSync(`${FOLDER}/${file}`, 'utf8')));
  expect(new Set(found)).toEqual(WITHHELD);
});
