import { SSE_HEADERS } from '../../emit/sse.ts';
import { sseBody } from '../../serve/sse-body.ts';
import type { TurnUpdate } from '../../transcript/updates.ts';
import { KEEP_ALIVE_MS } from '../options.ts';
import type { ProtocolOptions } from './options.ts';
import { PROTOCOLS } from './protocols.ts';

/** A response that writes a turn's updates as fast as its page takes them. `onLeave` is called if the page leaves first. */
export function turnResponse(
  updates: AsyncIterator<readonly TurnUpdate[], void>,
  {
    protocol = 'responses-client',
    keepAliveMs = KEEP_ALIVE_MS,
    isFollower = false,
  }: ProtocolOptions & { isFollower?: boolean },
  onLeave: () => void | Promise<void>,
): Response {
  const { headers, encoder } = PROTOCOLS[protocol];
  const encode = encoder({ isFollower });
  const next = async (): Promise<string | undefined> => {
    const { done, value } = await updates.next();
    return done ? undefined : value.reduce((frames, update) => frames + encode(update), '');
  };
  const body = sseBody({ next, cancel: onLeave }, keepAliveMs);
  return new Response(body, { headers: { ...SSE_HEADERS, ...headers } });
}
