import { ResponsesError } from '../errors.ts';
import { bridgeError } from './failures.ts';
import type { BridgeSettings } from './options.ts';

/** The code for a request that there is no room for just now. */
export const BUSY = 'bridge_busy';

/**
 * The text of a request's body. One that is `served` counts in `inFlight` until whoever answers it releases it. Bytes
 * count as they arrive, so a caller that only announces a large body takes no room from others.
 */
export async function readBody(request: Request, settings: BridgeSettings, served: boolean): Promise<string> {
  const { maxRequest, inFlight } = settings;
  const checkSize = (bytes: number): void => {
    if (bytes > maxRequest.bytes) throw tooLargeError(maxRequest);
    if (served && !inFlight.hasRoom(request, bytes)) throw busyError();
  };
  const declared = Number(request.headers.get('content-length')) || 0;
  checkSize(declared);

  const decoder = new TextDecoder();
  let text = '';
  let size = 0;
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  try {
    reader = request.body?.getReader();
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      size += chunk.value.byteLength;
      checkSize(Math.max(size, declared));
      if (served) inFlight.hold(request, size);
      text += decoder.decode(chunk.value, { stream: true });
    }
  } catch (error) {
    reader?.cancel().catch(() => {});
    if (error instanceof ResponsesError) throw error;
    throw bridgeError(400, 'invalid_json', 'The request body could not be read. Send it again.');
  }
  return text + decoder.decode();
}

function tooLargeError({ bytes, setting }: BridgeSettings['maxRequest']): ResponsesError {
  return bridgeError(
    413,
    'request_too_large',
    `The request body is over ${bytes} bytes. Send less, or raise ${setting}.`,
  );
}

function busyError(): ResponsesError {
  const message = 'The bridge holds as many bytes of requests as it may. Send this one again in a moment.';
  return bridgeError(503, BUSY, message);
}
