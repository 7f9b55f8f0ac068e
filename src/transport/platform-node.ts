import type { Platform } from './send.ts';
import { sendWithUndici } from './send-undici.ts';

export const platform: Platform = { createSend: sendWithUndici };
