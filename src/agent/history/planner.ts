import type { Warning, WarningHandler } from '../../core/warning.ts';
import { withoutRepeats } from '../../core/warning.ts';
import { excerpt, type ResponsesError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import { type DefaultField, readRejection } from './refusals.ts';
import { replay, replayResults } from './replay.ts';
import type { Omission, Step } from './steps.ts';

/** One try at a request. */
export interface Plan {
  request: ResponseParams;
  /** What this try leaves out because an earlier one was refused. */
  omit: Omission[];
}

interface PlanOptions {
  omit?: Omission[];
  /** `false` sends the whole history, even where the thread could chain. */
  chain?: boolean;
}

const CIPHERTEXT = 'reasoning.encrypted_content';

/** Chained requests in a row that may come to nothing. One can be an expired id; two mean that nothing is stored. */
const MAX_CHAIN_MISSES = 2;

const LEFT_OUT: Record<Omission, string> = {
  reasoning: 'earlier reasoning and item ids',
  hosted: "the items of the server's own tools",
  media: 'the images and files in tool results',
};

/** Turns a thread's steps into requests, and learns from the ones that the server refuses. */
export class Planner {
  readonly #warn: WarningHandler;
  readonly #wantsChain: boolean;
  readonly #reported = new WeakMap<Step, WarningHandler>();
  /** Defaults of ours that this server has refused. */
  readonly #refused = new Set<DefaultField>();
  #chainMisses = 0;

  constructor(chain: boolean, warn: WarningHandler) {
    this.#wantsChain = chain;
    this.#warn = warn;
  }

  plan(steps: readonly Step[], params: ResponseParams, { omit = [], chain = true }: PlanOptions = {}): Plan {
    const request = this.#withDefaults(params);
    const options = { lookups: request.store !== false, omit, report: this.#report };

    const chains = chain && this.#wantsChain && this.#chainMisses < MAX_CHAIN_MISSES;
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
    this.#chainMisses = MAX_CHAIN_MISSES;
    this.#warn({
      code: 'history_resent',
      message: 'The server ignored previous_response_id, so the thread sends its whole history from now on.',
    });
    return this.plan(steps, params, { omit, chain: false });
  }

  /** A plan that might pass where `failed` was refused, if the refusal is one that we understand. Each is tried once. */
  recover(steps: readonly Step[], params: ResponseParams, failed: Plan, error: ResponsesError): Plan | undefined {
    const rejection = readRejection(error);
    if (!rejection) return undefined;
    const chained = Boolean(failed.request.previous_response_id);
    const warn = (code: string, remedy: string): void =>
      this.#warn({ code, message: `The server refused a request (${excerpt(error.message)}), so ${remedy}.` });

    if (chained && rejection.chain) {
      this.#chainMisses += rejection.chain === 'expired' ? 1 : MAX_CHAIN_MISSES;
      warn('history_resent', 'the whole history was sent in place of previous_response_id');
      return this.plan(steps, params, { omit: failed.omit, chain: false });
    }
    const ourField = rejection.fields.find((field) => failed.request[field] !== params[field]);
    if (ourField) {
      this.#refused.add(ourField);
      warn('history_resent', `it was sent again without the thread's default for \`${ourField}\``);
      return this.plan(steps, params, { omit: failed.omit, chain: chained });
    }
    for (const omission of rejection.omissions) {
      const plan = this.plan(steps, params, { omit: [...failed.omit, omission], chain: chained });
      // There was nothing of the kind to leave out, or an earlier try had left it out already.
      if (JSON.stringify(plan.request.input) === JSON.stringify(failed.request.input)) continue;
      warn('history_repaired', `it was sent again without ${LEFT_OUT[omission]}`);
      return plan;
    }
    return undefined;
  }

  /** Takes note that the server has answered this plan. */
  accept({ request }: Plan): void {
    if (request.previous_response_id) this.#chainMisses = 0;
  }

  #withDefaults(params: ResponseParams): ResponseParams {
    const request = { ...params };
    const needsStorage = this.#wantsChain || params.background;
    if (params.store === undefined && !needsStorage && !this.#refused.has('store')) request.store = false;
    if (params.include !== null && !this.#refused.has('include')) {
      request.include = [...new Set([...(params.include ?? []), CIPHERTEXT])];
    }
    return request;
  }

  readonly #report = (step: Step, repair: string): void => {
    const warn = this.#reported.get(step) ?? withoutRepeats(this.#warn);
    this.#reported.set(step, warn);
    warn(repairWarning(repair));
  };
}

export function repairWarning(repair: string): Warning {
  return { code: 'history_repaired', message: `The thread repaired its history: ${repair}.` };
}
