import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { NO_TRAITS_HEADER } from '../../client/respond/server-traits.ts';
import { isUtf16 } from '../../core/encoding.ts';
import { asObject, isObject, type JsonObject } from '../../core/json.ts';
import { excerpt, messageOf, usageError } from '../../errors.ts';
import { routeOf } from '../request.ts';
import { comparableInVersion1 } from './recording-v1.ts';
import { Secrets } from './redaction.ts';
import { replaceFile } from './replace-file.ts';

const FORMAT_VERSION = 2;

/** One HTTP request with its reply. */
export interface RecordedAttempt {
  /** The method, the path below the base URL, and the query without credentials. */
  request: string;
  requestBody: JsonObject;
  status: number;
  headers: Record<string, string>;
  /** The reply, cut after each blank line so that a stream has one event to a line of the file. */
  body: string[];
  /** The reply, if it is not text. `body` is then empty. */
  base64?: string;
  /** Present when the connection broke before the body ended. */
  cut?: true;
}

/** A recording of any version, as it is replayed. */
export interface Recording {
  attempts: RecordedAttempt[];
  /** Gives a request's masked body the form in which it is compared with the `requestBody` of an attempt. */
  comparable(body: JsonObject): JsonObject;
}

export async function writeRecording(file: string | URL, attempts: RecordedAttempt[]): Promise<void> {
  try {
    const text = `${JSON.stringify({ version: FORMAT_VERSION, attempts }, null, 2)}\n`;
    await replaceFile(file instanceof URL ? fileURLToPath(file) : file, text);
  } catch (cause) {
    throw usageError(`Cannot write the recording (${messageOf(cause)}). Choose another path.`, cause);
  }
}

export async function readRecording(file: string | URL): Promise<Recording> {
  const text = await readFile(file, 'utf8').catch((cause: unknown) => {
    throw usageError(`Cannot read the recording (${messageOf(cause)}). Make one with createRecorder().`, cause);
  });
  const name = excerpt(String(file));
  const { version, attempts, exchanges } = asObject(parseFile(text, name));
  if (version === FORMAT_VERSION && areAttempts(attempts)) return { attempts, comparable: (body) => body };
  if (version === 1 && areAttempts(exchanges)) return fromVersion1(exchanges);
  if (typeof version === 'number' && version > FORMAT_VERSION) {
    throw usageError(
      `${name} is a recording of version ${version}, from a newer release; this one reads up to version ${FORMAT_VERSION}. Upgrade responses-client.`,
    );
  }
  throw usageError(`${name} is not a recording, or is damaged. Record it again.`);
}

/** Recording again costs money, so a file that only needs to be saved again or mended is not called damaged. */
function parseFile(text: string, name: string): unknown {
  if (isUtf16(text)) throw usageError(`${name} is in UTF-16. Save it again as UTF-8.`);
  try {
    // Trimming takes off the byte order mark that some editors add.
    return JSON.parse(text.trim());
  } catch (cause) {
    const reason = excerpt(messageOf(cause));
    throw usageError(`${name} is not valid JSON (${reason}). Look for a stray comma, or restore the file.`, cause);
  }
}

function fromVersion1(exchanges: RecordedAttempt[]): Recording {
  // Version 1 kept most of an MCP address. Masking the requests in their order does to them what a replay does.
  const secrets = new Secrets();
  const attempts = exchanges.map((each) => ({
    ...each,
    // Version 1 kept the base URL's part of the path for the endpoints that the client did not have.
    request: each.request.replace(/\/[^?]*/, routeOf),
    // A client that knew these replies for Ollama's or llama.cpp's would send mended requests, which were never recorded.
    headers: { ...each.headers, [NO_TRAITS_HEADER]: 'recording version 1' },
    requestBody: comparableInVersion1(secrets.scrub(each.requestBody)),
  }));
  return { attempts, comparable: comparableInVersion1 };
}

function areAttempts(list: unknown): list is RecordedAttempt[] {
  return Array.isArray(list) && list.every(isAttempt);
}

function isAttempt(value: unknown): boolean {
  const { request, requestBody, status, headers, body } = asObject(value);
  const isText = Array.isArray(body) && body.every((chunk) => typeof chunk === 'string');
  return (
    typeof request === 'string' && isObject(requestBody) && Number.isInteger(status) && isObject(headers) && isText
  );
}
