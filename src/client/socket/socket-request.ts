import { limitError } from '../../core/limits.ts';
import type { ResponsesError } from '../../errors.ts';
import { Body } from '../../transport/body/body.ts';
import type { Settings } from '../settings/settings.ts';

/**
 * One request on a WebSocket. It presents its frames as the body of an SSE reply, so that they are checked, ordered
 * and accumulated by the same code.
 */
export class SocketRequest {
  /** The `response.create` frame, without a lane. */
  readonly frame: string;
  /** Its `previous_response_id`. */
  readonly parentId: string | undefined;
  /** Resolves at the first frame. */
  readonly reply: Promise<Body>;
  /** How long the server may be silent before its first frame, and after it. */
  readonly timeoutMs: number;
  readonly idleTimeoutMs: number;
  sent = false;
  /** The HTTP status in the frame that refused it. */
  status: number | undefined;
  /** Called when it needs nothing more from the socket. */
  onOver: (() => void) | undefined;
  readonly #maxUnreadSize: number;
  readonly #body: Body;
  #resolve!: (body: Body) => void;
  #reject!: (error: ResponsesError) => void;
  /** Text that has come since the body filled up; absent while it has room. */
  #backlog: string | undefined;
  #isOver = false;

  constructor(frame: string, parentId: string | undefined, { limits, timeoutMs, idleTimeoutMs }: Settings) {
    this.frame = frame;
    this.parentId = parentId;
    this.timeoutMs = timeoutMs;
    this.idleTimeoutMs = idleTimeoutMs;
    this.#maxUnreadSize = limits.maxBodySize;
    this.#body = new Body({
      // Later, because a body cannot be pushed to from inside a read.
      pull: () => void (this.#backlog !== undefined && queueMicrotask(() => this.#flush())),
      cancel: () => this.abandon(),
    });
    this.reply = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  /** Whether nobody awaits its frames any more. */
  get isOver(): boolean {
    return this.#isOver;
  }

  deliver(json: string): void {
    if (this.#isOver) return;
    this.#resolve(this.#body);
    // In JSON a line break can only be white space.
    const text = `data: ${json.replace(/[\r\n]/g, ' ')}\n\n`;
    if (this.#backlog === undefined) {
      if (!this.#body.push(text)) this.#backlog = '';
      return;
    }
    // Pausing the socket for one slow reader would starve the other lanes, and deadlock code that reads them in turn.
    this.#backlog += text;
    if (this.#backlog.length > this.#maxUnreadSize) {
      this.#backlog = undefined;
      this.fail(limitError('What has arrived for this stream and not been read', 'maxBodySize', this.#maxUnreadSize));
    }
  }

  end(): void {
    this.#flush();
    this.abandon();
    this.#body.end();
  }

  fail(error: ResponsesError): void {
    if (this.#isOver) return;
    this.#flush();
    this.abandon();
    this.#reject(error);
    this.#body.end(error);
  }

  /** Drops whatever else comes. If it has been sent, its lane stays busy: the protocol cannot cancel a response. */
  abandon(): void {
    this.#isOver = true;
    this.#backlog = undefined;
    this.onOver?.();
  }

  #flush(): void {
    const text = this.#backlog;
    this.#backlog = undefined;
    if (text) this.#body.push(text);
  }
}
