import type { Timer } from '../../core/abort.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { FAILURE_GRACE_MS, isFailureEvent, TERMINAL } from '../../protocol/endings.ts';
import type { SocketRequest } from './socket-request.ts';

/** A frame from the server. */
export type Frame = JsonObject & { type: string };

/** One `stream_id`. It carries one request at a time, until the server ends it, whether or not anyone still listens. */
export class Lane {
  readonly name: string;
  request: SocketRequest | undefined;
  /** Its latest response, which the server remembers for a continuation. */
  responseId: unknown;
  readonly #onFree: () => void;
  #started = false;
  #graceTimer: Timer | undefined;
  /** Whether frames of a failed response may still be on their way. */
  #expectsStragglers = false;

  constructor(name: string, onFree: () => void) {
    this.name = name;
    this.#onFree = onFree;
  }

  receive(frame: Frame, json: string): void {
    const { request } = this;
    if (!request || this.#isStraggler(frame)) return;
    const { type, status, response } = frame;
    if (isObject(response)) {
      this.responseId = response.id;
      this.#started = true;
      this.#expectsStragglers = false;
    }
    const refused = type === 'error' && !this.#started && typeof status === 'number';
    if (refused) request.status = status;
    request.deliver(json);

    const failed = isFailureEvent(type);
    if (refused || (failed ? this.#graceTimer : TERMINAL.has(type))) this.#free();
    else if (failed) {
      this.#graceTimer = setTimeout(() => {
        this.#expectsStragglers ||= this.#started;
        this.#free();
      }, FAILURE_GRACE_MS);
    }
  }

  #isStraggler({ type, response }: Frame): boolean {
    const isOld = !isObject(response) || response.id === this.responseId;
    // Sent after response.completed, it would give the next request the last one's answer.
    if (type === 'response.done') return !this.#started && isOld;
    // Deltas name no response, so after a failure only a frame that opens another response can be believed.
    return this.#expectsStragglers && isOld && type !== 'error' && type !== 'response.created';
  }

  #free(): void {
    clearTimeout(this.#graceTimer);
    this.#graceTimer = undefined;
    this.#started = false;
    const { request } = this;
    this.request = undefined;
    request?.end();
    this.#onFree();
  }
}
