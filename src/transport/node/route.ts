import type { Dispatcher as UndiciDispatcher } from 'undici';
import type { Dispatcher } from '../types.ts';
import { abortablePool } from './abortable-pool.ts';
import type { Reuse } from './keep-alive.ts';
import { areSocketsMocked, socketOpener } from './mocks.ts';
import { proxyFor } from './proxy.ts';
import { loadPool, loadUndici } from './undici.cjs';

/** The way that one request takes to its server. */
export interface Route {
  dispatch: UndiciDispatcher['dispatch'];
  /** The variable that named a proxy, if the request goes through one of those. */
  proxyVariable: string | undefined;
  reuse: Reuse;
}

interface Trip {
  origin: string;
  /** The user's dispatcher, which takes the place of our pools and of the proxy variables. */
  custom: Dispatcher | undefined;
  /** Closes the connection while it is still opening. */
  signal: AbortSignal;
  /** A proxy cannot forward a WebSocket as it does a plain request. */
  needsTunnel?: boolean;
  /** Whether to open a connection for this request alone. A user's dispatcher decides that for itself. */
  isFresh?: boolean;
}

/** Our deadlines replace undici's, which give up at 300 s. */
const NO_DEADLINES = { headersTimeout: 0, bodyTimeout: 0 };

/** Clients share these, so a client for each request still keeps its connections alive. */
const agentsByOpener = new WeakMap<object, Map<string, UndiciDispatcher>>();

export function routeFor({ origin, custom, signal, needsTunnel = false, isFresh = false }: Trip): Route {
  const asked = custom ? undefined : proxyFor(origin, process.env);
  // A mock cannot see into a tunnel, and would let the request through to the real server.
  const proxy = asked && !areSocketsMocked() ? asked : undefined;
  const reuse: Reuse = {};
  const added = custom ? NO_DEADLINES : { ...NO_DEADLINES, signal, reuse, reset: isFresh || undefined };
  return {
    dispatch(options, handler) {
      // The public type is loose so that it fits undici 7 and 8, whose handlers are alike.
      const dispatcher = (custom ?? agentFor(proxy?.uri, needsTunnel, isFresh)) as UndiciDispatcher;
      return dispatcher.dispatch({ ...options, ...added }, handler);
    },
    proxyVariable: proxy?.variable,
    reuse,
  };
}

/** Fresh requests have agents of their own, in which `reset` closes each connection after its one request. */
function agentFor(uri: string | undefined, proxyTunnel: boolean, isFresh: boolean): UndiciDispatcher {
  const opener = socketOpener();
  const agents = agentsByOpener.get(opener) ?? new Map<string, UndiciDispatcher>();
  agentsByOpener.set(opener, agents);
  const key = (uri ? `${uri} ${proxyTunnel}` : '') + (isFresh ? ' fresh' : '');
  let agent = agents.get(key);
  if (!agent) {
    // Without `proxyTunnel`, only https:// is tunnelled. Many proxies refuse a tunnel to any port but 443.
    agent = uri
      ? new (loadUndici().ProxyAgent)({ uri, proxyTunnel, factory: abortablePool, clientFactory: abortablePool })
      : new (loadPool().Agent)({ factory: abortablePool });
    agents.set(key, agent);
  }
  return agent;
}
