import { type ModelRequest, type ModelResponse, ResponsesError } from 'responses-client';
import { costOf, type Price } from './cost.ts';

/** The options of `budget()`. */
export interface BudgetOptions {
  /** The cap, in US dollars. */
  maxUsd: number;
  /**
   * Prices a response whose server reports no cost, as OpenAI does not.
   *
   * @example
   * price: ({ usage }) => usage && (usage.input_tokens * 1.25 + usage.output_tokens * 10) / 1e6
   */
  price?: Price | undefined;
}

/** A middleware that adds up what responses cost, and refuses requests once that reaches a cap. */
export interface Budget {
  /** What has been counted so far, in US dollars. */
  readonly spentUsd: number;
  /** The cap. Raise it to go on. */
  maxUsd: number;
  /** Counts a response that finished where no middleware saw it, such as the one that `client.wait()` gives. */
  count(response: ModelResponse): void;
  /** Runs around each response. */
  response(request: ModelRequest, next: (request: ModelRequest) => Promise<ModelResponse>): Promise<ModelResponse>;
}

/** Costs are added as whole numbers of these, since ten times 0.1 would stay just short of a cap of 1. */
const UNITS_PER_USD = 1e12;

/**
 * A cap on spending. Share it between clients and threads, or give it to one call or `send()`. Nothing is reserved, so
 * requests that have been sent when the cap is reached still finish, and are paid for. Those that still wait under a
 * rate limit fail.
 *
 * @example
 * const cap = budget({ maxUsd: 5, price });
 * await thread.send(text, { middleware: [cap] }).final();
 */
export function budget(options: BudgetOptions): Budget {
  const { maxUsd: given, price, ...others } = options ?? {};
  if (Object.keys(others).length > 0 || (price !== undefined && typeof price !== 'function')) {
    throw new ResponsesError('budget() takes { maxUsd, price }, where price is a function.', { kind: 'usage' });
  }
  let maxUsd = checkedCap(given);
  let spent = 0;
  let unpriced: { cause?: unknown } | undefined;
  // The same budget can be on a client and on one of its calls, and a cache can give one response many times.
  const counted = new WeakSet<ModelResponse>();
  const underWay = new Set<AbortController>();

  function count(response: ModelResponse): void {
    if (counted.has(response)) return;
    counted.add(response);
    const isFinished = response.status === 'completed' || response.status === 'incomplete';
    if (!isFinished && !response.usage) return;
    try {
      const cost = costOf(response, price);
      if (cost !== undefined) spent += Math.round(cost * UNITS_PER_USD);
      else if (isFinished) unpriced ??= {};
    } catch (cause) {
      // The response has been paid for, so it is still returned. The next request reports what went wrong.
      if (isFinished) unpriced ??= { cause };
    }
    stopQueuedIfSpent();
  }

  /** Why no more requests may be sent, if that is so. */
  function obstacle(): ResponsesError | undefined {
    const spentUsd = spent / UNITS_PER_USD;
    if (spentUsd >= maxUsd) {
      const message = `The budget of $${maxUsd} is used up ($${spentUsd} spent), so the request was not sent. Raise maxUsd to go on.`;
      return new ResponsesError(message, { kind: 'budget', code: 'over_budget' });
    }
    if (!unpriced) return undefined;
    const message =
      'An earlier response could not be priced, so the budget cannot be kept and the request was not sent. Make a new budget() whose price function gives a number for every model that you use.';
    return new ResponsesError(message, { kind: 'budget', code: 'price_unknown', ...unpriced });
  }

  /** A batch that is started all at once passes the check before anything is spent, and then waits under a rate limit. */
  function stopQueuedIfSpent(): void {
    for (const controller of underWay) {
      const error = obstacle();
      if (!error) return;
      underWay.delete(controller);
      controller.abort(error);
    }
  }

  return {
    get spentUsd() {
      return spent / UNITS_PER_USD;
    },
    get maxUsd() {
      return maxUsd;
    },
    set maxUsd(value) {
      maxUsd = checkedCap(value);
      stopQueuedIfSpent();
    },
    count,
    async response(request, next) {
      const stopped = obstacle();
      if (stopped) throw stopped;
      const controller = new AbortController();
      const { signal } = controller;
      const queueSignal = request.queueSignal ? AbortSignal.any([request.queueSignal, signal]) : signal;
      underWay.add(controller);
      try {
        const response = await next({ ...request, queueSignal });
        count(response);
        return response;
      } catch (error) {
        if (error instanceof ResponsesError && error.partial) count(error.partial);
        throw error;
      } finally {
        underWay.delete(controller);
      }
    },
  };
}

function checkedCap(maxUsd: unknown): number {
  if (typeof maxUsd === 'number' && maxUsd >= 0) return maxUsd;
  throw new ResponsesError('maxUsd must be a number, at least 0. Use Infinity to count with no cap.', {
    kind: 'usage',
  });
}
