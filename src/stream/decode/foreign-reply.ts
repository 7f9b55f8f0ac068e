import { isUtf16 } from '../../core/encoding.ts';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { excerpt, ResponsesError } from '../../errors.ts';
import { readServerError } from '../../protocol/server-error.ts';

const STATUS_LINE = /^HTTP\/[\d.]+ +(\d{3})(.*)/gm;

/** The error for a text that is neither events nor a response. Many were one until somebody saved them. */
export function notResponsesError(text: string, value?: JsonObject): ResponsesError {
  if (text.startsWith('HTTP/')) return savedWithHeaders(text);
  return new ResponsesError(causeOf(text, value), { kind: 'protocol' });
}

/** Whether a text has a whole event on its first line, and more lines after it. */
export function hasEventPerLine(text: string): boolean {
  const end = text.indexOf('\n');
  const first = end < 0 ? undefined : tryParseJson(text.slice(0, end));
  return isObject(first) && typeof first.type === 'string';
}

function causeOf(text: string, value: JsonObject | undefined): string {
  if (Array.isArray(value?.choices))
    return 'The server answered in the Chat Completions format. Reach it through createBridge() from responses-client/bridge.';
  if (isUtf16(text)) return 'The text is in UTF-16, and only UTF-8 can be read. Save it again as UTF-8.';
  if (!value && (hasEventPerLine(text) || /^\[\s*\{.*?"type":\s*"response\./s.test(text)))
    return 'The text is a list of events as JSON, not an event stream. Parse it, and add() each event to a ResponseAccumulator.';
  if (!value && text.startsWith('{'))
    return `The reply is not valid JSON. If it was edited, look for a stray comma or a missing quote. It began: ${excerpt(text)}`;
  return `The reply is not from the Responses API: check baseURL, which usually ends in /v1. It began: ${excerpt(text)}`;
}

/** What `curl -i` writes. A proxy or a `100 Continue` can put other status lines before the reply's own. */
function savedWithHeaders(text: string): ResponsesError {
  const line = [...text.matchAll(STATUS_LINE)].at(-1);
  const status = Number(line?.[1]);
  if (!line || status < 300) {
    const message = 'The text begins with HTTP headers. Save the body alone, as curl does without -i.';
    return new ResponsesError(message, { kind: 'protocol' });
  }
  const body = /\n\r?\n(.*)/s.exec(text.slice(line.index))?.[1] ?? '';
  const { message = excerpt(line[2] ?? ''), code, param } = readServerError(tryParseJson(body));
  const said = `${status}${code ? ` (${code})` : ''}${message && `: ${message}`}`;
  return new ResponsesError(`The text is an HTTP error that was saved with its headers. HTTP ${said}`, {
    kind: 'http',
    status,
    code,
    param,
  });
}
