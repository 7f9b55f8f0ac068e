import { readFileSync } from 'node:fs';
import { mcpTools } from 'responses-client/mcp';
import { reply } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { fakeMcp, threadOn } from '../mcp/support.ts';
import { ajv, samplesOf, spellings } from './schema-samples.ts';

const servers = JSON.parse(readFileSync('../shared/mcp/tools.json', 'utf8'));

describe.each(Object.entries(servers))('%s', (_, list) => {
  const plain = list.filter(({ execution }) => execution?.taskSupport !== 'required');

  test('every tool that is no task is offered under its own name, in one request', async () => {
    const warnings = [];
    const tools = await mcpTools(fakeMcp(list), { onWarning: (warning) => warnings.push(warning) });
    const { thread, server } = threadOn(['Hello'], { tools });
    await thread.send('Go').final();
    expect(server.requests[0].body.tools.map(({ name }) => name)).toEqual(plain.map(({ name }) => name));
    expect(warnings).toHaveLength(list.length - plain.length);
  });

  test.each(plain)('$name: each argument can be written, and reaches the server with nothing added', async (tool) => {
    const mcp = fakeMcp([tool]);
    const tools = await mcpTools(mcp, { needsApproval: false });
    const { strict, parameters: sent } = tools[0].definition;
    const { $schema, ...own } = tool.inputSchema;
    const meant = samplesOf(own, own).filter((sample) => ajv.validate(own, sample));
    const written = meant.map((value) => (strict ? spellings(value, sent, sent)[0] : value));
    expect(meant).not.toEqual([]);
    expect(meant.filter((_, at) => !written[at] || !ajv.validate(sent, written[at]))).toEqual([]);

    const calls = written.map((args) => reply.functionCall(tool.name, args));
    await threadOn([calls, 'Done'], { tools, toolConcurrency: 1 }).thread.send('Go').final();
    expect(mcp.calls.map((call) => call.arguments)).toEqual(meant);
  });
});

test('most tools are strict, but not those where null clears or where keys are free', async () => {
  const lists = await Promise.all(Object.values(servers).map((list) => mcpTools(fakeMcp(list), { onWarning() {} })));
  const definitions = lists.flat().map(({ definition }) => definition);
  const lax = definitions.filter(({ strict }) => !strict).map(({ name }) => name);
  expect(lax).toEqual(expect.arrayContaining(['issue_write', 'browser_emulate_media', 'actions_run_trigger']));
  expect(lax.length).toBeLessThan(definitions.length / 10);
});
