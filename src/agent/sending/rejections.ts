import type { ResponsesError } from '../../errors.ts';
import type { Omission } from '../history/steps.ts';

/**
 * What a failure can be laid at the door of.
 *
 * - `account`: a key, a quota, a budget or a rate limit. The same request can pass later.
 * - `policy`: what the request says.
 * - `history`: possibly the items of `input`.
 * - `server`: a 5xx, or a bare 401, 403 or 404 such as a gateway's. It is the server's fault, unless something in `input`
 *   set it off.
 * - `other`: another field of the request, or the connection.
 */
export type Blame = 'account' | 'policy' | 'history' | 'server' | 'other';

const ACCOUNT =
  /api[ _-]?key|(?:access|secret|subscription)[ _]key|credentials|quota|billing|\bcredits?\b|(?:rate|spend|usage)[ _-]?limit|too[ _]many[ _]requests|insufficient[ _](?:funds|balance)/i;
const POLICY =
  /content[ _-]?(?:policy|filter|management)|invalid_prompt|usage polic|moderation|safety system|\bflagged\b/i;
const UNKNOWN_MODEL = /model_not_found|\bmodel (?:\S+ )?(?:not found|does not exist)/i;
const NAMES_AN_ITEM = /\b(?:input|items?|container|encrypted)\b|\bfile[-_]\w/i;
/** A link, or pydantic's echo of the request. Such words are the user's, and say nothing of the cause. */
const QUOTED_REQUEST = /\b(?:https?|data):\S+|['"]input['"]: .*|\binput_value=.*/gs;

export function blameOf({
  kind,
  status,
  code = '',
  param = '',
  message,
  body,
  retryable,
  retryAfterMs,
  mayHaveHadEffect,
}: ResponsesError): Blame {
  if (kind === 'budget') return 'account';
  // Not even a plainer request may follow one that a tool may have acted on.
  if (mayHaveHadEffect || (kind !== 'http' && kind !== 'failed')) return 'other';
  const complaint = `${code} ${message.replace(QUOTED_REQUEST, '')}`;
  if (POLICY.test(complaint)) return 'policy';
  // `url` is how OpenAI reports a link to an image or a file that it could not fetch.
  if (/^(?:input\b|url$)/.test(param)) return 'history';
  const isDenied = status === 401 || status === 403;
  if (status === 402 || status === 429 || ACCOUNT.test(complaint) || (isDenied && /\bkey\b|token/i.test(complaint)))
    return 'account';
  if (param || status === 408 || status === 409 || /cancelled/.test(code) || UNKNOWN_MODEL.test(complaint))
    return 'other';
  // These statuses are about a route or a login, unless the API itself says otherwise. The words of a web page are chance.
  if (isDenied || status === 404)
    return typeof body !== 'string' && NAMES_AN_ITEM.test(complaint) ? 'history' : 'server';
  if (status === undefined ? !retryable : status < 500)
    return status !== undefined && status < 400 ? 'other' : 'history';
  // A server that asks for a wait is not choking on an item.
  const mustWait = retryAfterMs !== undefined || /overloaded/.test(code);
  return mustWait || (!retryable && status !== 500) ? 'other' : 'server';
}

/** The item of `input` that a rejection points at, and the field of it. */
export function pointerOf({
  param,
  message,
}: ResponsesError): { index: number; field?: string; isLeaf: boolean } | undefined {
  const pointer = /\binput(?:\[|\.)(\d+)\]?(?:\.(\w+)([.[]\w)?)?/;
  const [, index, field, deeper] = pointer.exec(param ?? '') ?? pointer.exec(message) ?? [];
  return index === undefined ? undefined : { index: Number(index), field, isLeaf: deeper === undefined };
}

/** Whether a chained request failed because the server has lost that response, or because it keeps none. */
export function chainLossOf({ code = '', param = '', message }: ResponsesError): 'expired' | 'unsupported' | undefined {
  const complaint = `${code} ${param} ${message}`;
  if (!/previous[_ ]response|response with id|no tool (?:call|output) found/i.test(complaint)) return undefined;
  return /not.found/i.test(complaint) ? 'expired' : 'unsupported';
}

export function rejectsField({ param = '', message }: ResponsesError, field: string): boolean {
  return (
    new RegExp(`^${field}\\b`).test(param) || new RegExp(`['"\`]${field}['"\`].* (?:not |un)supported`).test(message)
  );
}

/** Words that make one omission worth trying before the others. Recovery does not depend on them. */
const HINTS: [Omission, RegExp][] = [
  ['reasoning', /encrypted|reasoning|item with id|item id|duplicate item|id that begins|item\['content'\]/i],
  ['hosted', /type of 'item'|input item type|container/i],
  ['media', /image|picture|audio|\bfile|download|\burl\b|output of tool call/i],
];

export function hintsIn({ code = '', param = '', message }: ResponsesError): Omission[] {
  return HINTS.filter(([, words]) => words.test(`${code} ${param} ${message}`)).map(([omission]) => omission);
}
