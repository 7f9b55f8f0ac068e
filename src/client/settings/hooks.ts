import type { WarningHandler } from '../../core/warning.ts';
import { guardHook, guardWarnings } from '../../core/warning.ts';
import type { ClientOptions } from './options.ts';

export type Hooks = Pick<ClientOptions, 'onRequest' | 'onReply' | 'onRetry'> & { onWarning: WarningHandler };

/** The user's hooks, wrapped so that one that throws or rejects never costs an answer. */
export function guardHooks(options: ClientOptions): Hooks {
  const onWarning = guardWarnings(options.onWarning);
  return {
    onRequest: guardHook('onRequest', options.onRequest, onWarning),
    onReply: guardHook('onReply', options.onReply, onWarning),
    onRetry: guardHook('onRetry', options.onRetry, onWarning),
    onWarning,
  };
}
