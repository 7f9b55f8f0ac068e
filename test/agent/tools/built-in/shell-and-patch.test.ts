import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { applyDiff, defineTool, Thread, ToolError } from 'responses-client/agent';
import { reply } from 'responses-client/testing';
import { describe, expect, test } from 'vitest';
import { collect, connect, deferred, failureOf, keysOf, kinds, ofType, setup, usage } from '../../setup.ts';
import { EDIT, FORMS, ran, results, workbench } from './setup.ts';

const LS = { commands: ['ls'] };
const ASKS = { needsApproval: undefined };

describe.each(FORMS)('as $form', ({ native, shell, patch, runsIn, failureIn }) => {
  const bench = (calls, options = {}) => workbench([calls, 'Done', 'More'], { native, ...options });

  test('the tools are declared in that form', async () => {
    const { thread, body } = bench('Hi');
    await thread.send('Go').final();
    const strict = (name) => expect.objectContaining({ type: 'function', name, strict: true });
    expect(body().tools).toEqual(
      native ? [{ type: 'shell' }, { type: 'apply_patch' }] : [strict('shell'), strict('apply_patch')],
    );
  });

  test('commands reach execute, their output the model, and both a terminal card', async () => {
    const output = [ran('a\n'), ran('', 2, 'no such file'), { stdout: '', stderr: '', outcome: { type: 'timeout' } }];
    const action = { commands: ['ls', 'cat b', 'sleep 9'], timeout_ms: 500 };
    const { thread, run, input, restore, warnings } = bench(shell(action), {
      shell: { execute: () => output },
      context: 7,
    });
    const events = await collect(thread.send('Go'));
    expect(run.mock.calls).toEqual([[{ ...action, max_output_length: null }, expect.objectContaining({ context: 7 })]]);
    expect(runsIn(input().at(-1))).toEqual(output);
    const card = {
      call: { card: 'terminal', title: 'ls\ncat b\nsleep 9' },
      result: { card: 'terminal', output: 'a\nno such file\n[timed out]', exitCode: 2 },
    };
    expect(ofType(events, 'tool.result')).toMatchObject([{ name: 'shell', card, isError: false }]);
    expect(restore().cards()).toMatchObject([{ name: 'shell', card }]);
    expect(JSON.stringify(thread)).not.toContain('"meta"');
    expect(warnings).toEqual([]);
  });

  test('each operation reaches execute, and has its card', async () => {
    const operations = [{ type: 'create_file', path: 'b', diff: '+b\n' }, EDIT, { type: 'delete_file', path: 'c' }];
    const { thread, write, input, restore } = bench(operations.map(patch));
    await thread.send('Go').final();
    expect(write.mock.calls.map(([operation]) => operation)).toStrictEqual(operations);
    expect(results(input())).toMatchObject(
      operations.map(() => ({ output: 'Done.', ...(native && { status: 'completed' }) })),
    );
    const diffs = [{ path: 'a.txt', oldText: 'old\n', newText: 'new\n' }];
    expect(
      restore()
        .cards()
        .map(({ card }) => card),
    ).toMatchObject([
      { call: { card: 'diff', title: 'Write b' }, result: { card: 'diff' } },
      { call: { card: 'diff', diffs }, result: { card: 'diff', diffs } },
      { call: { kind: 'delete' }, result: { card: 'generic' } },
    ]);
  });

  test.each([
    ['a diff that does not fit', ({ diff }) => applyDiff('other\n', diff), /no line "old"/],
    ['any other error', () => Promise.reject(new Error('/home/secret')), /^Error: The tool failed.$/],
    ['a returned error', () => new ToolError('Read-only.'), /^Error: Read-only.$/],
    ['a returned status', () => ({ status: 'failed', output: 'Locked.' }), /^Error: Locked.$/],
    ['the status error', () => ({ status: 'error', output: 'Locked.' }), /^Error: Locked.$/],
    ['false', () => false, /^Error: The patch was not applied.$/],
  ])('a patch fails for %s', async (_, execute, message) => {
    const { thread, input } = bench(patch(EDIT), { patch: { execute } });
    const [event] = ofType(await collect(thread.send('Go')), 'tool.result');
    expect(failureIn(input().at(-1))).toMatch(message);
    expect(event).toMatchObject({
      isError: true,
      card: { result: { content: [{ text: expect.stringMatching(message) }] } },
    });
  });

  test.each([
    ['nothing', undefined],
    ['text', 'a.txt'],
    ['no entries', []],
    ['no outcome', [{ stdout: '', stderr: '' }]],
    ['no exit code', [ran('', null)]],
    ['bytes', [ran(Buffer.from('a'))]],
  ])('a shell that returns %s gives an error that says that it ran', async (_, value) => {
    const { thread, input } = bench(shell(LS), { shell: { execute: () => value } });
    await thread.send('Go').final();
    expect(failureIn(input().at(-1))).toMatch(/The tool ran.*stdout, stderr, outcome/);
  });

  test('only the fields that a server takes are sent, as valid Unicode', async () => {
    const execute = () => [{ stdout: 'a\ud83d', pid: 1, outcome: { type: 'exit', exit_code: 0, signal: null } }];
    const { thread, input } = bench(shell(LS), { shell: { execute } });
    await thread.send('Go').final();
    expect(runsIn(input().at(-1))).toEqual([ran('a\uFFFD')]);
  });

  test("output is cut to the call's limit, and a short error stays whole", async () => {
    const execute = () => [ran(`first${'x'.repeat(11_000_000)}last`, 1, 'It broke.')];
    const { thread, input } = bench(shell({ ...LS, max_output_length: 200 }), { shell: { execute } });
    await thread.send('Go').final();
    const [{ stdout, stderr }] = runsIn(input().at(-1));
    expect([stdout.length + stderr.length, stderr]).toEqual([200, 'It broke.']);
    expect(stdout).toMatch(/^firstx.*cut from.*xlast$/s);
    expect(input().at(-1).max_output_length).toBe(native ? 200 : undefined);
  });

  test('maxResultLength shortens what is sent, and not what is kept', async () => {
    const long = 'x'.repeat(5000);
    const { thread, input } = bench([shell(LS), patch(EDIT)], {
      shell: { execute: () => [ran(long)] },
      patch: { execute: () => long },
      maxResultLength: 300,
    });
    await thread.send('Go').final();
    expect(results(input()).map((item) => JSON.stringify(item).length < 500)).toEqual([true, true]);
    expect(thread.cards()[0].card.result.output).toBe(long);
  });

  test.each([
    ['no commands', () => (native ? { type: 'shell_call', action: { commands: [] } } : shell({ commands: [] }))],
    [
      'no diff',
      () =>
        native ? { type: 'apply_patch_call', operation: { ...EDIT, diff: undefined } } : patch({ ...EDIT, diff: null }),
    ],
    [
      'no path',
      () => (native ? { type: 'apply_patch_call', operation: { ...EDIT, path: '' } } : patch({ ...EDIT, path: '' })),
    ],
    [
      'a move',
      () =>
        native ? { type: 'apply_patch_call', operation: { ...EDIT, move_to: 'b' } } : patch({ ...EDIT, move_to: 'b' }),
    ],
  ])('a call with %s goes back to the model, and to no approver', async (_, call) => {
    const { thread, input, run, write } = bench(call(), { shell: ASKS, patch: ASKS });
    expect((await thread.send('Go').final()).status).toBe('completed');
    expect(failureIn(input().at(-1))).toMatch(/INVALID_ARGS/);
    expect([run.mock.calls, write.mock.calls]).toEqual([[], []]);
  });

  test('calls wait for approval by default, and are decided after a restore', async () => {
    const { thread, restore, run, write, input } = bench([shell(LS), patch(EDIT)], { shell: ASKS, patch: ASKS });
    const { status, pending } = await thread.send('Go').final();
    expect([status, run.mock.calls, write.mock.calls]).toEqual(['awaiting_approval', [], []]);
    expect(pending.map(({ name, card }) => [name, card.call.card])).toEqual([
      ['shell', 'terminal'],
      ['apply_patch', 'diff'],
    ]);
    expect(pending.map((call) => JSON.parse(call.arguments))).toMatchObject([LS, EDIT]);

    const restored = restore();
    expect(restored.pending).toEqual(pending);
    const { text } = await restored.decide({ approve: [pending[0].key], reject: [pending[1].key] }).final();
    expect([text, run.mock.calls.length, write.mock.calls.length]).toEqual(['Done', 1, 0]);
    expect(results(input()).map(failureIn)).toEqual([undefined, expect.stringMatching(/^Error: /)]);
  });

  test('a waiting call is answered in its own form after the tool has changed form', async () => {
    const { thread, input, restore } = bench(shell(LS), { shell: ASKS });
    await thread.send('Go').final();
    const other = workbench([], { native: !native });
    const restored = restore(undefined, { tools: other.options.tools });
    await restored.decide({ approve: keysOf(restored) }).final();
    expect(runsIn(results(restored.history)[0])).toEqual([ran('ran ls\n')]);
    expect(kinds(input())).toEqual(['user', 'function_call', 'function_call_output']);
  });

  test('the commands and patches of one response run one after another', async () => {
    const log = [];
    const slowly = (name, ms, value?) => async () => {
      log.push(`${name} began`);
      await new Promise((resolve) => setTimeout(resolve, ms));
      log.push(`${name} ended`);
      return value;
    };
    const { thread } = bench([patch(EDIT), shell(LS), patch(EDIT)], {
      patch: { execute: slowly('patch', 20) },
      shell: { execute: slowly('shell', 1, [ran('')]) },
    });
    await thread.send('Go').final();
    expect(log).toEqual(['patch', 'shell', 'patch'].flatMap((name) => [`${name} began`, `${name} ended`]));
  });

  test('a command that needs no approval waits behind a patch that does, through a save', async () => {
    const { thread, restore, run, write } = bench([patch(EDIT), shell(LS)], {
      patch: { needsApproval: ({ path }) => path === 'a.txt' },
    });
    const { pending } = await thread.send('Go').final();
    expect([pending.map(({ name }) => name), run.mock.calls]).toEqual([['apply_patch'], []]);
    expect(
      (
        await restore()
          .decide({ approve: [pending[0].key] })
          .final()
      ).text,
    ).toBe('Done');
    expect(write).toHaveBeenCalledBefore(run);
    expect(run).toHaveBeenCalledOnce();
  });

  test('approving the later call first does not change the order', async () => {
    const { thread, restore, run, write } = bench([patch(EDIT), shell(LS)], { shell: ASKS, patch: ASKS });
    const [first, second] = (await thread.send('Go').final()).pending;
    expect((await thread.decide({ approve: [second.key] }).final()).status).toBe('awaiting_approval');
    expect(run).not.toHaveBeenCalled();
    expect(
      (
        await restore()
          .decide({ approve: [first.key] })
          .final()
      ).text,
    ).toBe('Done');
    expect(write).toHaveBeenCalledBefore(run);
  });

  test('a later call runs after an earlier one was refused, and after one has failed', async () => {
    const execute = () => Promise.reject(new Error());
    const needsApproval = ({ path }) => path === 'a.txt';
    const { thread, run, write } = bench([patch(EDIT), patch({ ...EDIT, path: 'b' }), shell(LS)], {
      patch: { execute, needsApproval },
    });
    await thread.send('Go').final();
    await thread.decide({ reject: keysOf(thread) }).final();
    expect([write.mock.calls.map(([{ path }]) => path), run.mock.calls.length]).toEqual([['b'], 1]);
  });

  test('a time-out aborts the command, and the model is told', async () => {
    const { thread, run, input } = bench(shell(LS), {
      shell: { execute: () => new Promise(() => {}) },
      toolTimeoutMs: 10,
    });
    await thread.send('Go').final();
    expect(run.mock.calls[0][1].signal.aborted).toBe(true);
    expect(failureIn(input().at(-1))).toMatch(/shell timed out after 10 ms/);
  });

  test('a command whose time is up has stopped before the next call starts', async () => {
    const log = [];
    const stopSlowly = (signal) => once(signal, 'abort').then(() => sleep(5));
    const { thread, input } = bench([shell(LS), patch(EDIT)], {
      shell: { execute: (_, { signal }) => stopSlowly(signal).then(() => log.push('stopped') && [ran('late')]) },
      patch: { execute: () => void log.push('patched') },
      toolTimeoutMs: 10,
    });
    await thread.send('Go').final();
    expect(log).toEqual(['stopped', 'patched']);
    expect(failureIn(results(input())[0])).toMatch(/shell timed out after 10 ms/);
  });

  test('an abort stops the command, starts no later patch, and leaves a history that the server takes', async () => {
    const begun = deferred();
    const execute = () => new Promise(() => begun.resolve());
    const { thread, run, write, input, restore } = bench([shell(LS), patch(EDIT)], { shell: { execute } });
    const controller = new AbortController();
    const failure = failureOf(thread.send('Go', { signal: controller.signal }));
    await begun.promise;
    controller.abort();
    expect([(await failure).kind, run.mock.calls[0][1].signal.aborted]).toEqual(['aborted', true]);
    await restore().send('And?').final();
    expect(results(input()).map(failureIn)).toEqual([
      expect.stringMatching(/cancelled/),
      expect.stringMatching(/did not run/),
    ]);
    expect(write).not.toHaveBeenCalled();
  });

  test('a patch that was cut off never runs, and the server takes the history', async () => {
    const { thread, write, server } = bench(reply.incomplete([patch(EDIT)]));
    expect((await thread.send('Go').final()).status).toBe('incomplete');
    await thread.send('And?').final();
    expect([write.mock.calls, server.requests.length]).toEqual([[], 2]);
  });

  test('a generator reports progress', async () => {
    async function* execute() {
      yield 'building';
      return [ran('built')];
    }
    const { thread, input } = bench(shell(LS), { shell: { execute } });
    expect(ofType(await collect(thread.send('Go')), 'tool.progress')).toMatchObject([
      { name: 'shell', data: 'building' },
    ]);
    expect(runsIn(input().at(-1))).toEqual([ran('built')]);
  });

  test('a page sees the call, and what came of it only if that is asked for', async () => {
    const execute = () => Promise.reject(new ToolError('secret'));
    const { thread } = bench([shell(LS), patch(EDIT)], {
      shell: { execute: () => [ran('secret')] },
      patch: { execute },
    });
    await thread.send('Go').final();
    const entries = (options) => thread.transcript(options).filter(({ type }) => type === 'tool');
    expect(JSON.stringify(entries())).not.toContain('secret');
    expect(entries()).toMatchObject([
      { name: 'shell', state: 'done', card: { call: { card: 'terminal' } } },
      { name: 'apply_patch', state: 'error', card: { call: { card: 'diff' } } },
    ]);
    expect(entries({ results: ['shell', 'apply_patch'] })).toMatchObject([
      { card: { result: { output: 'secret' } }, output: JSON.stringify([ran('secret')]) },
      { output: 'Error: secret' },
    ]);
  });

  test("the application's presenters come before ours", async () => {
    const { thread } = bench(shell(LS), {
      shell: {
        output: { presentationMeta: (_, runs) => runs.length },
        presentResult: ({ commands }, { meta }) => ({ card: 'generic', title: `${commands[0]}: ${meta}` }),
      },
    });
    await thread.send('Go').final();
    expect(thread.cards()[0].card).toEqual({
      call: { card: 'terminal', title: 'ls' },
      result: { card: 'generic', title: 'ls: 1' },
    });
    expect(thread.transcript()[1]).toMatchObject({ card: { result: { title: 'ls: 1' } }, meta: 1 });
  });

  test.each([{ type: 'shell' }, { type: 'function', name: 'shell' }])(
    'tool_choice %j is sent to fit, and enforced',
    async (entry) => {
      const declared = native ? { type: 'shell' } : { type: 'function', name: 'shell' };
      const listOf = (tool) => ({ type: 'allowed_tools', mode: 'required', tools: [tool] });
      for (const wrap of [(tool) => tool, listOf]) {
        const { thread, body, run, write } = bench([shell(LS), patch(EDIT)], { tool_choice: wrap(entry) });
        await thread.send('Go').final();
        expect([body(0).tool_choice, run.mock.calls.length, write.mock.calls.length]).toEqual([wrap(declared), 1, 0]);
      }
    },
  );

  test('a middleware sees the same call and text, and can change the text', async () => {
    const seen = [];
    const tool = async (call, next) => {
      const outcome = await next();
      seen.push([call.name, JSON.parse(call.arguments).commands]);
      return { ...outcome, output: outcome.output.replace('hunter2', '***') };
    };
    const { thread, input } = bench(shell(LS), { shell: { execute: () => [ran('hunter2', 3)] } });
    await thread.send('Go', { middleware: [{ tool }] }).final();
    expect([seen, runsIn(input().at(-1))]).toEqual([[['shell', ['ls']]], [ran('***', 3)]]);
  });
});

