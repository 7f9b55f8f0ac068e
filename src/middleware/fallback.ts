import {
  type Middleware,
  type ModelRequest,
  type ResponseParams,
  type ResponsesClient,
  ResponsesError,
} from 'responses-client';
import { type Destination, Outages } from './outages.ts';
import { namesServerState } from './server-state.ts';

/** A server to use when those before it fail. */
export interface Spare {
  /** Its address, key and retries. Its own middleware does not run. */
  client: ResponsesClient;
  /** The model to ask there. Default: the request's. */
  model?: string | undefined;
}

interface Failure {
  at: Destination;
  error: ResponsesError;
}

/**
 * Sends a request to the next server when its own is down or out of quota, as long as no output has begun. It remembers
 * which servers have just failed, so make it once and not for each call.
 *
 * @example
 * new ResponsesClient({ middleware: [fallback({ client: azure, model: 'prod' }, { client: local, model: 'qwen' })] });
 */
export function fallback(...spares: Spare[]): Middleware {
  checkSpares(spares);
  const outages = new Outages();

  return async (request, next) => {
    const own = { client: request.client, model: request.params.model };
    const all = [own, ...spares.map(({ client, model = own.model }) => ({ client, model }))];
    const failures: Failure[] = [];
    // Those that have just failed go last. They are still worth a try when nothing else is left.
    for (const at of all.toSorted((a, b) => Number(outages.has(a)) - Number(outages.has(b)))) {
      const params = at === own ? request.params : paramsForSpare(request, at);
      if (!params) continue;
      if (at !== own) request.warn({ code: 'fell_back', message: explainMove(own, failures.at(-1), at) });
      try {
        const response = await next({ ...request, client: at.client, params });
        outages.end(at);
        return response;
      } catch (error) {
        if (!(error instanceof ResponsesError) || !isOutage(error)) throw error;
        outages.begin(at);
        if (error.mayHaveHadEffect || request.firstOutputAt() !== undefined) throw error;
        failures.push({ at, error });
      }
    }
    throw allFailed(failures);
  };
}

/** Whether the fault lies with the server or the account, so that another server could answer the same request. */
function isOutage({ kind, retryable, outOfQuota, mayHaveHadEffect }: ResponsesError): boolean {
  return retryable || outOfQuota === true || mayHaveHadEffect === true || kind === 'connection';
}

/** What to send to a spare, or `undefined` if only the request's own server could make sense of it. */
function paramsForSpare(
  { params, paramsFor }: ModelRequest,
  { client, model }: Destination,
): ResponseParams | undefined {
  let moved: ResponseParams = { ...params, model };
  if (paramsFor) {
    // Only these depend on the server. The other fields keep whatever an outer middleware has made of them.
    const { input, previous_response_id, store, include } = paramsFor(client);
    // A thread waits for its response either way, and needs no job that outlives the request.
    const foreground = { background: undefined, background_options: undefined };
    moved = { ...moved, input, previous_response_id, store, include, ...foreground };
  }
  return namesServerState(moved) ? undefined : moved;
}

function explainMove(own: Destination, latest: Failure | undefined, to: Destination): string {
  const reason = latest
    ? `${nameOf(latest.at)} failed (${latest.error.message})`
    : `${nameOf(own)} failed a moment ago`;
  return `${reason}, so the request goes to ${nameOf(to)}.`;
}

/** It has the fields of the last failure that could pass, since a caller or a thread decides by them what to try next. */
function allFailed(failures: Failure[]): ResponsesError | undefined {
  const errors = failures.map(({ error }) => error);
  const passing = errors.filter(({ retryable }) => retryable);
  const chosen = passing.at(-1) ?? errors.at(-1);
  if (!chosen || errors.length === 1) return chosen;
  const { http, partial, body } = chosen;
  // The call is worth making again as soon as any one of the servers is.
  const waitMs = Math.min(...passing.map(({ retryAfterMs = 0 }) => retryAfterMs));
  const reasons = failures.map(({ at, error }) => `\n- ${nameOf(at)}: ${error.message}`);
  return new ResponsesError(`Every server failed.${reasons.join('')}`, {
    ...chosen,
    http,
    partial,
    body,
    retryAfterMs: waitMs > 0 && Number.isFinite(waitMs) ? waitMs : undefined,
    cause: new AggregateError(errors, 'The failure of each server, in the order in which they were tried.'),
  });
}

function nameOf({ client, model }: Destination): string {
  return model ? `${JSON.stringify(model)} at ${client.baseURL}` : client.baseURL;
}

function checkSpares(spares: Spare[]): void {
  const isSpare = (spare: Spare): boolean => {
    const { client, model = '', ...others } = spare ?? {};
    return (
      typeof client?.create === 'function' &&
      !!client.baseURL &&
      typeof model === 'string' &&
      Object.keys(others).length === 0
    );
  };
  if (spares.length > 0 && spares.every(isSpare)) return;
  const message = 'fallback() takes one or more spares, each as { client, model }, where client is a ResponsesClient.';
  throw new ResponsesError(message, { kind: 'usage' });
}
