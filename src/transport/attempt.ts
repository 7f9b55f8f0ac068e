import { onAbort } from '../core/abort.ts';
import { abortedError, ResponsesError } from '../errors.ts';
import type { HttpInfo } from '../protocol/http-info.ts';
import { httpInfo } from '../protocol/reply-headers.ts';
import type { Body } from './body/body.ts';
import { IdleTimer } from './body/idle-timer.ts';
import { connectionError } from './connection-error.ts';
import type { RawReply } from './types.ts';

export interface Reply {
  http: HttpInfo;
  body: Body;
}

/** Awaits something that is no wait for the server. The attempt's deadline starts afresh after it. */
export type OffTheClock = <T>(wait: Promise<T>) => Promise<T>;

interface Deadlines {
  signal?: AbortSignal;
  timeoutMs: number;
  idleTimeoutMs: number;
}

/**
 * One attempt under its deadlines. It settles on time even if `send` pays no heed to its signal. An upload calls
 * `keepAlive` whenever it makes progress, which starts `timeoutMs` afresh.
 */
export function attempt(
  { origin, path }: { origin: string; path: string },
  send: (signal: AbortSignal, offTheClock: OffTheClock, keepAlive: () => void) => Promise<RawReply>,
  { signal, timeoutMs, idleTimeoutMs }: Deadlines,
): Promise<Reply> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(abortedError(signal.reason));
    const controller = new AbortController();
    let isWaiting = true;
    const stopWaiting = (): void => {
      isWaiting = false;
      timer.clear();
      stopListening();
    };
    const fail = (error: ResponsesError): void => {
      stopWaiting();
      reject(error);
      controller.abort(error);
    };
    const timer = new IdleTimer(timeoutMs, () => {
      const message = `${origin} did not start its reply within ${timeoutMs} ms. Raise timeoutMs if the model needs longer.`;
      fail(new ResponsesError(message, { kind: 'timeout', retryable: true }));
    });
    timer.startWaiting();
    const stopListening = onAbort(signal, () => fail(abortedError(signal?.reason)));
    const offTheClock: OffTheClock = async (wait) => {
      timer.stopWaiting();
      const value = await wait;
      if (!controller.signal.aborted) timer.startWaiting();
      return value;
    };
    const keepAlive = (): void => {
      timer.stopWaiting();
      if (isWaiting) timer.startWaiting();
    };

    send(controller.signal, offTheClock, keepAlive).then(
      ({ status, headers, body }) => {
        if (controller.signal.aborted) return body.drop();
        stopWaiting();
        body.watch(signal, idleTimeoutMs);
        resolve({ http: { baseURL: origin + path, ...httpInfo(status, headers) }, body });
      },
      (cause) => fail(connectionError(cause, origin)),
    );
  });
}
