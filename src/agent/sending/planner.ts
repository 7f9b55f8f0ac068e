import type { Warning, WarningHandler } from '../../core/warning.ts';
import { withoutRepeats } from '../../core/warning.ts';
import { offeredAsFunctions } from '../../protocol/built-ins-as-functions.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { History } from '../history/history.ts';
import type { Omission, ResponseStep, Step } from '../history/steps.ts';
import { omissionsFor, targetOf } from '../history/steps.ts';
import type { ReplayOptions } from './replay.ts';
import { replayResults, replayStep } from './replay.ts';
import type { Segment } from './view.ts';
import { inputOf, viewOf } from './view.ts';

/** A request field that the thread sets unless the caller has. */
export type DefaultField = 'include' | 'store';

/** Something that one try leaves out of some steps, in the hope that the server will then take the request. */
export interface Trial {
  target: string;
  omission: Omission;
  steps: ReadonlySet<Step>;
}

/** How to make one request of the history. */
export interface PlanOptions {
  /** The base URL of the server. */
  server: string;
  /** The request's fields, without `input`. */
  params: ResponseParams;
  maxResultLength: number;
  trials?: readonly Trial[];
  /** How the server would know the response to go on from. Without it, the whole history is sent. */
  chainBy?: 'storage' | 'socket';
}

/** One try at a request. */
export interface Plan {
  request: ResponseParams;
  /** Where each item of its `input` comes from. */
  view: Segment[];
}

const CIPHERTEXT = 'reasoning.encrypted_content';

/** Chained requests in a row that may come to nothing. One can be an expired id; two mean that nothing is stored. */
const MAX_CHAIN_MISSES = 2;

/** Turns a thread's history into requests. */
export class Planner {
  readonly #warn: WarningHandler;
  readonly #wantsChain: boolean;
  readonly #reported = new WeakMap<Step, WarningHandler>();
  /** Defaults of ours that a server has rejected, as the server and the field. */
  readonly #rejected = new Set<string>();
  #chainMisses = 0;

  constructor(chain: boolean, warn: WarningHandler) {
    this.#wantsChain = chain;
    this.#warn = warn;
  }

  plan(history: History, options: PlanOptions): Plan {
    const request = this.withDefaults(options.params, options.server);
    const replay = this.replayOptions(options);
    const { steps } = history;
    const position = steps.findLastIndex(({ type }) => type === 'response');
    const anchor = steps[position];
    if (anchor?.type === 'response' && position >= (history.data.reshapedAt ?? 0) && this.#chainsTo(anchor, options)) {
      const view = steps.slice(position).map((step, offset) => {
        const place = { position: position + offset, isLast: position + offset === steps.length - 1 };
        const items = step === anchor ? replayResults(anchor, place, replay) : replayStep(step, place, replay);
        return { step, position: place.position, items };
      });
      const input = inputOf(view);
      if (input.length > 0) return { request: { ...request, input, previous_response_id: anchor.responseId }, view };
    }
    const view = viewOf(steps, replay);
    return { request: { ...request, input: inputOf(view) }, view };
  }

  replayOptions({ server, params, maxResultLength, trials = [] }: PlanOptions): ReplayOptions {
    const target = targetOf(server, params.model);
    const tried = trials.filter((trial) => trial.target === target);
    return {
      lookups: this.withDefaults(params, server).store !== false,
      omissionsOf: (step) => [
        ...omissionsFor(step, target),
        ...tried.filter(({ steps }) => steps.has(step)).map(({ omission }) => omission),
      ],
      asFunctions: offeredAsFunctions(params.tools),
      maxResultLength,
      report: this.#report,
    };
  }

  withDefaults(params: ResponseParams, server: string): ResponseParams {
    const request = { ...params };
    const takes = (field: DefaultField): boolean => !this.#rejected.has(`${server} ${field}`);
    const needsStorage = this.#wantsChain || params.background;
    if (params.store === undefined && !needsStorage && takes('store')) request.store = false;
    if (params.include !== null && takes('include'))
      request.include = [...new Set([...(params.include ?? []), CIPHERTEXT])];
    return request;
  }

  /** Takes note that `server` does not take the thread's default for a field. */
  dropDefault(server: string, field: DefaultField): void {
    this.#rejected.add(`${server} ${field}`);
  }

  /** Takes note of how a chained request fared. */
  noteChain(outcome: 'worked' | 'expired' | 'unsupported'): void {
    this.#chainMisses = { worked: 0, expired: this.#chainMisses + 1, unsupported: MAX_CHAIN_MISSES }[outcome];
  }

  #chainsTo(anchor: ResponseStep, { server, chainBy }: PlanOptions): boolean {
    if (!chainBy || !this.#wantsChain || this.#chainMisses >= MAX_CHAIN_MISSES) return false;
    // A socket remembers its latest responses even with `store: false`.
    return (
      anchor.responseId !== undefined && anchor.server === server && (chainBy === 'socket' || anchor.stored === true)
    );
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
