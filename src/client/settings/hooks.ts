import type { WarningHandler } from '../../core/warning.ts';
import { messageOf } from '../../errors.ts';
import type { ClientOptions } from './options.ts';

export type Hooks = Pick<ClientOptions, 'onRequest' | 'onReply' | 'onRetry'> & { onWarning: WarningHandler };

/** The user's hooks, wrapped so that one that throws or rejects never costs an answer. */
export function guardHooks(options: ClientOptions): Hooks {
  const toConsole = consoleWarnings();
  const onWarning = guard('onWarning', options.onWarning, toConsole) ?? toConsole;
  return {
    onRequest: guard('onRequest', options.onRequest, onWarning),
    onReply: guard('onReply', options.onReply, onWarning),
    onRetry: guard('onRetry', options.onRetry, onWarning),
    onWarning,
  };
}

function guard<Args extends unknown[]>(
  name: string,
  hook: ((...args: Args) => unknown) | undefined,
  warn: WarningHandler,
): ((...args: Args) => void) | undefined {
  if (!hook) return undefined;
  return async (...args) => {
    try {
      await hook(...args);
    } catch (error) {
      warn({ code: 'hook_failed', message: `The ${name} hook threw: ${messageOf(error)}` });
    }
  };
}

function consoleWarnings(): WarningHandler {
  // An odd field loses nothing, so it is reported only to those who ask.
  const silenced = new Set(['unexpected_field']);
  return ({ code, message }) => {
    if (silenced.has(code)) return;
    silenced.add(code);
    console.warn(`responses-client: ${message}`);
  };
}