test('plain text from a middleware keeps the exit code of a native command', async () => {
  const tool = async (_, next) => ({ ...(await next()), output: 'Withheld.' });
  const shell = { execute: () => [ran('a'), ran('b', 3)] };
  const { thread, input } = workbench([reply.shellCall(['a', 'b']), 'Done'], { native: true, shell });
  await thread.send('Go', { middleware: [{ tool }] }).final();
  expect(input().at(-1).output).toEqual([ran('Withheld.', 3)]);
});

test("a native result repeats its call's caller", async () => {
  const caller = { type: 'program', caller_id: 'call_program' };
  const calls = [reply.shellCall('ls', { caller }), reply.applyPatchCall(EDIT, { caller })];
  const { thread, input } = workbench([calls, 'Done'], { native: true }, { strict: false });
  await thread.send('Go').final();
  expect(results(input())).toMatchObject([{ caller }, { caller }]);
});

test('a hosted shell can stand beside the function, and tool_choice tells them apart', async () => {
  const hosted = { type: 'shell', environment: { type: 'container_auto' } };
  const { options, run } = workbench([], {});
  const { thread, body } = setup([reply.functionCall('shell', LS), 'Done'], {
    tools: [hosted, ...options.tools],
    tool_choice: { type: 'shell' },
  });
  await thread.send('Go').final();
  expect([body(0).tool_choice, run.mock.calls]).toEqual([{ type: 'shell' }, []]);
});

