import { unquoted } from '../../core/option-checks.ts';
import { usageError } from '../../errors.ts';

type Environment = Record<string, string | undefined>;

/** A proxy that the environment asks for. */
export interface ProxySetting {
  /** With its credentials, if it has any. */
  uri: string;
  /** The variable that it came from, for messages. */
  variable: string;
}

/** A proxy would take these for itself. Local servers print `0.0.0.0` as their address. */
const THIS_MACHINE = 'localhost 127.0.0.0/8 0.0.0.0 ::1 ::';

/** The proxy for requests to `origin`, or `undefined` to go there directly. */
export function proxyFor(origin: string, env: Environment): ProxySetting | undefined {
  const forHttp = setting(env, 'http_proxy');
  const proxy = (origin.startsWith('https:') && setting(env, 'https_proxy')) || forHttp;
  if (!proxy || isListed(new URL(origin), `${THIS_MACHINE} ${setting(env, 'no_proxy')?.value ?? ''}`)) return undefined;
  const { variable, value } = proxy;
  const uri = value.includes('://') ? value : `http://${value}`;
  // A path means nothing to a proxy, and undici would refuse it.
  const [address] = /^(https?|socks5?):\/\/[^/?#]+/i.exec(uri) ?? [];
  if (address && URL.canParse(uri)) return { uri: address, variable };
  // The value may hold a password, so it is not shown.
  throw usageError(`${variable} is not the address of an HTTP or SOCKS5 proxy. Write it as http://host:port.`);
}

function setting(env: Environment, name: string): { variable: string; value: string } | undefined {
  const variable = env[name] === undefined ? name.toUpperCase() : name;
  const value = unquoted(env[variable] ?? '');
  return value ? { variable, value } : undefined;
}

/** Whether a list in the format of `NO_PROXY` covers `url`. undici's own reader of it knows no address ranges. */
function isListed(url: URL, list: string): boolean {
  const host = url.hostname.replace(/^\[|[\].]$/g, '');
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  return list.split(/[\s,]+/).some((entry) => {
    // The colons of an IPv6 address that has no brackets name no port.
    const [, name = entry, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
    const pattern = name.toLowerCase().replace(/^\*?\.|[[\]]|\.$/g, '');
    if (!pattern || onlyPort !== port) return false;
    return pattern === '*' || pattern === host || host.endsWith(`.${pattern}`) || isInRange(host, pattern);
  });
}

/** Whether `host` is an address within `range`, which is one address or the likes of `10.0.0.0/8`. No name is looked up. */
function isInRange(host: string, range: string): boolean {
  const { BlockList, isIP } = process.getBuiltinModule('node:net');
  const [, base = '', prefix] = /^([^/]*)(?:\/(\d+))?$/.exec(range) ?? [];
  const width = isIP(base) === 4 ? 32 : 128;
  const bits = prefix === undefined ? width : Number(prefix);
  if (!isIP(host) || !isIP(base) || bits > width) return false;
  const family = (address: string) => (isIP(address) === 4 ? 'ipv4' : 'ipv6');
  const ranges = new BlockList();
  ranges.addSubnet(base, bits, family(base));
  return ranges.check(host, family(host));
}
