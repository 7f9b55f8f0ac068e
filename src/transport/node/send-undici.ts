import type { Dispatcher as UndiciDispatcher } from 'undici';
import type { Dispatcher, Send } from '../types.ts';
import { defaultDispatcher } from './default-dispatcher.ts';
import { ReplyHandler } from './reply-handler.ts';

export function sendWithUndici(custom?: Dispatcher): Send {
  return async ({ origin, path, method, headers, body }, signal) => {
    // The public type is loose so that it fits undici 7 and 8, whose handlers are alike.
    const dispatcher = (custom ?? (await defaultDispatcher())) as UndiciDispatcher;
    return new Promise((resolve, reject) => {
      dispatcher.dispatch(
        {
          origin,
          path,
          method,
          body,
          headers: { 'accept-encoding': 'gzip', ...headers },
          // Our deadlines replace undici's, which give up at 300 s.
          headersTimeout: 0,
          bodyTimeout: 0,
        },
        new ReplyHandler(signal, resolve, reject),
      );
    });
  };
}
