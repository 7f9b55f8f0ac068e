import type { CallRecord, ResponseStep, SubAgent } from './steps.ts';
import { itemKey, jsonCopy, waitingRecords } from './steps.ts';

/** A call, with the step that it is in. */
export interface PlacedCall {
  step: ResponseStep;
  record: CallRecord;
}

export function keyOf({ step, record }: PlacedCall): string {
  return itemKey(step.key, record.index);
}

/** Every call in the thread of a call's sub-agent. */
export function innerCalls({ subAgent }: CallRecord): PlacedCall[] {
  return (subAgent?.history.steps ?? []).flatMap((step) =>
    step.type === 'response' ? step.calls.map((record) => ({ step, record })) : [],
  );
}

/** A call that the user has to decide on. */
export interface WaitingCall extends PlacedCall {
  key: string;
  /** The step's own call that waits for it: the call itself, or that of the sub-agent that it is in. */
  outermost: CallRecord;
}

/** The calls that wait in a step. A sub-agent that has paused is stood for by the calls that wait in it. */
export function waitingCalls(step: ResponseStep | undefined): WaitingCall[] {
  if (!step) return [];
  return waitingRecords(step).flatMap((record) => {
    const last = record.subAgent?.history.steps.at(-1);
    const inner = last?.type === 'response' ? waitingCalls(last) : [];
    const calls = inner.length > 0 ? inner : [{ step, record, key: keyOf({ step, record }) }];
    return calls.map((call) => ({ ...call, outermost: record }));
  });
}

/** What is kept of a sub-agent that has finished: enough to draw the calls that the user was asked about. */
export function remainsOf({ history, asked }: SubAgent): SubAgent {
  const isAsked = new Set(asked);
  const steps = history.steps.flatMap((step): ResponseStep[] => {
    if (step.type === 'input') return [];
    const { type, key, status, items } = step;
    const calls = step.calls.filter((record) => record.subAgent || isAsked.has(keyOf({ step, record })));
    return calls.length > 0 ? [{ type, key, status, items, calls }] : [];
  });
  return jsonCopy({ history: { id: history.id, steps, claims: history.claims }, asked });
}
