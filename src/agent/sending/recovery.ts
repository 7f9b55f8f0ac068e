import type { WarningHandler } from '../../core/warning.ts';
import type { ResponsesError } from '../../errors.ts';
import { excerpt } from '../../errors.ts';
import type { History } from '../history/history.ts';
import type { Omission, Step } from '../history/steps.ts';
import { targetOf } from '../history/steps.ts';
import type { Candidate } from './candidates.ts';
import { candidatesFor } from './candidates.ts';
import type { Plan, Planner, PlanOptions, Trial } from './planner.ts';
import { blameOf, chainLossOf, rejectsField } from './rejections.ts';

/** The most requests that one turn makes because another was rejected. */
export const MAX_EXTRA_REQUESTS = 4;

const LEFT_OUT: Partial<Record<Omission, string>> = {
  reasoning: 'earlier reasoning and item ids',
  hosted: "the items of the server's own tools",
  media: 'earlier images and files',
  names: 'tool names and call ids that break its rules',
  calls: 'tool calls as items of their own',
  content: 'the text of an earlier message or result',
};

/** What a recovery works with. */
export interface RecoveryScope {
  history: History;
  planner: Planner;
  warn: WarningHandler;
  /** How many extra requests the turn has left. */
  allowance: { extraRequests: number };
  /** Where the messages that the turn is to answer begin. */
  askedFrom: number;
}

/** A trial, and the rejection that led to it. */
interface Try extends Trial {
  error: ResponsesError;
  /** Whether it is known to have been of use. Those that went with a later one may have done nothing. */
  helped: boolean;
}

/** Finds a form of one step's request that the server takes, and keeps what it took. */
export class Recovery {
  readonly #scope: RecoveryScope;
  readonly #tries: Try[] = [];
  #latest: Try | undefined;
  #options: PlanOptions;

  constructor(scope: RecoveryScope, options: PlanOptions) {
    this.#scope = scope;
    this.#options = { ...options, trials: this.#tries };
  }

  /** How to make the next try. */
  get options(): PlanOptions {
    return this.#options;
  }

  /** Whether the next try follows a fault of the server's. The client has done any retrying that could help with that. */
  get followsServerError(): boolean {
    return this.#latest !== undefined && blameOf(this.#latest.error) === 'server';
  }

  /** Changes the next try to suit a rejection. Returns false if nothing is left that could help. */
  retryAfter(error: ResponsesError, plan: Plan): boolean {
    const { allowance } = this.#scope;
    if (allowance.extraRequests === 0 || (error.kind !== 'http' && error.kind !== 'failed')) return false;
    // Middleware may have sent the request to another server, which got the whole history.
    const server = error.http?.baseURL ?? this.#options.server;
    const options = server === this.#options.server ? this.#options : { ...this.#options, server, chainBy: undefined };
    const rejected = options === this.#options ? plan : this.#scope.planner.plan(this.#scope.history, options);
    const changed =
      this.#unchain(error, rejected) ||
      this.#dropDefault(error, rejected, options) ||
      this.#simplify(error, rejected, options);
    if (changed) allowance.extraRequests--;
    return changed;
  }