test('mistakes in a definition are named', () => {
  const execute = () => [];
  const shell = (options) => defineTool({ type: 'shell', execute, ...options });
  const threadWith = (...tools) => new Thread(connect([]).client, { model: 'test', tools });
  expect(() => shell({ name: 'bash' })).toThrow(usage(/named after its type/));
  expect(() => shell({ execute: undefined })).toThrow(usage(/shell cannot run/));
  expect(() => shell({ needsApproval: 'no' })).toThrow(usage(/must be a boolean/));
  expect(() => shell({ needs_approval: false })).toThrow(usage(/Use needsApproval/));
  expect(() => shell({ native: 'yes' })).toThrow(usage(/true or false/));
  expect(() => shell({ native: true, description: 'Bash' })).toThrow(usage(/instructions/));
  expect(() => shell({ output: { render: String } })).toThrow(usage(/output.render/));
  expect(() => shell({ type: 'local_shell' })).toThrow(usage(/no tool of the type local_shell/));
  expect(() => threadWith(shell({ native: true }), defineTool({ name: 'shell', execute }))).toThrow(
    usage(/named shell/),
  );
  expect(() => threadWith(shell({ native: true }), { type: 'shell' })).toThrow(usage(/type shell/));
  expect(shell({ description: 'Bash' }).definition.description).toBe('Bash');
});
