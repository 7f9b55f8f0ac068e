import type { Timer } from '../../core/abort.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { FAILURE_GRACE_MS, isFailureEvent, TERMINAL } from '../../protocol/endings.ts';
import { IdleTimer } from '../../transport/body/idle-timer.ts';
import type { SocketRequest } from './socket-request.ts';

/** A frame from the server. */
export type Frame = JsonObject & { type: string };

/** One `stream_id`. It carries one request at a time, until the server ends it, whether or not anyone still listens. */
export class Lane {
  readonly name: string;
  request: SocketRequest | undefined;
  /** Its latest response, which the server remembers for a continuation. */
  responseId: unknown;
  readonly #onChange: () => void;
  #silence: IdleTimer | undefined;
  #isSilent = false;
  #hasAnswered = false;
  #started = false;
  #graceTimer: Timer | undefined;
  /** Whether frames of a failed response may still be on their way. */
  #expectsStragglers = false;

  /** `onChange` is called when the lane comes free or falls silent. */
  constructor(name: string, onChange: () => void) {
    this.name = name;
    this.#onChange = onChange;
  }

  /** Whether it is held by a request that nobody awaits, and that the server has stopped answering. */
  get stalled(): boolean {
    return this.#isSilent && this.request?.isOver === true;
  }

  carry(request: SocketRequest): void {
    this.request = request;
    this.#hasAnswered = false;
    this.#watchForSilence(request.timeoutMs);
  }

  /** Stops its timers, when its request or the connection has ended. */
  rest(): void {
    this.#silence?.clear();
    clearTimeout(this.#graceTimer);
    this.#graceTimer = undefined;
  }

  receive(frame: Frame, json: string): void {
    const { request } = this;
    if (!request || this.#isStraggler(frame)) return;
    this.#hear(request);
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

  #hear(request: SocketRequest): void {
    if (!this.#hasAnswered) this.#watchForSilence(request.idleTimeoutMs);
    this.#hasAnswered = true;
    this.#isSilent = false;
    this.#silence?.stopWaiting();
    this.#silence?.startWaiting(false);
  }

  #watchForSilence(limitMs: number): void {
    this.#silence?.clear();
    this.#isSilent = false;
    this.#silence = new IdleTimer(limitMs, () => {
      this.#isSilent = true;
      this.#onChange();
    });
    this.#silence.startWaiting(false);
  }

  #isStraggler({ type, response }: Frame): boolean {
    const isOld = !isObject(response) || response.id === this.responseId;
    // Sent after response.completed, it would give the next request the last one's answer.
    if (type === 'response.done') return !this.#started && isOld;
    // Deltas name no response, so after a failure only a frame that opens another response can be believed.
    return this.#expectsStragglers && isOld && type !== 'error' && type !== 'response.created';
  }

  #free(): void {
    this.rest();
    this.#started = false;
    const { request } = this;
    this.request = undefined;
    request?.end();
    this.#onChange();
  }
}
