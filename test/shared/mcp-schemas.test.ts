import { readFileSync } from 'node:fs';
import { ResponsesClient } from 'responses-client';
import { defineTool, Thread } from 'responses-client/agent';
import { reply, scriptedServer } from 'responses-client/testing';
import { expect, test } from 'vitest';
import { ajv, samplesOf, spellings } from './schema-samples.ts';

const servers = JSON.parse(readFileSync('../shared/mcp/tools.json', 'utf8'));

function toolFor(options) {
  try {
    return defineTool(options);
  } catch (error) {
    if (error.code !== 'not_strict') throw error;
    return defineTool({ ...options, strict: false });
  }
}

/** What arrived, less the keys that were not meant. Those may only be defaults. */
function withoutDefaults(arrived, meant, defaults) {
  if (arrived === null || typeof arrived !== 'object') return arrived;
  if (Array.isArray(arrived)) return arrived.map((item, at) => withoutDefaults(item, meant[at], defaults));
  const kept = Object.entries(arrived).filter(
    ([key, value]) => key in meant || !defaults.has(`${key} ${JSON.stringify(value)}`),
  );
  return Object.fromEntries(kept.map(([key, value]) => [key, withoutDefaults(value, meant[key] ?? {}, defaults)]));
}

const tools = Object.entries(servers).flatMap(([server, list]) =>
  list.map((tool) => [server, tool.name, tool.inputSchema]),
);

test.each(tools)('%s, %s: each argument can be written, and reaches execute unchanged', async (_, __, parameters) => {
  const arrived = [];
  const tool = toolFor({ name: 'tool', parameters, execute: (args) => void arrived.push(args) });
  const { strict, parameters: sent } = tool.definition;
  const { $schema, ...own } = parameters;
  const samples = samplesOf(parameters, parameters);
  const meant = samples.filter((sample) => ajv.validate(own, sample));
  expect(new Set(meant.flatMap(Object.keys))).toEqual(new Set(samples.flatMap(Object.keys)));

  const written = meant.map((value) => (strict ? spellings(value, sent, sent)[0] : value));
  expect(meant.filter((_, at) => !written[at] || !ajv.validate(sent, written[at]))).toEqual([]);

  const server = scriptedServer([written.map((args) => reply.functionCall('tool', args)), 'Done']);
  const options = { model: 'm', tools: [tool], toolConcurrency: 1 };
  await new Thread(new ResponsesClient(server.clientOptions), options).send('Go').final();
  const defaults = new Set();
  JSON.stringify(
    parameters,
    (key, value) => (value?.default === undefined || defaults.add(`${key} ${JSON.stringify(value.default)}`)) && value,
  );
  expect(arrived.map((args, at) => withoutDefaults(args, meant[at], defaults))).toEqual(meant);
});
