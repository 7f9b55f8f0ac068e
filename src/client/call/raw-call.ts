import type { Reply } from '../../transport/attempt.ts';
import { byteDecoder, nextBytes } from '../../transport/body/bytes.ts';
import type { Settings } from '../settings/settings.ts';
import { type ApiRequest, HttpCall } from './http-call.ts';

/** A call whose reply is bytes. Read its body with `nextBytes()`. */
export function rawCall(settings: Settings, request: ApiRequest): HttpCall {
  return new HttpCall(settings, { ...request, decoder: byteDecoder() });
}

/** A reply of a `rawCall()` as a web `Response`, whose body comes from the connection as it is read. */
export function webResponse({ http: { status, headers: received }, body }: Reply): Response {
  const headers = new Headers(received);
  // The body has been decompressed, so a server that passed this reply on would mislabel it.
  if (/gzip|deflate|br/i.test(headers.get('content-encoding') ?? '')) {
    headers.delete('content-encoding');
    headers.delete('content-length');
  }
  if (status === 204 || status === 205) {
    body.drain();
    return new Response(null, { status, headers });
  }
  const stream = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const bytes = await nextBytes(body);
        if (bytes) controller.enqueue(bytes);
        else controller.close();
      },
      cancel: () => body.drop(),
    },
    { highWaterMark: 0 },
  );
  return new Response(stream, { status, headers });
}
