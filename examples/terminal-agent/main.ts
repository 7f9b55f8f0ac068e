// An agent that works in one folder: npx tsx examples/terminal-agent/main.ts [folder]
// Its file tools cannot leave the folder. A shell command that you approve can: it has all of your rights.
import { rm } from 'node:fs/promises';
import { ResponsesError } from 'responses-client';
import { type PendingCall, Thread, type Turn, type TurnResult } from 'responses-client/agent';
import { escapeControls, renderCard } from 'responses-client/cards';
import { connect } from '../support/connect.ts';
import { createDemoFolder, DEMO_TASK, demoScript } from './demo.ts';
import { openKeyboard } from './keyboard.ts';
import { workspaceTools } from './tools.ts';
import { Workspace } from './workspace.ts';

const { client, model, scripted, close } = await connect(demoScript);
const givenFolder = process.argv[2];
const folder = givenFolder ?? (await createDemoFolder());

let running: Turn | undefined;
// Ctrl-C stops a turn. At a prompt, it ends the program.
const keyboard = openKeyboard(() => (running ? running.abort() : keyboard.close()));

let atLineStart = true;
function print(text: string): void {
  if (text === '') return;
  process.stdout.write(text);
  atLineStart = text.endsWith('\n');
}
const printLine = (text: string): void => print(`${atLineStart ? '' : '\n'}${text}\n`);

async function show(turn: Turn): Promise<TurnResult> {
  running = turn;
  try {
    for await (const event of turn) {
      if (event.type === 'response.output_text.delta') print(escapeControls(event.delta));
      if (event.type === 'tool.result') printLine(renderCard(event.card, { isError: event.isError }));
    }
    return await turn.final();
  } finally {
    running = undefined;
    if (!atLineStart) print('\n');
  }
}

async function isApproved({ name, card }: PendingCall): Promise<boolean> {
  printLine(renderCard(card));
  const risk = name === 'shell' ? 'It is not confined to the folder.' : 'It replaces any file of that name.';
  return /^y(es)?$/i.test((await keyboard.ask(`${risk} Allow? [y/N] `))?.trim() ?? '');
}

async function work(thread: Thread, task: string): Promise<void> {
  try {
    let result = await show(thread.send(task));
    while (result.status === 'awaiting_approval') {
      const decision = { approve: [] as string[], reject: [] as string[] };
      for (const call of result.pending) decision[(await isApproved(call)) ? 'approve' : 'reject'].push(call.key);
      result = await show(thread.decide(decision));
    }
    if (result.refusal) printLine(escapeControls(result.refusal));
    if (result.status !== 'completed') printLine(`Stopped early (${result.status}). Say "go on" to continue.`);
  } catch (error) {
    if (!(error instanceof ResponsesError)) throw error;
    // The thread is still usable, so the next task can go ahead.
    printLine(error.kind === 'aborted' ? 'Stopped.' : error.message);
    if (error.kind !== 'aborted') process.exitCode = 1;
  }
}

try {
  if (scripted && givenFolder) throw new Error('The script only knows its own folder. Name none, or set a real model.');
  const workspace = await Workspace.open(folder);
  const thread = new Thread(client, {
    model,
    instructions: 'You are a coding agent working in one folder. Look before you change anything, and be brief.',
    tools: workspaceTools(workspace),
    // One at a time, so that a command sees the file that was written before it.
    toolConcurrency: 1,
    toolTimeoutMs: 120_000,
  });
  printLine(`Working in ${escapeControls(workspace.root)}${givenFolder ? '' : ', which is deleted at the end'}.`);
  if (scripted) {
    printLine(`> ${DEMO_TASK}`);
    await work(thread, DEMO_TASK);
  } else {
    for (let task = await keyboard.ask('> '); task !== undefined; task = await keyboard.ask('> ')) {
      if (task.trim()) await work(thread, task);
    }
  }
} catch (error) {
  console.error(error instanceof Error ? escapeControls(error.message) : error);
  process.exitCode = 1;
} finally {
  keyboard.close();
  await close();
  if (!givenFolder) await rm(folder, { recursive: true, force: true });
}
