import { asObject, isObject, type JsonObject, tryParseJson } from '../core/json.ts';
import { excerpt, ResponsesError } from '../errors.ts';
import { isOutOfQuota, isOverflow, retryVerdict, type Signs, waitInFields, waitInWords } from './error-signs.ts';
import { retryAfterMs } from './reply-headers.ts';

const MAX_MESSAGE_LENGTH = 2000;
/** Enough for a gateway in front of a gateway. The server chooses the depth, so it needs a bound. */
const MAX_NESTING = 4;

/** A server's account of a failure, whichever of the many shapes it came in. */
export interface ServerError {
  message?: string;
  code?: string;
  param?: string;
  /** What the error says about trying again; absent when it says nothing. */
  retryable?: boolean;
  retryAfterMs?: number;
  contextOverflow?: true;
  outOfQuota?: true;
  /** The error as it came. */
  body?: unknown;
}

/** What came with an error outside its body. */
interface Envelope {
  status?: number;
  headers?: Record<string, string>;
}

/** One level of an error: the server's own, or one that a gateway has wrapped in its own. */
interface Layer {
  message?: string;
  code?: string;
  param?: string;
  names: string[];
  retryAfterMs?: number;
}

export function readServerError(payload: unknown, envelope: Envelope = {}): ServerError {
  return { ...judge(layersOf(payload), envelope), body: payload };
}

/** The failure that a response reports in its own fields, in the `error` event that came with it, or in both. */
export function readFailure(
  { error, error_type }: { error?: unknown; error_type?: unknown },
  event?: JsonObject,
): ServerError {
  const own = { error, ...(error_type != null && { error_type }) };
  const announced = event ? layersOf(event) : [];
  // A frame that refuses a request on a WebSocket has the status that it would have had over HTTP.
  const status = typeof event?.status === 'number' ? event.status : undefined;
  const body = event && (!error || announced.some(({ message }) => message)) ? event : own;
  return { ...judge([...announced, ...layersOf(own)], { status }), body };
}

export function isRetryableStatus(status: number): boolean {
  return status === 408 || status === 409 || status === 429 || (status >= 500 && status < 600);
}

/** The error for a failure that the server reported under a 200. */
export function failedError({ message, retryable, ...details }: ServerError): ResponsesError {
  const { code } = details;
  const reason = withAdvice(message ?? 'the server gave no reason.');
  return new ResponsesError(`The response failed${code ? ` (${code})` : ''}: ${reason}`, {
    kind: 'failed',
    // Gateways put the upstream's HTTP status in the code.
    retryable: retryable ?? isRetryableStatus(Number(code)),
    ...details,
  });
}

/** A server's words, and the remedy where they give none and it is the same on every server. */
export function withAdvice(reason: string): string {
  if (!/container\b.{0,80}\bexpired|expired container/i.test(reason)) return reason;
  const remedy = "Ask for a new one with container: { type: 'auto' }, and leave out what refers to the old one.";
  return `${reason.replace(/\.?$/, '.')} ${remedy} Its files are gone.`;
}

function judge(layers: Layer[], { status, headers = {} }: Envelope): ServerError {
  const first = <Name extends keyof Layer>(name: Name) => layers.find((layer) => layer[name] !== undefined)?.[name];
  const reasons: string[] = [];
  for (const { message } of layers) {
    if (message && !reasons.some((reason) => reason.includes(message))) reasons.push(message);
  }
  const message = reasons.reduce((outer, inner) => `${outer.replace(/[.:]$/, '')}: ${inner}`, reasons.shift() ?? '');
  const signs: Signs = {
    names: layers.flatMap(({ names }) => names),
    message,
    status,
    retryAfterMs: retryAfterMs(headers) ?? first('retryAfterMs') ?? waitInWords(message),
  };
  return {
    message: message || undefined,
    code: first('code'),
    param: first('param'),
    retryable: retryVerdict(signs),
    retryAfterMs: signs.retryAfterMs,
    contextOverflow: isOverflow(signs) || undefined,
    outOfQuota: isOutOfQuota(signs) || undefined,
  };
}

/** The levels of an error, outermost first. */
function layersOf(payload: unknown, depth = 0): Layer[] {
  if (payload == null || depth > MAX_NESTING) return [];
  if (Array.isArray(payload)) return isObject(payload[0]) ? layersOf(payload[0], depth) : [];
  if (!isObject(payload)) return [{ message: sentence(payload), names: [] }];
  const fields = isObject(payload.error) ? payload.error : isObject(payload.detail) ? payload.detail : payload;
  const metadata = asObject(fields.metadata);
  // These two say no more than that there is an error.
  const type = fields.type === 'error' || fields.type === 'invalid_request_error' ? undefined : word(fields.type);
  const code = word(fields.code) ?? type ?? word(payload.code);
  const names = [code, type, ...[payload, fields, metadata].map(({ error_type }) => word(error_type))];
  const said = [fields.message, fields.error, detailText(fields.detail), payload.message].find(sentence);
  // Some gateways give their upstream's whole body as the message.
  const wrapped = layersOf(jsonIn(said), depth + 1);
  const own: Layer = {
    message: wrapped.some(({ message }) => message) ? undefined : sentence(said),
    code,
    param: word(fields.param) ?? word(payload.param),
    names: names.filter((name) => name !== undefined),
    retryAfterMs: waitInFields(fields) ?? waitInFields(payload) ?? waitInFields(metadata),
  };
  // OpenRouter keeps its provider's error in `metadata.raw`, and Azure its own in `innererror`.
  const inner = metadata.raw ?? [fields.innererror, fields.inner_error, fields.error, fields.cause].find(isObject);
  const nested = layersOf(jsonIn(inner) ?? inner, depth + 1);
  const isReadable = nested.some(({ message }) => message) || typeof inner !== 'string';
  return [own, ...wrapped, ...nested, ...(isReadable ? [] : layersOf(inner))];
}

function jsonIn(value: unknown): unknown {
  return typeof value === 'string' && /^\s*[[{]/.test(value) ? tryParseJson(value) : undefined;
}

/** Python servers list their validation failures as `{ loc, msg }`. */
function detailText(detail: unknown): unknown {
  if (!Array.isArray(detail)) return detail;
  return detail
    .map((entry: unknown) => {
      if (!isObject(entry)) return sentence(entry);
      const path = Array.isArray(entry.loc) ? `${entry.loc.map(word).join('.')}: ` : '';
      return path + (sentence(entry.msg) ?? 'invalid');
    })
    .join('; ');
}

function sentence(value: unknown): string | undefined {
  return (typeof value === 'string' && excerpt(value, MAX_MESSAGE_LENGTH)) || undefined;
}

function word(value: unknown): string | undefined {
  return ((typeof value === 'string' || typeof value === 'number') && excerpt(String(value))) || undefined;
}
