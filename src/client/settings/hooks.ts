import type { WarningHandler } from '../../core/warning.ts';
import { consoleWarnings, guardHook } from '../../core/warning.ts';
import type { ClientOptions } from './options.ts';

export type Hooks = Pick<ClientOptions, 'onRequest' | 'onReply' | 'onRetry'> & { onWarning: WarningHandler };

/** The user's hooks, wrapped so that one that throws or rejects never costs an answer. */
export function guardHooks(options: ClientOptions): Hooks {
  const toConsole = consoleWarnings('code');
  const onWarning = guardHook('onWarning', options.onWarning, toConsole) ?? toConsole;
  return {
    onRequest: guardHook('onRequest', options.onRequest, onWarning),
    onReply: guardHook('onReply', options.onReply, onWarning),
    onRetry: guardHook('onRetry', options.onRetry, onWarning),
    onWarning,
  };
}
