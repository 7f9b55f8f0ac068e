import type { Platform } from '../types.ts';
import { sendWithUndici } from './send-undici.ts';
import { UndiciSocket } from './socket-undici.ts';

export const platform: Platform = { createSend: sendWithUndici, createSocket: (options) => new UndiciSocket(options) };
