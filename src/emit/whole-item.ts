import { asList, isObject, type JsonObject } from '../core/json.ts';
import type { OutputItem } from '../protocol/items.ts';
import { type ItemWriter, TEXT_PLACES, type TextKind } from './item-writer.ts';

/** Cuts a text into pieces that join to give it back. */
export type SplitText = (text: string) => Iterable<string>;

/** How one type of item is streamed. */
interface ItemPlan {
  /** What fields hold before the item is written. A field that the item lacks, or leaves null, is not touched. */
  blank: JsonObject;
  /** The same for the fields of an object in the item, by the name of that object. */
  blankInside?: Record<string, JsonObject>;
  /** Emits what comes between the item's `added` and `done` events. */
  write?(writer: ItemWriter, item: JsonObject, split: SplitText): void;
}

const PLANS: Record<string, ItemPlan> = {
  message: {
    blank: { content: [] },
    write: (writer, item, split) => writeParts(writer, item, 'content', split),
  },
  reasoning: {
    blank: { content: [], summary: [] },
    write(writer, item, split) {
      writeParts(writer, item, 'content', split);
      writeParts(writer, item, 'summary', split);
    },
  },
  function_call: {
    blank: { arguments: '' },
    write: (writer, item, split) => writeField(writer, item, 'function_call_arguments', split),
  },
  custom_tool_call: {
    blank: { input: '' },
    write: (writer, item, split) => writeField(writer, item, 'custom_tool_call_input', split),
  },
  mcp_call: {
    blank: { arguments: '', output: null, error: null },
    write(writer, item, split) {
      writer.send('mcp_call.in_progress');
      writeField(writer, item, 'mcp_call_arguments', split);
      writeMcpOutcome(writer, item);
    },
  },
  mcp_list_tools: {
    blank: { tools: [], error: null },
    write(writer, item) {
      writer.send('mcp_list_tools.in_progress');
      writeMcpOutcome(writer, item);
    },
  },
  code_interpreter_call: hostedPlan('interpreting', { code: '', outputs: null }, 'code_interpreter_call_code'),
  web_search_call: hostedPlan('searching', {}),
  file_search_call: hostedPlan('searching', { results: null }),
  image_generation_call: hostedPlan('generating', { result: null }),
  shell_call: { blank: {}, blankInside: { action: { commands: [] } }, write: writeShellCommands },
  shell_call_output: { blank: { output: [] }, write: writeShellOutput },
  apply_patch_call: { blank: {}, blankInside: { operation: { diff: '' } }, write: writeDiff },
  tool_search_call: { blank: { arguments: {} } },
};

/** Streams a finished item through the writer that `open` gives. Its `done` event holds exactly the item's fields. */
export function writeWholeItem(
  item: OutputItem,
  open: (blank: OutputItem) => ItemWriter,
  split: SplitText = (text) => [text],
): void {
  const whole: JsonObject = { ...item };
  const plan = Object.hasOwn(PLANS, item.type) ? PLANS[item.type] : undefined;
  const blank = blanked(whole, { status: 'in_progress', ...plan?.blank });
  for (const [field, inside] of Object.entries(plan?.blankInside ?? {})) {
    if (isObject(whole[field])) blank[field] = blanked(whole[field], inside);
  }
  // The same item, with some fields emptied.
  const writer = open(blank as unknown as OutputItem);
  plan?.write?.(writer, whole, split);
  writer.close(whole);
}

function blanked(whole: JsonObject, blank: JsonObject): JsonObject {
  return { ...whole, ...Object.fromEntries(Object.entries(blank).filter(([field]) => whole[field] != null)) };
}

function writeField(writer: ItemWriter, item: JsonObject, kind: TextKind, split: SplitText): void {
  const text = item[TEXT_PLACES[kind].field];
  if (typeof text !== 'string') return;
  writer.beginText(kind);
  for (const delta of split(text)) writer.append(kind, delta);
  writer.endText();
}

