import { parseArgs } from 'node:util';
import { DEFAULT_MAX_BYTES_IN_FLIGHT } from '../bridge/options.ts';
import { parseBaseUrl } from '../client/settings/base-url.ts';
import { masked } from '../core/secrets.ts';
import { excerpt, usageError } from '../errors.ts';
import { isLoopback } from './forgery.ts';

export const HELP = `Usage: responses-client bridge --upstream URL [options]

Serves the Responses API (POST /v1/responses) from a Chat Completions server.

Options:
  --upstream URL        The Chat server's base URL, such as http://localhost:8080/v1
  --port N              The port to listen on; 0 picks a free one (default 8787)
  --host ADDRESS        The address to listen on (default 127.0.0.1)
  --allow-host NAME     A host name that callers may use, besides localhost; can be repeated
  --max-body-mb N       The largest request body, in MiB (default 32)
  --max-in-flight-mb N  What the bodies of all open requests may come to, in MiB (default 64)
  -h, --help            Show this help

Environment:
  BRIDGE_UPSTREAM_KEY  The upstream's API key. Without it or a token, each caller's own key is passed on
  BRIDGE_TOKEN         A secret that callers must send as their API key. It never goes upstream.
                       Required when the bridge holds a key and --host is not a loopback address`;

const OPTIONS = {
  upstream: { type: 'string' },
  port: { type: 'string' },
  host: { type: 'string' },
  'allow-host': { type: 'string', multiple: true },
  'max-body-mb': { type: 'string' },
  'max-in-flight-mb': { type: 'string' },
  help: { type: 'boolean', short: 'h' },
} as const;

const SEE_HELP = 'See responses-client bridge --help.';

export interface BridgeCommand {
  upstream: string;
  /** The upstream without its query, which may hold a key. */
  upstreamLabel: string;
  host: string;
  port: number;
  allowedHosts: string[];
  maxBodyBytes: number;
  maxBytesInFlight: number;
  apiKey?: string;
  token?: string;
}

/** Reads and checks the arguments. Messages never quote a value, since one typed in the wrong place may be a key. */
export function readCommandLine(args: string[], env: Record<string, string | undefined>): BridgeCommand | 'help' {
  const { values, positionals } = parse(args);
  if (values.help || args.length === 0 || positionals[0] === 'help') return 'help';
  if (positionals[0] !== 'bridge') throw usageError(`The only command is "bridge". ${SEE_HELP}`);
  if (!values.upstream || positionals.length > 1) {
    throw usageError(`Name the Chat server, and nothing else, as --upstream http://localhost:8080/v1. ${SEE_HELP}`);
  }
  const base = parseBaseUrl(values.upstream, '--upstream');
  const host = (values.host ?? '127.0.0.1').trim().replace(/^\[(.*)\]$/, '$1');
  if (!host) throw usageError('--host is empty. Give an address, such as 127.0.0.1.');
  const port = values.port?.trim() ?? '8787';
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw usageError('--port must be a whole number up to 65535.');
  const megabytes = Number(values['max-body-mb'] ?? 32);
  if (!(megabytes > 0 && megabytes <= 256)) throw usageError('--max-body-mb must be a number above 0, up to 256.');
  const inFlight = Number(values['max-in-flight-mb'] ?? DEFAULT_MAX_BYTES_IN_FLIGHT / 2 ** 20);
  if (!(inFlight > 0)) throw usageError('--max-in-flight-mb must be a number above 0.');

  const apiKey = env.BRIDGE_UPSTREAM_KEY?.trim() || undefined;
  const token = env.BRIDGE_TOKEN?.trim() || undefined;
  const keyInUrl = Object.entries(masked(base.query)).some(([name, value]) => value !== base.query[name]);
  if ((apiKey || keyInUrl) && !token && !isLoopback(host)) {
    throw usageError(
      'Anyone who can reach this address could spend the upstream key. Set BRIDGE_TOKEN to a long random string, or leave --host out.',
    );
  }
  return {
    upstream: values.upstream,
    upstreamLabel: `${base.origin}${base.path}/chat/completions`,
    host,
    port: Number(port),
    allowedHosts: values['allow-host'] ?? [],
    maxBodyBytes: Math.ceil(megabytes * 2 ** 20),
    maxBytesInFlight: Math.ceil(inFlight * 2 ** 20),
    apiKey,
    token,
  };
}

function parse(args: string[]): ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>> {
  // The strict parser's own messages quote what was typed, so a lenient pass finds the fault first.
  for (const token of parseArgs({ args, options: OPTIONS, strict: false, tokens: true }).tokens) {
    if (token.kind !== 'option' || Object.hasOwn(OPTIONS, token.name)) continue;
    const remedy = /key|token/i.test(token.name)
      ? 'Other users can read flags, so keys come from BRIDGE_UPSTREAM_KEY and BRIDGE_TOKEN.'
      : SEE_HELP;
    throw usageError(`There is no option called ${excerpt(token.rawName, 20)}. ${remedy}`);
  }
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (cause) {
    throw usageError(`Every option but --help takes one value. ${SEE_HELP}`, cause);
  }
}
