import type { AnswerOptions, TurnOptions } from '../../agent/options.ts';
import type { Thread } from '../../agent/thread.ts';
import type { Turn } from '../../agent/turn/turn.ts';
import type { ParsedTurnResult, TurnResult } from '../../agent/turn/turn-result.ts';
import type { JsonObject } from '../../core/json.ts';
import { noSuchOption } from '../../core/option-checks.ts';
import { usageError } from '../../errors.ts';
import type { WithExtras } from '../../protocol/request.ts';
import type { InferInput, InferOutput, Schema } from '../../schema/types.ts';
import type { MessageEntry, TranscriptEntry } from '../../transcript/entries.ts';
import { bodyError, readChatBody } from './body.ts';
import { fileParts } from './text-parts.ts';
import { checkLimits, contentOf, type MessageLimits } from './user-input.ts';
import { decisionOf } from './verdicts.ts';

/** The options of `send()` and `decide()`, and the limits on what a page may send. */
export interface ChatTurnOptions<App = unknown> extends Omit<TurnOptions<App>, 'messageKey'>, MessageLimits {}

/** As `chatTurn()` without a schema, but a `completed` turn also has the answer as `output_parsed`. */
export function chatTurn<App, S extends Schema>(
  thread: Thread<App>,
  body: unknown,
  options: WithExtras<ChatTurnOptions<App> & Pick<AnswerOptions<S>, 'schema' | 'mode' | 'strict'>>,
): Turn<ParsedTurnResult<InferOutput<S>>, InferInput<S>, App>;
/**
 * Begins the turn that a post of `useChat` asks for: a new message, an edit, a regeneration or a decision. `body` is its
 * parsed JSON, of which only the newest message of the user's is read, or the verdicts. A body that is malformed, too
 * large or out of date throws a `usage` error, as does a bad option. A call that throws leaves the thread as it was.
 *
 * @example
 * return relayTurn(chatTurn(thread, await request.json()), { protocol: 'ai-sdk' });
 */
export function chatTurn<App>(
  thread: Thread<App>,
  body: unknown,
  options?: WithExtras<ChatTurnOptions<App>>,
): Turn<TurnResult, unknown, App>;
export function chatTurn<App>(
  thread: Thread<App>,
  body: unknown,
  options: WithExtras<ChatTurnOptions<App>> = {},
): Turn {
  if (typeof thread?.rewind !== 'function') {
    throw usageError('chatTurn() takes a thread, then the body: chatTurn(thread, await request.json()).');
  }
  // A turn takes any name that it does not know for a field of the request.
  const misplaced = ['protocol', 'results', 'onEnd', 'onError'].find((name) => name in options);
  if (misplaced) throw noSuchOption('chatTurn()', misplaced, 'Pass it to relayTurn(), or to start() of LiveTurns.');
  const { maxTextLength, maxFileBytes, fileOrigins, ...turnOptions } = options;
  const limits = checkLimits({ maxTextLength, maxFileBytes, fileOrigins });
  const request = readChatBody(body);
  if (request.type === 'decision') {
    return thread.decide(decisionOf(request.parts, new Set(thread.pending.map(({ key }) => key))), turnOptions);
  }

  const { type, id, parts } = request;
  const { held, after } = findMessage(thread.transcript(), id);
  // A post that the network has repeated must not drop later messages, or run a tool twice.
  if (
    type === 'message' &&
    after.some((entry) => entry.type === 'tool' || ('role' in entry && entry.role === 'user'))
  ) {
    throw bodyError('This message was sent already. Reload to see what came of it.', 'already_sent');
  }
  // The thread's own copy has what the page's lacks, such as a file that is known only by its id.
  if (held && type === 'regeneration' && saysTheSame(parts, held)) return thread.resend(id, undefined, turnOptions);
  const content = contentOf(parts, limits, new Set(held?.attachments?.map(({ url }) => url)));
  const [first] = content;
  const input = content.length === 1 && first?.type === 'input_text' ? first.text : content;
  return held ? thread.resend(id, input, turnOptions) : thread.send(input, { ...turnOptions, messageKey: id });
}

function findMessage(entries: TranscriptEntry[], key: string): { held?: MessageEntry; after: TranscriptEntry[] } {
  const place = entries.findIndex((entry) => entry.key === key);
  const held = entries[place];
  return held?.type === 'message' && held.role === 'user' ? { held, after: entries.slice(place + 1) } : { after: [] };
}

/** The two differ when an edit never reached the server, and the user then tries again. */
function saysTheSame(parts: readonly JsonObject[], held: MessageEntry): boolean {
  const texts = parts.filter(({ type }) => type === 'text').map(({ text }) => text);
  const urls = parts.filter(({ type }) => type === 'file').map(({ url }) => url);
  const files = fileParts(held);
  const hasSameText = texts.every((text) => typeof text === 'string') && texts.join('\n\n') === held.text;
  return hasSameText && urls.length === files.length && files.every(({ url }, index) => url === urls[index]);
}
