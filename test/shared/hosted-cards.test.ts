import { readdirSync, readFileSync } from 'node:fs';
import { readStream } from 'responses-client';
import { hostedCards, renderCard } from 'responses-client/cards';
import { expect, test } from 'vitest';

const read = (file) => readFileSync(`../shared/corpus/${file}`, 'utf8');
const BUILT_IN = /"type": ?"((?!function_call|custom_tool_call)\w+_call|mcp_list_tools|mcp_approval_request|program)"/;
const recordingsIn = (folder) =>
  readdirSync(`../shared/corpus/${folder}`)
    .map((name) => `${folder}/${name}`)
    .filter((file) => BUILT_IN.test(read(file)));

/** For each type of item, the text in it that its card has to show. */
const FACTS = {
  web_search_call: ({ action = {} }) => [
    ...(action.queries ?? [action.query]),
    action.url,
    action.pattern,
    ...(action.sources ?? []).map((source) => source.url),
  ],
  file_search_call: (item) => [...item.queries, ...(item.results ?? []).map((result) => result.filename)],
  code_interpreter_call: (item) => [item.code, item.arguments, ...(item.outputs ?? []).map((output) => output.logs)],
  shell_call: (item, items) => [
    ...item.action.commands,
    ...items
      .filter(({ type, call_id }) => type === 'shell_call_output' && call_id === item.call_id)
      .flatMap(({ output }) => output.flatMap((run) => [run.stdout, run.stderr])),
  ],
  local_shell_call: (item) => item.action.command,
  apply_patch_call: ({ operation }) => [operation.path, operation.diff],
  mcp_call: (item) => [item.server_label, item.name, item.output],
  mcp_approval_request: (item) => [item.server_label, item.name, item.arguments],
  mcp_list_tools: (item) => item.tools.map((tool) => tool.name),
  image_generation_call: (item) => [item.revised_prompt],
  x_search_call: (item) => [item.name, item.arguments],
  tool_search_call: (item) => [JSON.stringify(item.arguments)],
  computer_call: (item) => [item.action.type],
  program: (item) => [item.code],
};

function awaitsAnswer({ type, call_id }, items) {
  if (type === 'mcp_approval_request') return true;
  return Boolean(call_id) && !items.some((other) => other.call_id === call_id && other.type.endsWith('_output'));
}

function check(items) {
  const cards = hostedCards(items);
  expect(cards.map((card) => card.item)).toEqual(items.filter((item) => item.type in FACTS));
  expect(cards).not.toHaveLength(0);
  for (const { item, call, result } of cards) {
    expect(call.title).not.toBe(item.type);
    expect(result === undefined, `${item.type} is pending`).toBe(awaitsAnswer(item, items));
    expect(result).not.toEqual({ card: 'generic' });
    const drawn = [{ call }, { call, result }].map((card) => renderCard(card, { color: false, maxLines: Infinity }));
    const facts = FACTS[item.type](item, items).flatMap((fact) => fact?.split(/\r?\n/) ?? []);
    expect(facts.filter((line) => !drawn.join('\n').includes(line))).toEqual([]);
  }
}

test.each([...recordingsIn('responses'), ...recordingsIn('requests')])('%s has its cards', (file) => {
  const body = JSON.parse(read(file));
  check(body.output ?? body.input);
});

test.each(recordingsIn('streams'))('%s has its cards, at every event and at the end', async (file) => {
  const stream = readStream([read(file)]);
  for await (const _ of stream) {
    for (const { item, call, result } of hostedCards(stream.snapshot.output)) {
      expect(call.title).not.toBe(item.type);
      if (item.status === 'in_progress') expect(result).toBeUndefined();
    }
  }
  check((await stream.final()).output);
});
