import { isObject, tryParseJson } from '../../core/json.ts';
import { amendError, excerpt, ResponsesError } from '../../errors.ts';
import { readServerError } from '../../protocol/server-error.ts';
import type { Socket, SocketOptions } from '../../transport/types.ts';
import { type Frame, Lane } from './lane.ts';
import type { SocketRequest } from './socket-request.ts';

/** The most names that a server accepts on one connection. */
const MAX_LANES = 32;

/** Runs many requests over one socket: gives each a lane, and each frame to its request. */
export class Multiplexer {
  readonly socket: Socket;
  /** Why the connection ended, once it has. */
  ending: ResponsesError | undefined;
  /** By name, the one that was used longest ago first. */
  readonly #lanes = new Map<unknown, Lane>();
  readonly #waiting = new Set<SocketRequest>();
  /** The requests that somebody still awaits. Without any, the socket lets the process exit. */
  readonly #wanted = new Set<SocketRequest>();
  /**
   * Whether the server names the lane in its frames. Those that do not would mix two answers up beyond repair, so
   * requests go one at a time until the first frame has told.
   */
  #hasLanes: boolean | undefined;

  constructor(createSocket: (listeners: Pick<SocketOptions, 'onMessage' | 'onClose'>) => Socket) {
    this.socket = createSocket({ onMessage: (text) => this.#receive(text), onClose: (error) => this.close(error) });
  }

  /** Sends a request as soon as a lane is free. */
  submit(request: SocketRequest): void {
    this.#waiting.add(request);
    this.#wanted.add(request);
    this.socket.holdProcess(true);
    request.onOver = () => {
      this.#waiting.delete(request);
      this.#wanted.delete(request);
      this.socket.holdProcess(this.#wanted.size > 0);
      // Later, so that a request that has timed out is first told why.
      queueMicrotask(() => this.#closeIfWedged());
    };
    this.#dispatch();
  }

  /** Ends the connection, and every open request with `error`. Nothing is sent again. */
  close(error: ResponsesError): void {
    if (this.ending) return;
    this.ending = error;
    this.socket.close();
    const note = 'The request was not sent again: it may have run. Any output so far is in error.partial.';
    for (const lane of this.#lanes.values()) {
      lane.rest();
      lane.request?.fail(amendError(error, {}, `${error.message} ${note}`));
    }
    this.#dispatch();
  }

  #dispatch(): void {
    for (const request of this.#waiting) {
      if (this.ending) {
        const note = 'The request was not sent. Call connect() for a new connection.';
        request.fail(amendError(this.ending, { unsent: true }, `${this.ending.message} ${note}`));
      } else {
        const idle = [...this.#lanes.values()].filter((lane) => !lane.request);
        if (idle.length === 0 && this.#lanes.size >= this.#capacity()) return;
        this.#send(request, this.#chooseLane(request, idle));
      }
    }
  }

  /** The protocol cannot cancel a response, so a socket whose every lane has stalled could never send again. */
  #closeIfWedged(): void {
    if (this.#lanes.size < this.#capacity() || ![...this.#lanes.values()].every((lane) => lane.stalled)) return;
    const message = 'The WebSocket was closed, because the server stopped answering on every lane of it.';
    this.close(new ResponsesError(message, { kind: 'connection', retryable: true }));
  }

  readonly #onLaneChange = (): void => {
    this.#closeIfWedged();
    this.#dispatch();
  };

  #capacity(): number {
    return this.#hasLanes ? MAX_LANES : 1;
  }

  /** With `store: false` a response lives only until its lane is used again, so others' lanes are taken last. */
  #chooseLane({ parentId }: SocketRequest, idle: Lane[]): Lane {
    const parents = parentId === undefined ? undefined : idle.find((lane) => lane.responseId === parentId);
    const oldest = this.#lanes.size >= this.#capacity() ? idle[0] : undefined;
    return parents ?? oldest ?? new Lane(`lane-${this.#lanes.size + 1}`, this.#onLaneChange);
  }

  #send(request: SocketRequest, lane: Lane): void {
    this.#lanes.delete(lane.name);
    this.#lanes.set(lane.name, lane);
    this.#waiting.delete(request);
    lane.carry(request);
    request.sent = true;
    const { frame } = request;
    this.socket.send(this.#hasLanes === false ? frame : `${frame.slice(0, -1)},"stream_id":"${lane.name}"}`);
  }

  #receive(text: string): void {
    if (this.ending || ['', '[DONE]'].includes(text.trim())) return;
    const frame = readFrame(text);
    if (!frame) {
      this.close(protocolError(`The server sent a WebSocket frame that is not an event: ${excerpt(text)}.`));
      return;
    }
    if (frame.stream_id == null) this.#receiveUnaddressed(frame, text);
    else if (this.#lanes.has(frame.stream_id)) {
      this.#lanes.get(frame.stream_id)?.receive(frame, text);
      this.#learn(true);
    } else if (!this.#hasLanes) this.#receiveUnaddressed(frame, text);
  }

  #receiveUnaddressed(frame: Frame, text: string): void {
    const busy = [...this.#lanes.values()].filter((lane) => lane.request);
    const isOutput = frame.type.startsWith('response.') && !frame.type.startsWith('response.steer');
    const error = frame.type === 'error' ? readServerError(frame) : undefined;
    if (isOutput && busy.length > 1) {
      this.close(
        protocolError(`The server sent ${excerpt(frame.type)} without its stream_id, among several responses.`),
      );
      return;
    }
    if (isOutput || error?.param === 'stream_id' || error?.code === 'invalid_stream_id') this.#learn(false);
    // An error that could be anyone's leaves no lane in a known state.
    const fatal = error && (busy.length > 1 || error.code === 'websocket_connection_limit_reached');
    if (!fatal) {
      for (const lane of busy) lane.receive(frame, text);
      return;
    }
    // The error may be about any of the requests, so none is told that its input was too long.
    const { message = 'it gave no reason.', code, retryable = true, retryAfterMs, body } = error;
    const details = { kind: 'connection', code, retryable, retryAfterMs, body } as const;
    this.close(new ResponsesError(`The server ended the WebSocket: ${message}`, details));
  }

  #learn(hasLanes: boolean): void {
    if (this.#hasLanes !== undefined) return;
    this.#hasLanes = hasLanes;
    this.#dispatch();
  }
}

function readFrame(text: string): Frame | undefined {
  const value = tryParseJson(text);
  if (!isObject(value)) return undefined;
  // The test is all that Frame promises.
  if (typeof value.type === 'string') return value as Frame;
  return value.error ? { ...value, type: 'error' } : undefined;
}

function protocolError(message: string): ResponsesError {
  return new ResponsesError(message, { kind: 'protocol' });
}
