import type { Decision } from '../../agent/approvals/decision.ts';
import { asObject, type JsonObject } from '../../core/json.ts';
import { bodyError } from './body.ts';

const MAX_REASON_LENGTH = 2000;

/** The decision in the parts of an assistant message. What they say of a call's name, input or result is not read. */
export function decisionOf(parts: readonly JsonObject[], waitingKeys: ReadonlySet<string>): Decision {
  const verdicts = parts
    .filter(({ state }) => state === 'approval-responded')
    .map(({ approval }) => asObject(approval))
    // Those are our own, for the calls that run on after the decision.
    .filter(({ isAutomatic }) => isAutomatic !== true)
    .map(verdictOf);
  if (verdicts.length === 0) {
    throw bodyError('There is nothing to answer. Send a new message, or approve or reject a call that waits.');
  }
  if (new Set(verdicts.map(({ key }) => key)).size < verdicts.length) {
    throw bodyError('The message has two verdicts on one call. Give each call one.');
  }
  // A page that is wrong about one call is out of date, so its other verdicts do not count either.
  if (!verdicts.every(({ key }) => waitingKeys.has(key))) {
    throw bodyError('This call no longer waits for a decision. Reload to see what came of it.', 'already_claimed');
  }
  const rejected = verdicts.filter(({ approved }) => !approved);
  return {
    approve: verdicts.filter(({ approved }) => approved).map(({ key }) => key),
    reject: rejected.map(({ key }) => key),
    reason: Object.fromEntries(rejected.map(({ key, reason }) => [key, reason])),
  };
}

function verdictOf(approval: JsonObject): { key: string; approved: boolean; reason: string } {
  const { id, approved } = approval;
  const reason = approval.reason ?? '';
  if (typeof id !== 'string' || typeof approved !== 'boolean' || typeof reason !== 'string') {
    throw bodyError('A verdict must have an id, `approved` as true or false, and no reason but text.');
  }
  if (reason.length > MAX_REASON_LENGTH) {
    throw bodyError(`The reason is too long. Keep it within ${MAX_REASON_LENGTH} characters.`, 'message_too_large');
  }
  return { key: id, approved, reason: reason.trim() };
}
