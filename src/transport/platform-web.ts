import { usageError } from '../errors.ts';
import { globalFetch, sendWithFetch } from './send-fetch.ts';
import type { Platform } from './types.ts';

export const platform: Platform = {
  createSend: (dispatcher) => sendWithFetch(globalFetch, dispatcher),
  createSocket() {
    throw usageError('connect() needs Node: the standard WebSocket cannot send an API key. Use client.stream().');
  },
};
