// The relay runs in browsers and workers too, so this file must import no Node module.

/** The parts of Node's `ServerResponse` that a relay uses. Express's `res` and Fastify's `reply.raw` have them. */
export interface NodeResponse {
  readonly headersSent: boolean;
  readonly destroyed?: boolean | undefined;
  /** An HTTP/2 response has no `destroyed` of its own, only that of its stream. */
  readonly stream?: { readonly destroyed: boolean } | undefined;
  writeHead(status: number, headers: Record<string, string | string[]>): unknown;
  getHeader?: ((name: string) => unknown) | undefined;
  flushHeaders?: (() => void) | undefined;
  write(chunk: Uint8Array | string): boolean;
  end(): unknown;
  destroy?: (() => unknown) | undefined;
  on(event: 'close' | 'drain', listener: () => void): unknown;
}

/** A response that is about to be written. */
export interface BodySource {
  status: number;
  headers: Record<string, string | string[]>;
  /** The next piece of the body, or `undefined` at its end. */
  next(): Promise<Uint8Array | string | undefined>;
  /** Called once, when the other side leaves or the writing is over. */
  cancel(): void | Promise<void>;
}

/** Writes a web `Response`, as `writeBody` does. */
export async function writeResponse(outgoing: NodeResponse, response: Response): Promise<void> {
  const reader = response.body?.getReader();
  return writeBody(outgoing, {
    status: response.status,
    headers: headersOf(response, outgoing),
    next: async () => (await reader?.read())?.value,
    cancel: () => reader?.cancel(),
  });
}

/**
 * Writes a response as fast as the socket takes it. If the other side leaves, it cancels the body and waits for that.
 * If the body fails, it throws and leaves `outgoing` open, since ending it would pass a part off as the whole.
 */
export async function writeBody(outgoing: NodeResponse, body: BodySource): Promise<void> {
  let resume = (): void => {};
  let cancelling: Promise<void> | undefined;
  const cancel = async (): Promise<void> => {
    cancelling ??= Promise.resolve(body.cancel());
    resume();
    await cancelling;
  };
  if (outgoing.destroyed || outgoing.stream?.destroyed) return cancel();
  // A failure to cancel is thrown below, where the same promise is awaited.
  outgoing.on('close', () => cancel().catch(() => {}));
  outgoing.on('drain', () => resume());

  try {
    if (!outgoing.headersSent) outgoing.writeHead(body.status, body.headers);
    outgoing.flushHeaders?.();
    for (let chunk = await body.next(); chunk !== undefined && !cancelling; chunk = await body.next()) {
      if (outgoing.write(chunk)) continue;
      await new Promise<void>((resolve) => {
        resume = resolve;
      });
    }
    outgoing.end();
  } finally {
    await cancel();
  }
}

/** Cookies are the one header whose values cannot be joined with commas, and that adds to what a route has set. */
function headersOf({ headers }: Response, outgoing: NodeResponse): Record<string, string | string[]> {
  if (!headers.has('set-cookie')) return Object.fromEntries(headers);
  const cookies = [outgoing.getHeader?.('set-cookie') ?? [], headers.getSetCookie()].flat().map(String);
  return { ...Object.fromEntries(headers), 'set-cookie': cookies };
}
