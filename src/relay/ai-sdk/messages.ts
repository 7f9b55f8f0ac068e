import { usageError } from '../../errors.ts';
import type { MessageEntry, TranscriptEntry } from '../../transcript/entries.ts';
import { isPaused, isQuestion, replyId, stepKeyOf, stopsShort } from './reply.ts';
import { citationsField, fileParts, sourceParts, steeringPart, userParts } from './text-parts.ts';
import { toolPart } from './tool-parts.ts';
import type { ChatMessage, ChatPart } from './types.ts';

/**
 * The messages that a reloaded `useChat` starts from. They have the ids and the parts that the page had before.
 *
 * @example
 * return Response.json(chatMessages(thread.transcript()));
 */
export function chatMessages(entries: readonly TranscriptEntry[]): ChatMessage[] {
  if (!Array.isArray(entries))
    throw usageError('chatMessages() takes a transcript: chatMessages(thread.transcript()).');
  const exchanges: { question?: MessageEntry; reply: TranscriptEntry[] }[] = [{ reply: [] }];
  for (const entry of entries) {
    if (isQuestion(entry)) exchanges.push({ question: entry, reply: [] });
    else exchanges.at(-1)?.reply.push(entry);
  }
  return exchanges.flatMap(({ question, reply }): ChatMessage[] => [
    ...(question ? [{ id: question.key, role: 'user', parts: userParts(question) } as const] : []),
    ...(reply.length > 0 ? [replyMessage(replyId(question?.key), reply)] : []),
  ]);
}

function replyMessage(id: string, reply: readonly TranscriptEntry[]): ChatMessage {
  const standing = { isPaused: isPaused(reply) };
  const parts: ChatPart[] = [];
  let step: TranscriptEntry[] = [];
  for (const entry of reply) {
    const stepKey = stepKeyOf(entry);
    if (stepKey !== (step[0] && stepKeyOf(step[0]))) {
      parts.push(...sourceParts(step));
      if (stepKey !== undefined) parts.push({ type: 'step-start' });
      step = [];
    }
    step.push(entry);
    parts.push(...partsOf(entry, standing));
  }
  parts.push(...sourceParts(step));
  return { id, role: 'assistant', ...(stopsShort(reply) && { metadata: { incomplete: true } }), parts };
}

function partsOf(entry: TranscriptEntry, standing: { isPaused: boolean }): ChatPart[] {
  if (entry.type === 'tool') return [toolPart(entry, standing)];
  const { key, text } = entry;
  if (entry.type === 'reasoning') return [{ type: 'reasoning', id: key, text, state: 'done' }];
  if (entry.role === 'user') return [steeringPart(entry)];
  return entry.attachments ? fileParts(entry) : [{ type: 'text', text, state: 'done', ...citationsField(entry) }];
}
