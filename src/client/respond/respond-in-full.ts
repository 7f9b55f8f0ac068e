import { ResponsesError } from '../../errors.ts';
import type { ResponseParams } from '../../protocol/request.ts';
import type { ModelResponse } from '../../protocol/response.ts';
import { unlessRepeatable } from '../call/lasting-effect.ts';
import type { Settings } from '../settings/settings.ts';
import type { Check, Delivery } from './delivery.ts';
import { lastingEffectOf } from './lasting-effect.ts';
import type { ServerTraits, Traits } from './server-traits.ts';
import { withTrueStatus } from './token-limit.ts';
import { droppedPartError } from './traits/dropped.ts';
import { sendFormatBesideTools } from './traits/format-beside-tools.ts';
import { inputCutError, mayShowCut } from './traits/input-cut.ts';
import { type Mended, mendRequest } from './traits/mend.ts';

interface Destination {
  server: ServerTraits;
  settings: Settings;
  fromThread: boolean;
}

const NEEDS_MENDING = 'request_needs_mending';

/**
 * Gets a response to the whole of `params`, or fails. A reply can be the first sign that the server ignores a part of
 * them. The request is then mended and sent once more, and later ones are mended from the start. Parameters that cannot
 * be sent are thrown at once, which is why nothing on the way to the first `send` is an async function.
 */
export function respondInFull(params: ResponseParams, to: Destination, delivery: Delivery): Promise<ModelResponse> {
  let latest: { traits: Traits; mended: Mended } | undefined;
  const mend = (): Mended => {
    const traits = to.server.known;
    if (latest?.traits !== traits) latest = { traits, mended: mendRequest(params, traits, to) };
    return latest.mended;
  };
  const first = mend();
  const resendIfItHelps = (error: unknown): Promise<ModelResponse> => {
    if (!(error instanceof ResponsesError) || delivery.hasShownOutput) throw error;
    const isRejection = error.kind === 'http' && error.status === 400;
    if (isRejection) to.server.learnFromRejection(error);
    const second = mend();
    if (error.code !== NEEDS_MENDING && !(isRejection && second.changes !== first.changes)) throw error;
    return sendAndCheck(second, mend, to, delivery);
  };
  return sendAndCheck(first, mend, to, delivery)
    .catch(resendIfItHelps)
    .catch((error: unknown) => {
      throw error instanceof ResponsesError ? unlessRepeatable(error, lastingEffectOf(params)) : error;
    });
}

/** The one step that checks a reply: at its first event for what was ignored, and at its end for what was cut. */
function sendAndCheck(
  sent: Mended,
  mend: () => Mended,
  { server, settings, fromThread }: Destination,
  delivery: Delivery,
): Promise<ModelResponse> {
  const { params, formatBesideTools: format } = sent;
  let traits = server.known;
  const check: Check = (response) => {
    traits = server.learnFromReply(response);
    const needed = mend();
    const dropped = droppedPartError(needed.params, response, traits);
    if (dropped) throw dropped;
    if (needed.changes !== '' && needed.changes !== sent.changes) throw needsMendingError(response, traits);
  };
  const sending = format ? sendFormatBesideTools(params, format, delivery, check) : delivery.send(params, check);
  const judge = (response: ModelResponse, cut?: ResponsesError): ModelResponse => {
    if (cut) {
      delivery.amendEnding?.(undefined);
      throw cut;
    }
    const judged = withTrueStatus(params, response);
    if (judged !== response) delivery.amendEnding?.(judged);
    return judged;
  };
  return sending.then((response) => {
    if (!mayShowCut(params, response, traits)) return judge(response);
    const evidence = { params, response, traits, meter: server.meter, settings, fromThread };
    return inputCutError(evidence).then((cut) => judge(response, cut));
  });
}

/** The caller gets this only if output had been shown before the server could be told from others. */
function needsMendingError(response: ModelResponse, { name }: Traits): ResponsesError {
  return new ResponsesError(
    `${name} ignored a part of the request, and showed that too late for it to be mended. Make the call again: the client now mends it first.`,
    { kind: 'failed', code: NEEDS_MENDING, retryable: true, partial: response, http: response.http },
  );
}
