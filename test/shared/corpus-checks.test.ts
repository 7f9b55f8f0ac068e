import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { checkEvent, checkResponse } from '../../src/protocol/check.ts';

const read = (file) => readFileSync(`../shared/${file}`, 'utf8');
const filesIn = (folder) => readdirSync(`../shared/${folder}`).map((name) => `${folder}/${name}`);

const captures = filesIn('interop/captures')
  .flatMap(filesIn)
  .filter((file) => file.includes('/responses-'));
const streams = [...filesIn('corpus/streams'), ...captures].filter((file) => file.endsWith('.sse'));
const bodies = [...filesIn('corpus/responses'), ...captures].filter(
  (file) => file.endsWith('.json') && 'output' in JSON.parse(read(file)),
);

/** The fields that really are odd: a date where seconds belong, and text where settings belong. */
const ODD_FIELDS = {
  'corpus/streams/vllm-text.sse': ['response.created_at'],
  'corpus/responses/vllm-text.json': ['created_at'],
  'corpus/responses/vllm-function-call.json': ['created_at'],
  'corpus/responses/mistralrs-reasoning-string.json': ['reasoning'],
};

function warnedFields(check, values) {
  const fields = new Set();
  for (const value of values) check(value, ({ message }) => fields.add(message.split('"')[1]));
  return [...fields];
}

test.each(streams)('every event of %s passes', (file) => {
  const events = [...read(file).matchAll(/^data: ?(\{.*)$/gm)].map((match) => JSON.parse(match[1]));
  expect(events).not.toHaveLength(0);
  expect(warnedFields(checkEvent, events)).toEqual(ODD_FIELDS[file] ?? []);
});

test.each(bodies)('%s passes', (file) => {
  expect(warnedFields(checkResponse, [JSON.parse(read(file))])).toEqual(ODD_FIELDS[file] ?? []);
});
