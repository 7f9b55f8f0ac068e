import { asIndex, asList, asObject } from '../../core/json.ts';
import type { RawEvent } from '../decode/decoder.ts';
import type { DraftItem } from './draft-item.ts';
import type { DraftOutput } from './draft-output.ts';
import { appended, type Fold, withOutputIndex } from './fold.ts';
import type { IndexedList } from './indexed-list.ts';
import { withParts } from './item-fields.ts';

/** The effects of the events that build whole items and tool calls. */
export const ITEM_FOLDS: Record<string, Fold> = {
  'output_item.added': (output, event) =>
    withOutputIndex(event, output.announce(event.output_index, withParts(asObject(event.item))).index),
  'output_item.done': (output, event) =>
    withOutputIndex(event, output.close(event.output_index, withParts(asObject(event.item))).index),

  ...streamedField('function_call', 'arguments'),
  ...streamedField('custom_tool_call', 'input'),
  ...streamedField('mcp_call', 'arguments'),
  ...streamedField('code_interpreter_call', 'code'),

  'apply_patch_call_operation_diff.delta': onItem('apply_patch_call', (item, event) => {
    const operation = asObject(item.fields.operation);
    item.set('operation', { ...operation, diff: appended(operation.diff, event.delta) });
  }),
  'apply_patch_call_operation_diff.done': onItem('apply_patch_call', (item, event) => {
    const operation = asObject(item.fields.operation);
    item.set('operation', { ...operation, diff: event.diff || (operation.diff ?? '') });
  }),

  'shell_call_command.added': onItem('shell_call', (item, event) => {
    const commands = item.commands();
    commands.set(asIndex(event.command_index) ?? commands.lastIndex + 1, event.command ?? '');
  }),
  'shell_call_command.delta': onItem('shell_call', (item, event) => {
    update(item.commands(), event, (command) => appended(command, event.delta));
  }),
  'shell_call_command.done': onItem('shell_call', (item, event) => {
    update(item.commands(), event, (command) => event.command || (command ?? ''));
  }),
  'shell_call_output_content.delta': onItem('shell_call_output', (item, event) => {
    update(item.results(), event, (entry) => {
      const [result, delta] = [asObject(entry), asObject(event.delta)];
      return {
        ...result,
        stdout: appended(result.stdout, delta.stdout),
        stderr: appended(result.stderr, delta.stderr),
      };
    });
  }),
  'shell_call_output_content.done': onItem('shell_call_output', (item, event) => {
    update(item.results(), event, (entry) => asList(event.output)[0] ?? asObject(entry));
  }),

  ...statuses('web_search_call', 'in_progress', 'searching', 'completed'),
  ...statuses('file_search_call', 'in_progress', 'searching', 'completed'),
  ...statuses('code_interpreter_call', 'in_progress', 'interpreting', 'completed'),
  ...statuses('image_generation_call', 'in_progress', 'generating', 'completed'),
  ...statuses('mcp_call', 'in_progress', 'completed', 'failed'),

  ...withoutEffect('mcp_list_tools', 'in_progress', 'completed', 'failed'),
  ...withoutEffect('image_generation_call', 'partial_image'),
  ...withoutEffect('compaction', 'compacting'),
};

function onItem(type: string, change: (item: DraftItem, event: RawEvent, output: DraftOutput) => void): Fold {
  return (output, event, late) => {
    const item = output.locate(type, event, late);
    if (item.stage !== 'closed' || !late) change(item, event, output);
    return withOutputIndex(event, item.index);
  };
}

function streamedField(type: string, field: string): Record<string, Fold> {
  return {
    [`${type}_${field}.delta`]: onItem(type, (item, event, output) => {
      const append = (delta: unknown): void => item.set(field, appended(item.fields[field], delta));
      append(event.delta);
      output.run = { first: { ...event }, append };
    }),
    [`${type}_${field}.done`]: (output, event) => {
      const item = output.locateCall(type, field, event);
      // Keep what we have if output_item.done has come already, or if the server sent `arguments: ""` after its deltas.
      const keep = item.fields[field] && (item.stage === 'closed' || !event[field]);
      if (!keep) item.set(field, event[field]);
      if (item.fields.name === '' && typeof event.name === 'string') item.set('name', event.name);
      return withOutputIndex(event, item.index);
    },
  };
}

function statuses(type: string, ...words: string[]): Record<string, Fold> {
  return Object.fromEntries(words.map((word) => [`${type}.${word}`, onItem(type, (item) => item.set('status', word))]));
}

function withoutEffect(type: string, ...words: string[]): Record<string, Fold> {
  const fold: Fold = (output, event) =>
    withOutputIndex(
      event,
      output.find(type, event.output_index, event.item_id)?.index ?? asIndex(event.output_index) ?? output.nextIndex,
    );
  return Object.fromEntries(words.map((word) => [`${type}.${word}`, fold]));
}

function update(list: IndexedList<unknown>, event: RawEvent, change: (value: unknown) => unknown): void {
  const index = asIndex(event.command_index) ?? Math.max(list.lastIndex, 0);
  list.set(index, change(list.get(index)));
}
