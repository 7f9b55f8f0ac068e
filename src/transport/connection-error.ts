import { isObject } from '../core/json.ts';
import { messageOf, ResponsesError } from '../errors.ts';

const CHECK_HOST = 'Check the host name in baseURL, and your network or proxy settings.';

/** Failures that come before any byte of the request has left, each with its remedy. */
const UNSENT = new Map([
  ['ECONNREFUSED', 'The connection was refused: check that the server is running and that baseURL has its port.'],
  ['ENOTFOUND', CHECK_HOST],
  ['EAI_AGAIN', CHECK_HOST],
  ['ENETUNREACH', CHECK_HOST],
  ['UND_ERR_CONNECT_TIMEOUT', `${CHECK_HOST} A local server usually needs http://, not https://.`],
]);

/** Failures that another try cannot cure. */
const MISCONFIGURED: [code: RegExp, remedy: string][] = [
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/, 'The server does not speak TLS: start baseURL with http://.'],
  [/CERT|UNABLE_TO_VERIFY/, 'To trust a private certificate authority, name its file in NODE_EXTRA_CA_CERTS.'],
  [/UND_ERR_INVALID_ARG|UND_ERR_NOT_SUPPORTED|ERR_INVALID_URL/, 'Check your headers and proxy variables.'],
];

/** Wraps what a socket, `fetch` or a body threw. `origin` is given while there is no reply yet. */
export function connectionError(cause: unknown, origin?: string): ResponsesError {
  if (cause instanceof ResponsesError) return cause;
  const root = rootCause(cause);
  const code = systemCode(root);
  const permanent = MISCONFIGURED.find(([pattern]) => pattern.test(code))?.[1];
  const fact = origin ? `No reply from ${origin}` : 'The connection broke during the reply';
  const remedy = UNSENT.get(code) ?? permanent ?? '';
  return new ResponsesError(`${fact} (${messageOf(root) || code}). ${remedy}`.trimEnd(), {
    kind: 'connection',
    retryable: !permanent,
    cause,
  });
}

/** Whether the request is certain not to have reached the server. */
export function wasNeverSent(error: ResponsesError): boolean {
  return error.kind === 'connection' && UNSENT.has(systemCode(rootCause(error.cause)));
}

// `fetch` says only "fetch failed" and keeps the reason underneath.
function rootCause(thrown: unknown): unknown {
  return isObject(thrown) && !systemCode(thrown) && thrown.cause !== undefined ? thrown.cause : thrown;
}

function systemCode(thrown: unknown): string {
  return isObject(thrown) && typeof thrown.code === 'string' ? thrown.code : '';
}
