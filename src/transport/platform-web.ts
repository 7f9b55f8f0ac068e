import { usageError } from '../errors.ts';
import { sendWithFetch } from './send-fetch.ts';
import type { Platform } from './types.ts';

// `fetch` is looked up for each request, since test tools and tracers replace it late.
export const platform: Platform = {
  createSend: (dispatcher) => sendWithFetch((url, init) => fetch(url, init), dispatcher),
  createSocket() {
    throw usageError('connect() needs Node: the standard WebSocket cannot send an API key. Use client.stream().');
  },
};
