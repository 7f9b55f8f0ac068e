import {
  type Middleware,
  type ModelRequest,
  type ResponseParams,
  type ResponsesClient,
  ResponsesError,
} from 'responses-client';
import {
  allFailed,
  type Failure,
  isFromCaller,
  isOutage,
  objectsToContent,
  wasTurnedAway,
  withOtherFailures,
} from './failures.ts';
import { type Destination, nameOf, Outages } from './outages.ts';
import { namesServerState } from './server-state.ts';

/** A server to use when those before it fail. */
export interface Spare {
  /** Its address, key and retries. Its own middleware does not run. */
  client: ResponsesClient;
  /** The model to ask there. Default: the request's. */
  model?: string | undefined;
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
        if (!(error instanceof ResponsesError) || isFromCaller(error)) throw error;
        // What the request's own server rejects is the caller's to mend. A spare's rejection says nothing of the others.
        if (at === own && !isOutage(error)) throw error;
        failures.push({ at, error });
        const hasBegun = error.mayHaveHadEffect || request.firstOutputAt() !== undefined;
        const canMove = !hasBegun && (isOutage(error) || wasTurnedAway(error));
        if (!objectsToContent(error)) outages.begin(at);
        if (!canMove) throw withOtherFailures(error, failures);
      }
    }
    // A thread, which alone gives `paramsFor`, answers a rejection with a plainer history. Anyone can shorten an input.
    const mendable = failures.find(
      ({ error }) => error.contextOverflow || (request.paramsFor && objectsToContent(error)),
    );
    throw mendable ? withOtherFailures(mendable.error, failures) : allFailed(failures);
  };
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