/** The kind of text that each type of part holds, by the type of item and the list that it is in. */
const PART_KINDS: Record<string, TextKind> = {
  'message content output_text': 'output_text',
  'message content refusal': 'refusal',
  'reasoning content reasoning_text': 'reasoning_text',
  'reasoning summary summary_text': 'reasoning_summary_text',
};

function writeParts(writer: ItemWriter, item: JsonObject, list: 'content' | 'summary', split: SplitText): void {
  for (const part of asList(item[list]).filter(isObject)) {
    const kind = PART_KINDS[`${item.type} ${list} ${part.type}`];
    const text = kind && part[TEXT_PLACES[kind].field];
    if (!kind || typeof text !== 'string') {
      writer.addPart(list, part);
      continue;
    }
    const blank = blanked(part, { [TEXT_PLACES[kind].field]: '', annotations: [], logprobs: [] });
    const { position } = writer.beginText(kind, blank);
    writeDeltas(writer, kind, [...split(text)], asList(part.logprobs));
    asList(part.annotations).forEach((annotation, annotation_index) => {
      writer.send('output_text.annotation.added', { ...position, annotation_index, annotation });
    });
    writer.endText(part);
  }
}

/** Each logprob travels with the delta in which its token begins, and any left over with the last. */
function writeDeltas(writer: ItemWriter, kind: TextKind, deltas: string[], logprobs: readonly unknown[]): void {
  let next = 0;
  let uncovered = 0;
  for (const [index, delta] of deltas.entries()) {
    const first = next;
    uncovered += index === deltas.length - 1 ? Infinity : delta.length;
    while (uncovered > 0 && next < logprobs.length) {
      const logprob = logprobs[next++];
      uncovered -= isObject(logprob) && typeof logprob.token === 'string' ? logprob.token.length : 0;
    }
    writer.append(kind, delta, logprobs.slice(first, next));
  }
  writer.append(kind, '', logprobs.slice(next));
}

function hostedPlan(workingStatus: string, blank: JsonObject, text?: TextKind): ItemPlan {
  return {
    blank,
    write(writer, item, split) {
      writer.send(`${item.type}.in_progress`);
      if (text) writeField(writer, item, text, split);
      if (item.status !== 'in_progress') writer.send(`${item.type}.${workingStatus}`);
      if (item.status === 'completed') writer.send(`${item.type}.completed`);
    },
  };
}

function writeMcpOutcome(writer: ItemWriter, item: JsonObject): void {
  const status = item.status ?? (item.error ? 'failed' : 'completed');
  if (status === 'completed' || status === 'failed') writer.send(`${item.type}.${status}`);
}

function writeShellCommands(writer: ItemWriter, item: JsonObject, split: SplitText): void {
  asList(isObject(item.action) && item.action.commands).forEach((command, command_index) => {
    if (typeof command !== 'string') return;
    writer.sendByIndex('shell_call_command.added', { command_index, command: '' });
    for (const delta of split(command)) writer.sendByIndex('shell_call_command.delta', { command_index, delta });
    writer.sendByIndex('shell_call_command.done', { command_index, command });
  });
}

/** OpenAI sends these events, although its OpenAPI file lacks them. */
function writeDiff(writer: ItemWriter, { operation }: JsonObject, split: SplitText): void {
  const diff = isObject(operation) && operation.diff;
  if (typeof diff !== 'string') return;
  for (const delta of split(diff)) writer.send('apply_patch_call_operation_diff.delta', { delta });
  writer.send('apply_patch_call_operation_diff.done', { diff });
}

function writeShellOutput(writer: ItemWriter, item: JsonObject, split: SplitText): void {
  asList(item.output).forEach((result, command_index) => {
    if (!isObject(result)) return;
    for (const channel of ['stdout', 'stderr']) {
      const text = result[channel];
      for (const piece of typeof text === 'string' && text ? split(text) : []) {
        writer.send('shell_call_output_content.delta', { command_index, delta: { [channel]: piece } });
      }
    }
    writer.send('shell_call_output_content.done', { command_index, output: [result] });
  });
}
