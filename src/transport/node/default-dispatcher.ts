/// <reference path="./undici-agent.d.ts" />
import { usageError } from '../../errors.ts';
import type { Dispatcher } from '../types.ts';

const PROXY_VARIABLES = ['http_proxy', 'HTTP_PROXY', 'https_proxy', 'HTTPS_PROXY'];

const dispatchers = new Map<string, Promise<Dispatcher>>();

/** The connection pool for the current proxy settings. Clients share it, so a client per request still keeps alive. */
export function defaultDispatcher(): Promise<Dispatcher> {
  const proxies = PROXY_VARIABLES.map((name) => process.env[name] ?? '');
  const key = proxies.join('\n');
  let dispatcher = dispatchers.get(key);
  if (!dispatcher) {
    dispatcher = createDispatcher(proxies.some(Boolean));
    dispatchers.set(key, dispatcher);
  }
  return dispatcher;
}

async function createDispatcher(proxied: boolean): Promise<Dispatcher> {
  // undici's main entry also loads fetch, WebSocket, caches and mocks, and takes over the global fetch's dispatcher.
  if (!proxied) return new (await import('undici/lib/dispatcher/agent.js')).default();
  const { EnvHttpProxyAgent } = await import('undici');
  try {
    return new EnvHttpProxyAgent();
  } catch {
    // The cause would show the proxy's password.
    throw usageError('HTTP_PROXY or HTTPS_PROXY is not a URL. Write it as http://host:port.');
  }
}
