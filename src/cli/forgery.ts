import { isIP } from 'node:net';

export function isLoopback(host: string): boolean {
  return /^(?:localhost|::1)$/i.test(host) || (isIP(host) === 4 && host.startsWith('127.'));
}

/**
 * Why a request may have come from a web page, if it may. A page can post to any address, and can point a name of its
 * own at this one to read the reply; it cannot hide its origin or that name. `hosts` are the names that callers may use.
 */
export function signOfForgery(headers: Headers, hosts: string[] | 'any'): string | undefined {
  const host = headers.get('host') ?? '';
  const name = hostName(host);
  const isAddress = isIP(name.replace(/^\[(.*)\]$/, '$1')) !== 0;
  if (hosts !== 'any' && !isAddress && name !== 'localhost' && !(name && hosts.map(hostName).includes(name))) {
    return 'The Host header is not a name of this bridge. Use its address, or start it with --allow-host.';
  }
  const origin = headers.get('origin');
  const foreign = origin !== null && origin !== `http://${host}` && origin !== `https://${host}`;
  if (foreign || headers.get('sec-fetch-site') === 'cross-site') {
    return 'The bridge takes no requests from web pages. Call it from a program, or through your own server.';
  }
  return undefined;
}

/** Without scheme or port, in lower case. Empty if `host` has no name in it. */
function hostName(host: string): string {
  const url = host.includes('://') ? host : `http://${host}`;
  return URL.canParse(url) ? new URL(url).hostname : '';
}
