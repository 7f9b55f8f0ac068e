import type { ResponsesClient } from 'responses-client';

/** Long enough that few requests spend their retries on a server that is down, and short enough to return to it soon. */
const SKIP_MS = 30_000;

/** A model on a server. */
export interface Destination {
  client: ResponsesClient;
  model: string | undefined;
}

export function nameOf({ client, model }: Destination): string {
  return model ? `${JSON.stringify(model)} at ${client.baseURL}` : client.baseURL;
}

/** Which destinations have just failed. */
export class Outages {
  readonly #ends = new WeakMap<ResponsesClient, Map<string | undefined, number>>();

  has({ client, model }: Destination): boolean {
    return (this.#ends.get(client)?.get(model) ?? 0) > performance.now();
  }

  begin({ client, model }: Destination): void {
    const now = performance.now();
    const current = [...(this.#ends.get(client) ?? [])].filter(([, end]) => end > now);
    this.#ends.set(client, new Map(current).set(model, now + SKIP_MS));
  }

  end({ client, model }: Destination): void {
    this.#ends.get(client)?.delete(model);
  }
}
