// A coding agent that works in one folder:
// npm ci --prefix examples/terminal-agent && npx tsx examples/terminal-agent/main.ts [folder]
// Its reads and patches cannot leave the folder. A shell command that you approve can: it has all of your rights.
import { realpath, rm, stat } from 'node:fs/promises';
import { Client } from '@modelcontextprotocol/client';
import { ResponsesError } from 'responses-client';
import type { PendingCall, Thread, Turn, TurnResult } from 'responses-client/agent';
import { escapeControls, renderCard } from 'responses-client/cards';
import { connect } from '../support/connect.ts';
import { createAgent } from './agent.ts';
import { createDemoFolder, DEMO_LINES, demoScript } from './demo.ts';
import { openKeyboard } from './keyboard.ts';

let atLineStart = true;
function print(text: string): void {
  process.stdout.write(text);
  if (text) atLineStart = text.endsWith('\n');
}
const printLine = (text: string): void => print(`${atLineStart ? '' : '\n'}${text}\n`);

let running: Turn | undefined;
function steer(line: string): boolean {
  if (!line.trim() || !running?.steer(line)) return false;
  printLine(`(The model will read this next: ${escapeControls(line)})`);
  return true;
}

const { client, model, scripted, close } = await connect(demoScript(steer));
const givenFolder = process.argv[2];
const folder = givenFolder ?? (await createDemoFolder());
const mcp = new Client({ name: 'terminal-agent', version: '1.0.0' });
// Ctrl-C stops a turn. At a prompt, it ends the program.
const keyboard = openKeyboard(() => (running ? running.abort() : keyboard.close()), steer);

async function show(turn: Turn): Promise<TurnResult> {
  running = turn;
  try {
    for await (const event of turn) {
      if (event.type === 'response.output_text.delta') print(escapeControls(event.delta));
      if (event.type === 'tool.result') printLine(renderCard(event.card, { isError: event.isError }));
      if (event.type === 'tool.progress' && event.subAgent?.type === 'tool.call') {
        printLine(`  ${event.name}: ${escapeControls(event.subAgent.name)}`);
      }
    }
    return await turn.final();
  } finally {
    await turn.settled;
    running = undefined;
    if (!atLineStart) print('\n');
  }
}

async function isApproved({ name, card }: PendingCall): Promise<boolean> {
  printLine(renderCard(card));
  const risk = name === 'shell' ? 'It is not confined to the folder. ' : '';
  return /^y(es)?$/i.test((await keyboard.ask(`${risk}Allow? [y/N] `))?.trim() ?? '');
}

async function work(thread: Thread, line: string): Promise<void> {
  try {
    if (line === '/compact') return printLine((await thread.compact()) ? 'Compacted.' : 'Nothing to compact.');
    let result = await show(thread.send(line));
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

async function nextLine(): Promise<string | undefined> {
  if (!scripted) return keyboard.ask('> ');
  if (DEMO_LINES[0]) printLine(`> ${DEMO_LINES[0]}`);
  return DEMO_LINES.shift();
}

try {
  if (scripted && givenFolder) throw new Error('The script only knows its own folder. Name none, or set a real model.');
  if (!(await stat(folder).catch(() => undefined))?.isDirectory()) throw new Error(`${folder} is not a folder.`);
  const root = await realpath(folder);
  const thread = await createAgent(client, model, root, mcp);
  printLine(`Working in ${escapeControls(root)}${givenFolder ? '' : ', which is deleted at the end'}.`);
  for (let line = await nextLine(); line !== undefined; line = await nextLine()) {
    if (line.trim()) await work(thread, line.trim());
  }
} catch (error) {
  console.error(error instanceof Error ? escapeControls(error.message) : error);
  process.exitCode = 1;
} finally {
  keyboard.close();
  await Promise.all([mcp.close(), close()]);
  if (!givenFolder) await rm(folder, { recursive: true, force: true });
}
