import type { Platform } from '../types.ts';
import { sendOnNode } from './send-undici.ts';
import { UndiciSocket } from './socket-undici.ts';

/** Node reads the imports of a module side by side. */
const FILES_AT_ONCE = 16;

export const platform: Platform = {
  createSend: sendOnNode,
  createSocket: (options) => new UndiciSocket(options),
  streamsUploads: true,
  checkCanImport() {
    const { openSync, closeSync } = process.getBuiltinModule('node:fs');
    const held: number[] = [];
    try {
      while (held.length < FILES_AT_ONCE) held.push(openSync(process.execPath, 'r'));
    } finally {
      for (const descriptor of held) closeSync(descriptor);
    }
  },
};
