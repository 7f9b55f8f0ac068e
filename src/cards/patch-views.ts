import type { ApplyPatchCall, ApplyPatchCallOutput } from '../protocol/items.ts';
import { errorView, textView } from './present.ts';
import type { FileDiff, ToolCallView, ToolResultView } from './types.ts';

export function patchCallView({ operation }: Pick<ApplyPatchCall, 'operation'>): ToolCallView {
  const { path } = operation;
  const locations = [{ path }];
  if (operation.type === 'delete_file') return { card: 'generic', kind: 'delete', title: `Delete ${path}`, locations };
  const diffs = hunksOf(path, operation.diff ?? '');
  if (operation.type !== 'create_file') return { card: 'diff', title: `Edit ${path}`, diffs, locations };
  const newText = diffs.map((hunk) => hunk.newText).join('');
  return { card: 'diff', title: `Write ${path}`, diffs: [{ path, oldText: null, newText }], locations };
}

export function patchResultView(
  call: ToolCallView,
  { status, output }: Pick<ApplyPatchCallOutput, 'status' | 'output'>,
): ToolResultView {
  if (status !== 'completed') return errorView(output?.replace(/^Error: /, '') || 'The patch was not applied.');
  return call.card === 'diff' ? { card: 'diff', diffs: call.diffs } : textView(output);
}

/** The patch is not a unified diff: its `@@` lines carry no line counts, so `parsePatch` cannot read it. */
function hunksOf(path: string, patch: string): FileDiff[] {
  const hunks: FileDiff[] = [];
  let oldText = '';
  let newText = '';
  const close = (): void => {
    if (oldText || newText) hunks.push({ path, oldText, newText });
    oldText = newText = '';
  };
  for (const line of patch === '' ? [] : patch.replace(/\r?\n$/, '').split(/\r?\n/)) {
    if (line.startsWith('@@') || line.startsWith('*** ')) {
      close();
      continue;
    }
    // Models often leave the leading space off a blank line of context.
    const text = `${line.replace(/^[-+ ]/, '')}\n`;
    if (!line.startsWith('+')) oldText += text;
    if (!line.startsWith('-')) newText += text;
  }
  close();
  return hunks;
}
