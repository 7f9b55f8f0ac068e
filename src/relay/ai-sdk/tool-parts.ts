import type { JsonValue } from '../../cards/types.ts';
import { isSameJson, tryParseJson } from '../../core/json.ts';
import { nestsDeeperThan } from '../../schema/json-value.ts';
import type { ToolEntry } from '../../transcript/entries.ts';
import type { Chunk, ToolPart, ToolStanding } from './types.ts';

const FAILED = 'The tool failed.';
const CANCELLED = 'The call was stopped before it had a result.';
/** A result that nests deeper stays text, since `JSON.stringify` recurses. */
const MAX_OUTPUT_DEPTH = 100;

/** The part for a call. `isPaused` says that the turn is over, and that some call of this reply waits for the user. */
export function toolPart(entry: ToolEntry, { isPaused }: { isPaused: boolean }): ToolPart {
  const { key, name, card, state, meta, hosted, parent } = entry;
  return {
    type: `tool-${name}`,
    toolCallId: key,
    title: card.call.title,
    toolMetadata: readable({ card, state, meta, hosted, parent }) as Record<string, JsonValue>,
    // The page runs none of our calls. Without this mark it would offer them to `onToolCall`, and with
    // `lastAssistantMessageIsCompleteWithToolCalls` it would post again after a turn that ended in results.
    providerExecuted: true,
    ...standingOf(entry, isPaused),
  };
}

function standingOf(entry: ToolEntry, isPaused: boolean): ToolStanding {
  const id = entry.key;
  const input = readable(entry.input ?? {});
  switch (entry.state) {
    case 'running':
      // A sub-agent, or a command behind another, runs on after the decision. The page sends that only when every other
      // call has a result or a verdict, so these get the verdict that is true of them: approved without asking.
      if (isPaused) return { state: 'approval-responded', input, approval: { id, approved: true, isAutomatic: true } };
      return isBeingWritten(entry) ? { state: 'input-streaming' } : { state: 'input-available', input };
    case 'awaiting_approval':
      return { state: 'approval-requested', input, approval: { id } };
    case 'refused':
      return { state: 'output-denied', input, approval: { id, approved: false } };
    case 'cancelled':
      return { state: 'output-error', input, errorText: CANCELLED };
    case 'error':
      return { state: 'output-error', input, errorText: entry.output || FAILED };
    case 'done':
      return { state: 'output-available', input, output: readable(outputOf(entry)) };
  }
}

export function isBeingWritten({ state, input, hosted }: ToolEntry): boolean {
  return state === 'running' && input === undefined && !hosted;
}

/** A page expects the object that the tool returned, where the model was told its JSON. */
function outputOf({ output, meta = null }: ToolEntry): unknown {
  if (output === undefined) return meta;
  const value = tryParseJson(output);
  // Text that parsing would change, such as a number of twenty digits, was not written from a value.
  const isValue = typeof value === 'object' && !nestsDeeperThan(MAX_OUTPUT_DEPTH, value);
  return isValue && JSON.stringify(value) === output ? value : output;
}

/** A copy without the members for which `useChat` rejects a whole stream. A model or a tool can write any name. */
export function readable(value: unknown): JsonValue {
  return JSON.parse(JSON.stringify(value), (name, member) => {
    const isRejected = name === '__proto__' || (name === 'constructor' && Object.hasOwn(Object(member), 'prototype'));
    return isRejected ? undefined : member;
  });
}

/** The chunks that turn the part that a page has, if any, into this one. */
export function toolChunks(part: ToolPart, before: ToolPart | undefined): Chunk[] {
  const { toolCallId, title, toolMetadata, providerExecuted, input } = part;
  const call = { toolCallId, toolName: part.type.slice('tool-'.length), title, toolMetadata, providerExecuted };
  if (part.state === 'input-streaming') return [{ type: 'tool-input-start', ...call }];
  const results = resultChunks(part);
  if (results.length > 0 && before?.title === title && isSameJson(before.input, input)) return results;
  return [{ type: 'tool-input-available', ...call, input }, ...approvalChunks(part, before), ...results];
}

/** The chunk that gives a call its result, if it has one. Unlike the others, it finds a call in an earlier step too. */
export function resultChunks(part: ToolPart): Chunk[] {
  const { toolCallId, toolMetadata } = part;
  if (part.state === 'output-error') {
    return [{ type: 'tool-output-error', toolCallId, toolMetadata, errorText: part.errorText }];
  }
  if (part.state !== 'output-available') return [];
  return [{ type: 'tool-output-available', toolCallId, toolMetadata, output: part.output }];
}

function approvalChunks(part: ToolPart, before: ToolPart | undefined): Chunk[] {
  const { toolCallId, state } = part;
  const request = { type: 'tool-approval-request', approvalId: toolCallId, toolCallId };
  const response = { type: 'tool-approval-response', approvalId: toolCallId };
  if (state === 'approval-requested') return [request];
  if (state === 'approval-responded') {
    return [
      { ...request, isAutomatic: true },
      { ...response, approved: true },
    ];
  }
  if (state !== 'output-denied') return [];
  // A page that gave the verdict has it already, with a reason that a second request would wipe out.
  const verdict = before?.state === 'approval-requested' ? [] : [request, { ...response, approved: false }];
  return [...verdict, { type: 'tool-output-denied', toolCallId }];
}
