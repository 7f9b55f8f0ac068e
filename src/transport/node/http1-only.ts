import { isObject } from '../../core/json.ts';
import type { Dispatcher } from '../types.ts';

const twins = new WeakMap<Dispatcher, Dispatcher>();

/**
 * A dispatcher like this one that speaks only HTTP/1.1, since few servers take a WebSocket over HTTP/2. undici 8 lets a
 * request ask for that. undici 7 does not, so an `Agent` that allows HTTP/2 is made again from the options that it
 * keeps. Any other dispatcher is returned as it is.
 */
export function http1Only(dispatcher: Dispatcher): Dispatcher {
  const key = Object.getOwnPropertySymbols(dispatcher).find(({ description }) => description === 'options');
  const options: unknown = key && Reflect.get(dispatcher, key);
  const { constructor: Agent, dispatch } = Object.getPrototypeOf(dispatcher) ?? {};
  // A composed dispatcher has a `dispatch` of its own, whose interceptors a copy would lose.
  if (!isObject(options) || Agent?.name !== 'Agent' || dispatcher.dispatch !== dispatch) return dispatcher;
  const { connect } = options;
  if (!options.allowH2 && !(isObject(connect) && connect.allowH2)) return dispatcher;
  const twin =
    twins.get(dispatcher) ??
    new Agent({ ...options, allowH2: false, connect: isObject(connect) ? { ...connect, allowH2: false } : connect });
  twins.set(dispatcher, twin);
  return twin;
}