  /** Keeps what made the request pass, so that the next is not rejected for the same reason. */
  succeeded(server: string, { request }: Plan): void {
    const { history, planner, warn } = this.#scope;
    if (request.previous_response_id && server === this.#options.server) planner.noteChain('worked');
    const target = targetOf(server, request.model);
    const tries = this.#tries.filter((each) => each.target === target);
    const suspects = history.data.suspects?.[target] ?? [];
    const unproven: Omission[] = [];
    for (const { omission, steps, error } of tries.filter((each) => each.helped || each === this.#latest)) {
      // The server may just have recovered. It takes a second failure of the whole history to tell.
      if (blameOf(error) === 'server' && !suspects.includes(omission)) unproven.push(omission);
      else history.omit([...steps], target, omission);
    }
    history.suspect(target, unproven);
    for (const { omission, steps } of tries) if (omission === 'content') history.markWithheld(steps);
    const [first] = tries;
    if (!first) return;
    const lost = new Set(tries.map(({ omission }) => LEFT_OUT[omission] ?? `the field ${excerpt(omission)}`));
    warn({
      code: 'history_repaired',
      message: rejectedSo(first.error, `it was sent again without ${[...lost].join(', or ')}`),
    });
  }

  #unchain(error: ResponsesError, { request }: Plan): boolean {
    const loss = request.previous_response_id && chainLossOf(error);
    if (!loss) return false;
    this.#scope.planner.noteChain(loss);
    this.#options = { ...this.#options, chainBy: undefined };
    this.#scope.warn({
      code: 'history_resent',
      message: rejectedSo(error, 'the whole history was sent in place of previous_response_id'),
    });
    return true;
  }

  #dropDefault(error: ResponsesError, { request }: Plan, { server, params }: PlanOptions): boolean {
    const field = (['include', 'store'] as const).find(
      (each) => request[each] !== params[each] && rejectsField(error, each),
    );
    if (!field) return false;
    this.#scope.planner.dropDefault(server, field);
    this.#scope.warn({
      code: 'history_resent',
      message: rejectedSo(error, `it was sent again without the thread's default for \`${field}\``),
    });
    return true;
  }

  #simplify(error: ResponsesError, rejected: Plan, options: PlanOptions): boolean {
    const blame = blameOf(error);
    if (blame !== 'history' && blame !== 'server') return false;
    // A new complaint shows that the last try has settled the one before.
    if (this.#latest && complaintOf(error) !== complaintOf(this.#latest.error)) this.#latest.helped = true;

    const { history, planner, allowance, askedFrom } = this.#scope;
    const target = targetOf(options.server, options.params.model);
    const tried = this.#tries.map(({ omission }) => omission);
    let candidates = candidatesFor(error, { history, askedFrom, server: options.server, view: rejected.view, tried });
    if (blame === 'server') candidates = worthTryingAfterServerError(candidates, history, target);

    // What is rejected may be in the server's own copy, so a plainer history is always sent whole.
    const whole = { ...options, chainBy: undefined };
    const sent = (): string => JSON.stringify(planner.plan(history, whole).request.input);
    let before = candidates.length > 0 ? sent() : '';
    const added: Try[] = [];
    for (const [omission, steps] of candidates) {
      const trial = { target, omission, steps: new Set(steps), error, helped: false };
      this.#tries.push(trial);
      const after = sent();
      if (after === before) this.#tries.pop();
      else added.push(trial);
      before = after;
      // The turn's last try leaves out everything that it can.
      if (added.length > 0 && allowance.extraRequests > 1) break;
    }
    if (added.length === 0) return false;
    this.#latest = added[0];
    if (options === this.#options) this.#options = whole;
    return true;
  }
}

/**
 * Most faults of a server pass by themselves, and an answer made of a plainer history is a loss. So at first only
 * items that some servers are known to choke on are left out. Once a whole turn has failed, everything is tried.
 */
function worthTryingAfterServerError(candidates: Candidate[], history: History, target: string): Candidate[] {
  const suspects = history.data.suspects?.[target] ?? [];
  const [answered, ...inputs] = history.unaccepted;
  const hasLeftovers = (step: Step | undefined): boolean => step?.type === 'input' || (step?.calls.length ?? 0) > 0;
  const failedBefore = inputs.length > 1 || (inputs.length === 1 && hasLeftovers(answered));
  const hasReasoning = (step: Step): boolean =>
    step.items.some(({ type }) => type === 'reasoning' || type === 'compaction');
  const isLikely = ([omission, steps]: Candidate): boolean => {
    if (omission === 'reasoning') return steps.some(hasReasoning);
    return omission === 'content' ? steps.every(({ withheld }) => withheld) : omission !== 'calls';
  };
  return [
    ...candidates.filter(([omission]) => suspects.includes(omission)),
    ...candidates.filter((each) => failedBefore || isLikely(each)),
  ];
}

/** Words with digits are left out of the message, since a request's id differs from try to try. */
function complaintOf({ status, code, param, message }: ResponsesError): string {
  return `${status} ${code} ${param} ${message.replace(/\w*\d\w*/g, '')}`;
}

function rejectedSo(error: ResponsesError, remedy: string): string {
  return `The server rejected a request (${excerpt(error.message)}), so ${remedy}.`;
}
