import { excerpt, type ResponsesError } from '../errors.ts';
import type { ResponseParams } from '../protocol/request.ts';
import type { WarningHandler } from '../protocol/warning.ts';
import { replay, replayResults } from './replay.ts';
import type { Omission, Step } from './steps.ts';

/** One try at a request. */
export interface Plan {
  request: ResponseParams;
  /** What this try leaves out because an earlier one was refused. */
  omit: Omission[];
}

const CIPHERTEXT = 'reasoning.encrypted_content';

// Few of these rejections have a code, so their wording is all there is to go by. A false match costs one request.
const LOST_CHAIN = /previous[_ ]response|response with id|no tool (call|output) found/i;
const REMEDIES: { omit: Omission; signs: RegExp; leftOut: string }[] = [
  {
    omit: 'reasoning',
    signs:
      /encrypted|\breasoning['` ]+(item|was|content)|type 'reasoning'|item with id|duplicate item|id that begins|item\['content'\]|(unknown_parameter|above_max_length) input\[|input\[\d+\]\.(id|status)/i,
    leftOut: 'earlier reasoning and item ids',
  },
  {
    omit: 'hosted',
    signs:
      /required 'reasoning' item|item with id|type of 'item'|input item type|input\[\d+\]\.type|no tool (call|output) found/i,
    leftOut: "the items of the server's own tools",
  },
  {
    omit: 'media',
    signs: /output of tool call|input\[\d+\]\.output|image|invalid_file/i,
    leftOut: 'the images and files in tool results',
  },
];

/** Turns a thread's steps into requests, and learns from the ones that the server refuses. */
export class Planner {
  readonly #warn: WarningHandler;
  readonly #wantsChain: boolean;
  readonly #reported = new WeakMap<Step, Set<string>>();
  /** Defaults of ours that this server has refused. */
  readonly #refused = new Set<'include' | 'store'>();
  /** Chained requests in a row that came to nothing. One can be an expired id; two mean that nothing is stored. */
  #chainMisses = 0;

  constructor(chain: boolean, warn: WarningHandler) {
    this.#wantsChain = chain;
    this.#warn = warn;
  }

  plan(steps: readonly Step[], params: ResponseParams, omit: Omission[] = [], mayChain = true): Plan {
    const request = { ...params };
    if (!this.#wantsChain && !params.background && !this.#refused.has('store')) {
      if (request.store === undefined) request.store = false;
    }
    if (params.include !== null && !this.#refused.has('include')) {
      request.include = [...new Set([...(params.include ?? []), CIPHERTEXT])];
    }
    const options = { lookups: request.store !== false, omit, report: this.#report };

    const chains = mayChain && this.#wantsChain && this.#chainMisses < 2;
    const position = chains ? steps.findLastIndex(({ type }) => type === 'response') : -1;
    const anchor = steps[position];
    if (anchor?.type === 'response' && anchor.responseId) {
      const input = replayResults(anchor, omit).concat(replay(steps, options, position + 1));
      if (input.length > 0) return { request: { ...request, input, previous_response_id: anchor.responseId }, omit };
    }
    return { request: { ...request, input: replay(steps, options) }, omit };
  }

  /** The plan that follows one whose `previous_response_id` the server ignored. */
  unchained(steps: readonly Step[], params: ResponseParams, { omit }: Plan): Plan {
    this.#chainMisses = 2;
    this.#warn({
      code: 'history_resent',
      message: 'The server ignored previous_response_id, so the thread sends its whole history from now on.',
    });
    return this.plan(steps, params, omit, false);
  }

  /** A plan that might pass where `failed` was refused, if the refusal is one that we understand. Each is tried once. */
  recover(steps: readonly Step[], params: ResponseParams, failed: Plan, error: ResponsesError): Plan | undefined {
    const { kind, status = 400, code = '', param = '', message } = error;
    if ((kind !== 'http' && kind !== 'failed') || ![400, 404, 422].includes(status)) return undefined;
    const complaint = `${code} ${param} ${message}`;
    const chained = Boolean(failed.request.previous_response_id);
    const warn = (warning: string, remedy: string): void =>
      this.#warn({ code: warning, message: `The server refused a request (${excerpt(message)}), so ${remedy}.` });

    if (chained && LOST_CHAIN.test(complaint)) {
      this.#chainMisses += /not.found/i.test(complaint) ? 1 : 2;
      warn('history_resent', 'the whole history was sent in place of previous_response_id');
      return this.plan(steps, params, failed.omit, false);
    }
    for (const field of ['include', 'store'] as const) {
      const isOurs = failed.request[field] !== params[field];
      if (!isOurs || !new RegExp(`^\\S* ${field}\\b|['"\`]${field}['"\`].* (not |un)supported`).test(complaint))
        continue;
      this.#refused.add(field);
      warn('history_resent', `it was sent again without the thread's default for \`${field}\``);
      return this.plan(steps, params, failed.omit, chained);
    }
    for (const { omit, signs, leftOut } of REMEDIES) {
      // A complaint about another field, such as `reasoning.effort`, is not about the history.
      if (failed.omit.includes(omit) || !signs.test(complaint) || (param && !param.startsWith('input'))) continue;
      const plan = this.plan(steps, params, [...failed.omit, omit], chained);
      if (JSON.stringify(plan.request.input) === JSON.stringify(failed.request.input)) continue;
      warn('history_repaired', `it was sent again without ${leftOut}`);
      return plan;
    }
    return undefined;
  }

  /** Keeps what made a request pass, so that the next is not refused for the same reason. */
  accept(steps: readonly Step[], { request, omit }: Plan): void {
    if (request.previous_response_id) this.#chainMisses = 0;
    if (omit.length === 0) return;
    for (const step of steps) if (step.type === 'response') step.omit = [...new Set([...(step.omit ?? []), ...omit])];
  }

  readonly #report = (step: Step, repair: string): void => {
    const reported = this.#reported.get(step) ?? new Set();
    if (!reported.has(repair)) this.#warn(repairWarning(repair));
    this.#reported.set(step, reported.add(repair));
  };
}

export function repairWarning(repair: string): Parameters<WarningHandler>[0] {
  return { code: 'history_repaired', message: `The thread repaired its history: ${repair}.` };
}
