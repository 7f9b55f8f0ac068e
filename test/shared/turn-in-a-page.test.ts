import { readdirSync, readFileSync } from 'node:fs';
import { readStream } from 'responses-client';
import { defineTool, threadTool } from 'responses-client/agent';
import { readTurn } from 'responses-client/page';
import { relayTurn } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { collect, connect, setup } from '../agent/setup.ts';

const CORPUS = '../shared/corpus';
const RESULT = 'What the tool gave';

const recordings = await Promise.all(
  ['streams', 'responses'].flatMap((folder) =>
    readdirSync(`${CORPUS}/${folder}`)
      .filter((name) => !name.includes('-endpoint-'))
      .map((name) => recording(`${folder}/${name}`)),
  ),
);

async function recording(file) {
  const body = readFileSync(`${CORPUS}/${file}`, 'utf8');
  const headers = { 'content-type': file.endsWith('.sse') ? 'text/event-stream' : 'application/json' };
  const answer = () => new Response(body, { headers });
  const response = await readStream(answer())
    .final()
    .catch(({ partial }) => partial);
  return { file, answer, output: response?.output ?? [] };
}

const stringsIn = (value) => (typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn));
const textsOf = (parts) => (Array.isArray(parts) ? parts.map((part) => part.text) : []);

/** By kind, the strings of an item that are for the model alone. */
function secretsOf(item, { summary }) {
  const isOpen = /^(web_search|image_generation)_call$/.test(item.type);
  return {
    ciphertext: [item.encrypted_content, item.signature],
    reasoning: item.type === 'reasoning' ? [textsOf(item.content), summary ? [] : textsOf(item.summary)] : [],
    result: isOpen ? [] : [item.output, item.outputs, item.results, item.result, item.tools, item.error],
  };
}

/** The start of each secret, as it would be on the wire. What the model went on to say or to pass to a tool is none. */
function secretsIn(output, asked) {
  const said = JSON.stringify(
    output.map((item) => [
      item.type === 'message' ? item.content : asked.summary && item.summary,
      [item.name, item.arguments, item.action, item.code, item.queries],
    ]),
  );
  return output.flatMap((item) =>
    Object.entries(secretsOf(item, asked)).flatMap(([kind, values]) =>
      stringsIn(values)
        .filter((text) => text.length >= 12)
        .map((text) => ({ kind, start: JSON.stringify(text.slice(0, 40)).slice(1, -1) }))
        .filter(({ start }) => !said.includes(start)),
    ),
  );
}

function toolsFor(output) {
  const calls = output.filter(({ type }) => /^(function|custom_tool)_call$/.test(type));
  const named = [...new Map(calls.map((call) => [call.name, call])).values()].map(({ type, name }) =>
    defineTool({
      name,
      ...(type === 'function_call' ? { parameters: { type: 'object' }, strict: false } : { type: 'custom' }),
      execute: () => RESULT,
    }),
  );
  const ran = [{ stdout: RESULT, stderr: '', outcome: { type: 'exit', exit_code: 0 } }];
  const builtIn = [
    { type: 'shell', execute: () => ran },
    { type: 'apply_patch', execute: () => RESULT },
  ].filter(({ type }) => !calls.some(({ name }) => name === type));
  return [...named, ...builtIn.map((tool) => defineTool({ ...tool, native: true, needsApproval: false }))];
}

/** Relays a turn, and gives what was on the wire and what a page made of it. */
async function relayed(turn, options) {
  const wire = await relayTurn(turn, options).text();
  const page = readTurn(new Response(wire));
  const changes = [];
  await (async () => {
    for await (const change of page) changes.push(change);
  })().catch(() => {});
  const ending = await page.final().catch((error) => error);
  // Text comes in pieces, so a secret would not be found whole in the frames.
  const pieces = changes.map((change) => change.text ?? change.data?.text ?? '').join('');
  return { seen: wire + JSON.stringify(pieces), changes, ending, snapshot: page.snapshot, wire };
}

describe.each([{ summary: false }, { summary: true }])('with summary: $summary', (asked) => {
  test.each(recordings)('a page ends with the transcript of $file, and no more', async ({ answer, output }) => {
    const options = { tools: toolsFor(output), ...(asked.summary && { reasoning: { summary: 'auto' } }) };
    const { thread, server, restore } = setup(() => 'Fine', options, { strict: false });
    server.enqueue(answer());
    const turn = thread.send('Go');
    const { seen, changes, ending, snapshot, wire } = await relayed(turn);

    const own = await turn.final().catch((error) => error);
    expect([ending.kind, ending.text]).toEqual([own.kind, own.text]);
    expect(snapshot).toEqual(thread.transcript());
    expect(snapshot).toEqual(restore().transcript());
    expect(secretsIn(output, asked).filter(({ start }) => seen.includes(start))).toEqual([]);
    expect(seen).not.toContain(RESULT);
    if (own.kind) return;

    const identity = ({ key, type, name }) => [key, type, name];
    const announced = changes.flatMap(({ entry }) => (entry && entry.text?.trim() !== '' ? [identity(entry)] : []));
    const spoken = changes.filter(({ type, text }) => type === 'text' && text.trim()).map(({ key }) => key);
    expect(snapshot.map(identity)).toEqual(expect.arrayContaining(announced));
    expect(snapshot.map(({ key }) => key)).toEqual(expect.arrayContaining([...new Set(spoken)]));
    await collect(readTurn(new Response(wire)).text());
  });
});

test.each(recordings)("a sub-agent's progress has nothing secret of $file", async ({ answer, output }) => {
  const child = connect(() => 'Fine', { strict: false });
  child.server.enqueue(answer());
  const helper = threadTool({ name: 'helper', client: child.client, options: { model: 'm', tools: toolsFor(output) } });
  const { thread } = setup([reply.functionCall('helper', { task: 'Go' }), 'Done'], { tools: [helper] });
  const { seen, ending } = await relayed(thread.send('Go'), { results: ['helper'] });
  expect(ending.status).toBe(thread.pending.length > 0 ? 'awaiting_approval' : 'completed');
  expect(secretsIn(output, { summary: false }).filter(({ start }) => seen.includes(start))).toEqual([]);
});

test('the recordings hold every kind of secret that the check looks for', () => {
  const kinds = recordings.flatMap(({ output }) => secretsIn(output, { summary: true })).map(({ kind }) => kind);
  expect(new Set(kinds)).toEqual(new Set(['ciphertext', 'reasoning', 'result']));
});
