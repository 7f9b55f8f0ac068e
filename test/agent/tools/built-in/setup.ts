import { defineTool } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { vi } from 'vitest';
import { setup } from '../../setup.ts';

export const ran = (stdout, exit_code = 0, stderr = '') => ({ stdout, stderr, outcome: { type: 'exit', exit_code } });
export const EDIT = { type: 'update_file', path: 'a.txt', diff: '@@\n-old\n+new\n' };

/** The same calls in each form, and how to read their results. */
export const FORMS = [
  {
    form: 'functions',
    native: false,
    shell: (action) => reply.functionCall('shell', action),
    patch: (operation) => reply.functionCall('apply_patch', { diff: null, ...operation }),
    runsIn: ({ output }) => JSON.parse(output),
    failureIn: ({ output }) => (output.startsWith('Error: ') ? output : undefined),
  },
  {
    form: 'native tools',
    native: true,
    shell: (action) => reply.shellCall(action),
    patch: (operation) => reply.applyPatchCall(operation),
    runsIn: ({ output }) => output,
    failureIn: ({ status, output }) =>
      status === 'failed' ? output : output[0]?.outcome?.exit_code === 1 ? output[0].stderr : undefined,
  },
];

/** A thread with both tools, which need no approval unless the options say so. */
export function workbench(script, { native, shell, patch, ...threadOptions }, serverOptions?) {
  const run = vi.fn(shell?.execute ?? (({ commands }) => commands.map((command) => ran(`ran ${command}\n`))));
  const write = vi.fn(patch?.execute);
  const tools = [
    defineTool({ type: 'shell', native, needsApproval: false, ...shell, execute: run }),
    defineTool({ type: 'apply_patch', native, needsApproval: false, ...patch, execute: write }),
  ];
  return { ...setup(script, { tools, ...threadOptions }, serverOptions), run, write };
}

export const results = (input) => input.filter(({ type }) => type.endsWith('_output'));
