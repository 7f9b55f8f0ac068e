import { shellCallView, shellResultView } from '../../../cards/shell-views.ts';
import { asObject, asObjects, tryParseJson } from '../../../core/json.ts';
import type { ShellCall } from '../../../protocol/items.ts';
import { pairing, wellFormed } from '../../history/calls.ts';
import { withShortRuns } from '../../sending/item-text.ts';
import { isError, unusableResult } from '../tool-output.ts';
import type { BuiltIn } from './handler.ts';
import { builtInInput } from './input.ts';
import type { ShellAction, ShellRun } from './options.ts';

const RULES = { required: ['commands'] };
const WRONG_RESULT =
  "The shell's execute must return a list with { stdout, stderr, outcome } for each command: two strings, and { type: 'exit', exit_code } with a whole number or { type: 'timeout' }.";

/** The shell tool. Its text is the JSON of a native result's `output`. */
export function shellTool(): BuiltIn<ShellAction, ShellCall> {
  return {
    name: 'shell',
    inOrder: true,
    input: builtInInput<ShellAction>('shell', RULES, ({ commands, timeout_ms, max_output_length }) => ({
      commands,
      timeout_ms: limitOf(timeout_ms),
      max_output_length: limitOf(max_output_length),
    })),
    presenters: {
      presentCall: (action) => shellCallView({ action }),
      presentResult(_, { content, isError: failed }) {
        const output = failed ? undefined : runsOf(tryParseJson(content[0]?.text ?? ''));
        return output && shellResultView({ output });
      },
    },
    textOf({ max_output_length: limit }, value) {
      if (isError(value)) return value;
      const runs = runsOf(value);
      if (!runs) throw unusableResult(WRONG_RESULT);
      return limit === null ? runs : withShortRuns(runs, limit);
    },
    resultItem(call, text, original) {
      const limit = limitOf(call.action.max_output_length);
      const output = runsOf(tryParseJson(text)) ?? [{ stdout: text, stderr: '', outcome: overallOutcome(original) }];
      return { type: 'shell_call_output', ...pairing(call), output, ...(limit && { max_output_length: limit }) };
    },
    readResult({ item, isError: failed }) {
      const runs = asObjects(asObject(item).output);
      const reason = failed && runs[0]?.stderr;
      return typeof reason === 'string' ? reason : JSON.stringify(runs);
    },
  };
}

/** Models write 0 where they mean no limit. */
function limitOf(limit: number | null | undefined): number | null {
  return limit && limit > 0 ? limit : null;
}

/** The entries of a result with only the fields that a server takes, or `undefined` if it is no such list. */
function runsOf(value: unknown): ShellRun[] | undefined {
  if (!Array.isArray(value) || value.length === 0) return undefined;
  const runs = Array.from(value, runOf);
  return runs.every((run) => run !== undefined) ? runs : undefined;
}

function runOf(entry: unknown): ShellRun | undefined {
  const { stdout = '', stderr = '', outcome } = asObject(entry);
  if (typeof stdout !== 'string' || typeof stderr !== 'string') return undefined;
  const streams = { stdout: wellFormed(stdout), stderr: wellFormed(stderr) };
  const { type, exit_code } = asObject(outcome);
  if (type === 'timeout') return { ...streams, outcome: { type } };
  const hasExited = type === 'exit' && typeof exit_code === 'number' && Number.isInteger(exit_code);
  return hasExited ? { ...streams, outcome: { type, exit_code } } : undefined;
}

/** A native result needs an outcome even when a middleware has put plain text in its place. It must hide no failure. */
function overallOutcome(original: string | undefined): ShellRun['outcome'] {
  const outcomes = runsOf(tryParseJson(original ?? ''))?.map(({ outcome }) => outcome);
  return outcomes?.find((each) => each.type === 'timeout' || each.exit_code !== 0) ?? { type: 'exit', exit_code: 0 };
}
