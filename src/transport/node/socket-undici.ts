import type { Duplex } from 'node:stream';
import type { Dispatcher as UndiciDispatcher, WebSocket } from 'undici';
import { excerpt, ResponsesError } from '../../errors.ts';
import { Body } from '../body/body.ts';
import { connectionError } from '../connection-error.ts';
import type { HttpRequest, RawReply, Socket, SocketOptions } from '../types.ts';
import { http1Only } from './http1-only.ts';
import { globalMockDispatcher } from './mocks.ts';
import { flattenHeaders, ReplyHandler } from './reply-handler.ts';
import { routeFor } from './route.ts';
import { loadUndici } from './undici.cjs';

const CLOSE_GRACE_MS = 1000;
/** The close code with which a server refuses a frame for its size. */
const TOO_BIG = 1009;
/** undici drops the whole connection at its cap, so ours is set well above the size at which one stream fails. */
const MIN_PAYLOAD_CAP = 16 * 1024 * 1024;
const MAX_BYTES_PER_CHARACTER = 3;

/** An HTTP/2 stream has neither method. */
type Wire = Duplex & { ref?(): void; unref?(): void };

/** undici's WebSocket, with what the standard interface hides: why a handshake failed, and the socket underneath. */
export class UndiciSocket implements Socket {
  readonly #options: SocketOptions;
  #socket: WebSocket | undefined;
  #wire: Wire | undefined;

  constructor(options: SocketOptions) {
    this.#options = options;
  }

  async open({ origin, path, headers }: HttpRequest, signal: AbortSignal): Promise<RawReply> {
    const { Dispatcher, WebSocket } = loadUndici();
    const custom = this.#options.dispatcher ?? globalMockDispatcher();
    const route = routeFor({ origin, custom: custom && http1Only(custom), signal, needsTunnel: true, isFresh: true });
    const maxPayloadSize = Math.max(this.#options.maxEventSize * MAX_BYTES_PER_CHARACTER, MIN_PAYLOAD_CAP);
    // Composing on a dispatcher of our own undici lets the user's be of a later version.
    const adapter = Object.assign(new Dispatcher(), {
      dispatch: route.dispatch,
      webSocketOptions: { maxPayloadSize, maxFragments: 131_072 },
    });

    return new Promise((resolve, reject) => {
      const fail = (cause: unknown): void => reject(connectionError(cause, origin, route.proxyVariable));
      let accepted: Record<string, string> = {};
      const dispatcher = adapter.compose((dispatch) => (options, handler) => {
        // A refusal is an ordinary reply, whose status and body the WebSocket would not pass on.
        const refusal = new ReplyHandler(signal, resolve, fail);
        const watcher: UndiciDispatcher.DispatchHandler = {
          onRequestUpgrade: (controller, status, replyHeaders, wire) => {
            accepted = flattenHeaders(replyHeaders);
            this.#wire = wire;
            handler.onRequestUpgrade?.(controller, status, replyHeaders, wire);
          },
        };
        // undici unpacks frames in the background, and throws away those that are left when the connection drops. So
        // compression is not offered. `fetch` gives the headers as an object, and undici 8 reads `allowH2`.
        const { 'sec-websocket-extensions': _, ...headers } = options.headers as Record<string, string>;
        try {
          return dispatch({ ...options, ...{ allowH2: false }, headers }, Object.assign(refusal, watcher));
        } catch (cause) {
          fail(cause);
          return false;
        }
      });
      const socket = new WebSocket(origin.replace('http', 'ws') + path, {
        headers: { 'accept-encoding': 'identity', ...headers },
        dispatcher,
      });
      signal.addEventListener('abort', () => socket.close());
      socket.onclose = () => {
        this.#wire?.destroy();
        const message = `${origin} did not complete the WebSocket handshake. Check any proxy in between.`;
        reject(new ResponsesError(message, { kind: 'connection' }));
      };
      socket.onopen = () => {
        this.#adopt(socket);
        resolve({ status: 101, headers: accepted, body: new Body({ pull() {}, cancel: () => this.close() }) });
      };
    });
  }

  send(text: string): void {
    this.#socket?.send(text);
  }

  holdProcess(hold: boolean): void {
    // On a socket that has closed, each call would add a listener, and Node would warn of a leak.
    if (this.#wire?.destroyed) return;
    if (hold) this.#wire?.ref?.();
    else this.#wire?.unref?.();
  }

  close(): void {
    this.#socket?.close(1000);
    this.holdProcess(false);
    // undici would wait for the server's answer for ever.
    setTimeout(() => this.#wire?.destroy(), CLOSE_GRACE_MS).unref();
  }

  #adopt(socket: WebSocket): void {
    const { onMessage, onClose } = this.#options;
    const decoder = new TextDecoder();
    this.#socket = socket;
    this.holdProcess(false);
    socket.binaryType = 'arraybuffer';
    socket.onmessage = ({ data }) => onMessage(typeof data === 'string' ? data : decoder.decode(data));
    socket.onclose = ({ code, reason }) => onClose(this.#explainClose(code, reason));
  }

  #explainClose(code: number, reason: string): ResponsesError {
    const cause = this.#wire?.errored ?? undefined;
    // undici gives no reason when it hangs up itself. The sign is a socket that neither ended nor broke.
    if (code === 1006 && !cause && !this.#wire?.readableEnded) {
      return new ResponsesError(
        'The server sent a WebSocket frame that is malformed, or far over limits.maxEventSize.',
        {
          kind: 'protocol',
        },
      );
    }
    if (code === TOO_BIG) {
      const message =
        'The server closed the WebSocket because a request was too large for it. Send that one with client.stream().';
      return new ResponsesError(message, { kind: 'connection' });
    }
    const fact =
      code === 1006
        ? 'The WebSocket dropped.'
        : `The server closed the WebSocket (${excerpt(`${code} ${reason}`, 500)}).`;
    return new ResponsesError(fact, { kind: 'connection', retryable: true, cause });
  }
}
