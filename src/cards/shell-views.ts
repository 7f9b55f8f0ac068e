import type { LocalShellCall, ShellCall, ShellCallOutput } from '../protocol/items.ts';
import type { TerminalCallView, TerminalResultView } from './types.ts';

export function shellCallView({ action }: Pick<ShellCall, 'action'>): TerminalCallView {
  return { card: 'terminal', title: action.commands.join('\n') };
}

export function localShellCallView({ action }: LocalShellCall): TerminalCallView {
  // Variables can change what a command does, so whoever approves it has to see them.
  const variables = Object.entries(action.env ?? {}).map(([name, value]) => `${quoted(name)}=${quoted(value)}`);
  return {
    card: 'terminal',
    title: [...variables, ...action.command.map(quoted)].join(' '),
    description: action.user ? `As ${action.user}` : undefined,
    cwd: action.working_directory || undefined,
  };
}

/** One card for all of a call's commands. Its exit code is the first that is not 0, so that no failure is hidden. */
export function shellResultView({ output: runs }: Pick<ShellCallOutput, 'output'>): TerminalResultView | undefined {
  // The item is announced as `completed`, and empty, before its output streams in.
  if (runs.length === 0) return undefined;
  const pieces = runs
    .flatMap(({ stdout, stderr, outcome }) => [stdout, stderr, outcome?.type === 'timeout' ? '[timed out]' : ''])
    .filter(Boolean);
  const output = pieces.map((text, at) => (text.endsWith('\n') || at === pieces.length - 1 ? text : `${text}\n`));
  const codes = runs.map(({ outcome }) => (outcome?.type === 'exit' ? outcome.exit_code : undefined));
  const exitCode = codes.find(Boolean) ?? (codes.every((code) => code === 0) ? 0 : undefined);
  return { card: 'terminal', output: output.join(''), exitCode };
}

/** A word as it would be typed into a POSIX shell. */
function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
