import { isObject } from '../core/json.ts';
import { messageOf, ResponsesError } from '../errors.ts';
import { reasonOf, rootCause, systemCode } from './root-cause.ts';

/** Our code for a server that takes a connection and then leaves the TLS handshake unanswered. */
export const NO_HANDSHAKE = 'NO_TLS_HANDSHAKE';

export const FREE_A_DESCRIPTOR =
  'The process has no free file descriptor: run fewer requests at once, or raise ulimit -n.';

const CHECK_HOST = 'Check the host name in baseURL, and your network or proxy settings.';
const NO_DESCRIPTOR = /\bE[MN]FILE\b/;

/** What a failure looks like, in its code or its message, and what to do about it. */
type Remedies = [sign: RegExp, remedy: string][];

/** Failures that come before any byte of the request has left. Bun and Deno have words of their own for them. */
const UNSENT: Remedies = [
  [NO_DESCRIPTOR, FREE_A_DESCRIPTOR],
  [
    /ECONNREFUSED|Connection ?refused/i,
    'The connection was refused: check that the server is running and that baseURL has its port.',
  ],
  [/UND_ERR_CONNECT_TIMEOUT/, `${CHECK_HOST} A local server usually needs http://, not https://.`],
  [/ENOTFOUND|EAI_|\bconnect E[A-Z]|before secure TLS connection|FailedToOpenSocket|\(Connect\)/, CHECK_HOST],
  [/Proxy response|UND_ERR_PRX/, CHECK_HOST],
];

/** Failures that another try cannot cure. */
const PERMANENT: Remedies = [
  [
    /WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG|wrong version number|InvalidContentType|NO_TLS_HANDSHAKE/,
    'The server does not speak TLS: start baseURL with http://.',
  ],
  // A bad record was damaged on its way, which is no fault of the settings.
  [
    /(SSLV3|SSL\/TLS|TLSV1\d?)[_ ](ALERT[_ ](?!BAD.RECORD)|UNRECOGNIZED)|UNSUPPORTED_PROTOCOL|fatal alert/i,
    'The server refused the TLS handshake. Give it the TLS version or client certificate that it wants, through the dispatcher option.',
  ],
  [
    /^\w*(CERT|UNABLE_TO_VERIFY)|invalid peer certificate/,
    'To trust a private certificate authority, name its file in NODE_EXTRA_CA_CERTS.',
  ],
  [/Proxy .*\(407\)/, 'The proxy wants a password: write its address as http://user:password@host:port.'],
  [/Proxy response \(4(?!08|29)/, 'The proxy does not allow this host. Ask its operator, or add the host to NO_PROXY.'],
  [/HEADERS?_OVERFLOW/, "The reply's headers are too large. Start Node with a higher --max-http-header-size."],
  [/invalid on[A-Z]\w+ method/, 'The dispatcher is from undici 6 or earlier. Pass one from undici 7 or later.'],
  [
    /Extended CONNECT/,
    'The server takes no WebSocket over HTTP/2. Give connect() a client whose dispatcher has allowH2: false.',
  ],
  [/MOCK_NOT_MATCHED/, 'The MockAgent has no reply for this request. Add one with intercept().'],
  [/UND_ERR_INVALID_ARG|UND_ERR_NOT_SUPPORTED|ERR_INVALID_URL/, 'Check your headers and proxy variables.'],
];

/** Wraps what a socket or `fetch` threw before there was a reply. `proxyVariable` names the proxy that was used. */
export function connectionError(cause: unknown, origin: string, proxyVariable?: string): ResponsesError {
  if (cause instanceof ResponsesError) return cause;
  const root = rootCause(cause);
  const permanent = remedyIn(PERMANENT, root);
  let unsent = remedyIn(UNSENT, root);
  if (unsent && proxyVariable && !lacksDescriptors(root)) {
    unsent = `Check ${proxyVariable} and the host in baseURL, or add that host to NO_PROXY.`;
  }
  const way = proxyVariable ? ` through the proxy in ${proxyVariable}` : '';
  const remedy = permanent ?? unsent ?? '';
  return new ResponsesError(`No reply from ${origin}${way} (${reasonOf(root)}). ${remedy}`.trimEnd(), {
    kind: 'connection',
    retryable: !permanent,
    unsent: Boolean(unsent),
    cause,
  });
}

export function lacksDescriptors(thrown: unknown): boolean {
  return NO_DESCRIPTOR.test(signsOf(thrown));
}

function remedyIn(remedies: Remedies, thrown: unknown): string | undefined {
  const signs = signsOf(thrown);
  return remedies.find(([sign]) => sign.test(signs))?.[1];
}

function signsOf(thrown: unknown): string {
  // When every address of a host has failed, Node gives a list of errors that has no message of its own.
  const [first = thrown] = isObject(thrown) && Array.isArray(thrown.errors) ? thrown.errors : [];
  return `${systemCode(thrown)} ${messageOf(first)}`;
}
