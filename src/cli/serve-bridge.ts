import { BridgedRequest, type Outcome } from '../bridge/bridged-request.ts';
import { bridgeError, wireError } from '../bridge/failures.ts';
import { resolveBridgeSettings } from '../bridge/options.ts';
import { DEFAULT_LIMITS } from '../core/limits.ts';
import { secretsIn } from '../core/secrets.ts';
import { type Listener, serve } from '../serve/listen.ts';
import type { BridgeCommand } from './command-line.ts';
import { isLoopback, signOfForgery } from './forgery.ts';
import { logLine } from './log-line.ts';

/** Listens as `command` says, and logs one line for each request when it ends. */
export function serveBridge(command: BridgeCommand, log: (line: string) => void): Promise<Listener> {
  const { upstream, apiKey, token, host, port, maxBodyBytes, maxBytesInFlight } = command;
  const limits = { maxBodySize: Math.max(maxBodyBytes, DEFAULT_LIMITS.maxBodySize) };
  const settings = {
    // Warnings go into the line of the request that caused them.
    ...resolveBridgeSettings({ baseURL: upstream, apiKey, token, limits, maxBytesInFlight, onWarning: () => {} }),
    maxRequest: { bytes: maxBodyBytes, setting: '--max-body-mb' },
  };
  const ownSecrets = secretsIn({ ...settings.upstream.base.query, apiKey: apiKey ?? '', token: token ?? '' });
  // Behind a load balancer the names are not known, and a page cannot forge the token.
  const hosts = token && !isLoopback(host) ? 'any' : [host, ...command.allowedHosts];

  const logger = (request: Request): ((outcome: Outcome) => void) => {
    const started = performance.now();
    const secrets = [...ownSecrets, ...secretsIn(Object.fromEntries(request.headers))];
    return (outcome) => log(logLine(request, outcome, performance.now() - started, secrets));
  };
  const forbid = (request: Request, message: string): Response => {
    const error = wireError(bridgeError(403, 'forbidden', message), []);
    logger(request)({ status: 403, error, warnings: [] });
    return Response.json({ error }, { status: 403 });
  };
  const handle = (request: Request): Response | Promise<Response> => {
    const sign = signOfForgery(request.headers, hosts);
    if (sign) return forbid(request, sign);
    // A load balancer asks every few seconds, without a token.
    if (request.method === 'GET' && new URL(request.url).pathname === '/health') return Response.json({ status: 'ok' });
    const { signal } = request;
    return new BridgedRequest(settings, { request, signal, served: true, onEnd: logger(request) }).respond();
  };
  // The bridge limits a body itself, after it has checked the token, and logs what it turns away.
  return serve(handle, { host, port, maxBodyBytes: Infinity });
}
