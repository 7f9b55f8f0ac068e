import { defineTool, ToolError } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { collect, ofType, outputs, setup } from '../setup.ts';

/** One call to a tool named `t`, and all that came of it. */
async function call(tool, item = reply.functionCall('t'), options = {}) {
  const context = setup([item, 'Done'], { tools: [defineTool({ name: 't', ...tool })], ...options }, { strict: false });
  const [result] = ofType(await collect(context.thread.send('Go')), 'tool.result');
  return { ...context, result, told: outputs(context.input())[0] };
}

describe('what a function of a tool throws', () => {
  const PLACES = {
    execute: (fail) => ({ execute: fail }),
    needsApproval: (fail) => ({ needsApproval: fail, execute() {} }),
    render: (fail) => ({ execute() {}, output: { render: fail } }),
    presentationMeta: (fail) => ({ execute() {}, output: { presentationMeta: fail } }),
    toJSON: (fail) => ({ execute: () => ({ toJSON: fail }) }),
    'a refinement': (fail) => ({ parameters: z.object({}).refine(fail), execute() {} }),
  };
  const throwing = (error) => () => {
    throw error;
  };

  test.each(Object.entries(PLACES))('reaches only the application, from %s', async (_, tool) => {
    const error = new Error('postgres://shop:made-up-password@db');
    const { thread, told, result, warnings } = await call(tool(throwing(error)));
    expect(told).toMatch(/^Error: /);
    expect(told + JSON.stringify([thread, thread.cards()])).not.toContain('made-up-password');
    expect([result.error, result.error.cause]).toContain(error);
    expect(warnings).toEqual([{ code: 'tool_failed', message: expect.stringContaining('ToolError'), cause: error }]);
  });

  test.each(Object.entries(PLACES))('reaches the model if it is a ToolError, from %s', async (_, tool) => {
    const { told, warnings } = await call(tool(throwing(new ToolError('No such city.'))));
    expect([told, warnings]).toEqual([expect.stringMatching(/^Error: .*No such city\./), []]);
  });

  test('is known for a ToolError when it comes from another copy of the package', async () => {
    vi.resetModules();
    const other = await import('responses-client/agent');
    expect((await call({ execute: throwing(new other.ToolError('No such city.')) })).told).toBe('Error: No such city.');
  });
});

describe('inside a result, at any depth', () => {
  test('an error says that it is one, and only a ToolError says why', async () => {
    const leaky = Object.assign(new Error('made-up-password'), { toJSON: () => 'made-up-password' });
    const { told } = await call({ execute: () => ({ all: new Map([['a', [leaky, new ToolError('Sold out.')]]]) }) });
    expect(JSON.parse(told)).toEqual({ all: { a: ['Error: The reason is withheld.', 'Error: Sold out.'] } });
  });

  test('a promise is an error', async () => {
    const { told, result } = await call({ execute: () => ({ prices: ['tea'].map(async (name) => name) }) });
    expect([told, result.isError]).toEqual([expect.stringMatching(/^Error: The tool ran.*holds a promise/), true]);
  });
});

describe('a server that ignores tool_choice', () => {
  const listing = (...tools) => ({ type: 'allowed_tools', mode: 'auto', tools });

  test.each([
    ['none', false],
    [listing({ type: 'function', name: 'other' }), false],
    [listing({ type: 'mcp', name: 't' }), false],
    [{ type: 'function', name: 'other' }, false],
    [{ type: 'web_search' }, false],
    [listing({ type: 'web_search' }, { type: 'function', name: 't' }), true],
    [{ type: 'function', name: 't' }, true],
    ['required', true],
  ])('has its call under %j run: %s', async (tool_choice, runs) => {
    const execute = vi.fn(() => 'Ran');
    const { told } = await call({ execute }, undefined, { tool_choice });
    expect([execute.mock.calls.length, told]).toEqual(
      runs ? [1, 'Ran'] : [0, expect.stringMatching(/^Error: .*did not run/)],
    );
  });

  test('gets no approval asked for a call that was not allowed', async () => {
    const request = { type: 'mcp_approval_request', id: 'mcpr_1', server_label: 'crm', name: 'wipe', arguments: '{}' };
    const { thread, input } = await call({ execute() {} }, request, {
      tool_choice: listing({ type: 'mcp', server_label: 'docs' }),
    });
    expect([thread.pending, input().at(-1).approve]).toEqual([[], false]);
  });
});

describe('a custom tool', () => {
  const custom = (definition, syntax = 'regex') => ({
    type: 'custom',
    format: { type: 'grammar', syntax, definition },
    execute: (text) => `Ran ${text}`,
  });

  test.each([
    ['SELECT .+', 'SELECT 1', true],
    ['SELECT .+', 'DROP TABLE orders', false],
    ['SELECT .+', 'DROP TABLE orders; SELECT 1', false],
    ['SELECT .+', 'SELECT 1;\nDROP TABLE orders', false],
    ['yes|no', 'yes, drop it', false],
    ['(?i)select .+', 'Select 1', true],
    ['(?i)select .+', 'drop it', false],
    ['(?s)a.b', 'a\nb', true],
    [String.raw`\A(?P<name>[\w.]+)\-\d\z`, 'é.ü-٣', true],
    [String.raw`\A(?P<name>[\w.]+)\-\d\z`, 'a b-1', false],
    ['[[:alpha:]]+', 'JavaScript cannot compile this one', true],
  ])('with the regex %s runs on %j: %s', async (definition, text, runs) => {
    const { told } = await call(custom(definition), reply.customCall('t', text));
    expect(told).toEqual(runs ? `Ran ${text}` : expect.stringMatching(/^Error: .*Must match/));
  });

  test('is run by a function call that has its text as `input`, under the same grammar', async () => {
    const asFunction = (args) => call(custom('SELECT .+'), reply.functionCall('t', args));
    const { told, input } = await asFunction({ input: 'SELECT 1' });
    expect([told, input().at(-1).type]).toEqual(['Ran SELECT 1', 'function_call_output']);
    expect((await asFunction({ input: 'DROP TABLE orders' })).told).toMatch(/Must match/);
    expect((await asFunction({ query: 'SELECT 1' })).told).toMatch(/input: Must be a string/);
  });
});
