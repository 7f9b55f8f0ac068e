import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject, tryParseJson } from '../core/json.ts';
import { excerpt, messageOf, usageError } from '../errors.ts';
import { bodyOf } from './body.ts';
import { isPrivateName, Secrets } from './redaction.ts';
import { Rejection } from './rejection.ts';
import { type RecordedRequest, readRequest } from './request.ts';
import { type ScriptedServer, scriptedServer } from './server.ts';

const FORMAT_VERSION = 1;

/** The reply headers that a client acts on. Others can name an account or hold a cookie. */
const KEPT_HEADERS = /^(content-type|retry-after(-ms)?|x-should-retry|x-request-id|x-ratelimit-.*)$/;

interface Exchange {
  /** The method, the path below the base URL, and the query without credentials. */
  request: string;
  requestBody: JsonObject;
  status: number;
  headers: Record<string, string>;
  /** The reply, cut after each blank line so that a stream has one event to a line of the file. */
  body: string[];
  /** Present when the connection broke before the body ended. */
  cut?: true;
}

/** Passes requests on to a real server, and keeps the exchanges. */
export interface Recorder {
  /** Give this to a client as its `fetch` option. Replies still stream as they arrive. */
  readonly fetch: (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
  /** Writes the exchanges so far to a JSON file, without credentials. */
  save(file: string | URL): Promise<void>;
}

/** How a recording is replayed. */
export interface ReplayOptions {
  /** `false` replies in recorded order whatever the request bodies hold. Default: `true`. */
  matchBodies?: boolean;
}

/** Makes a recorder that sends through `send`, by default the global `fetch`. */
export function createRecorder(send: (url: string, init: RequestInit) => Promise<Response> = fetch): Recorder {
  const secrets = new Secrets();
  const exchanges: (() => Exchange)[] = [];
  return {
    async fetch(input, init) {
      const request = new Request(input, init);
      const { method, headers, redirect } = request;
      const signal = init?.signal ?? request.signal;
      const { recorded } = await readRequest(request.clone(), signal);
      secrets.learn(recorded);
      const body = request.body && (await request.text());
      const response = await send(request.url, { ...init, method, headers, redirect, signal, body });

      const chunks: Uint8Array[] = [];
      let cut = false;
      exchanges.push(() => ({
        request: requestLine(recorded),
        requestBody: recorded.body,
        status: response.status,
        headers: Object.fromEntries([...response.headers].filter(([name]) => KEPT_HEADERS.test(name))),
        body: Buffer.concat(chunks)
          .toString()
          .split(/(?<=\n\r?\n)/),
        ...(cut && { cut }),
      }));
      const reader = response.body?.getReader();
      if (!reader) return response;
      const copying = new ReadableStream<Uint8Array>({
        async pull(controller) {
          const chunk = await reader.read().catch((error: unknown) => {
            cut = true;
            throw error;
          });
          if (chunk.done) return controller.close();
          chunks.push(chunk.value);
          controller.enqueue(chunk.value);
        },
        cancel: (reason) => reader.cancel(reason),
      });
      return new Response(copying, response);
    },

    async save(file) {
      const seen = exchanges.map((read) => read());
      for (const text of seen.flatMap(({ body }) => body)) secrets.learnFromReply(text);
      const recording = { version: FORMAT_VERSION, exchanges: seen.map((each) => redacted(each, secrets)) };
      try {
        await mkdir(dirname(file instanceof URL ? fileURLToPath(file) : file), { recursive: true });
        await writeFile(file, `${JSON.stringify(recording, null, 2)}\n`);
      } catch (cause) {
        throw usageError(`Cannot write the recording (${messageOf(cause)}). Choose another path.`, cause);
      }
    },
  };
}

/** A server that answers from a recording. Each exchange answers once, and a request that was not recorded gets a 400. */
export async function replayServer(file: string | URL, options: ReplayOptions = {}): Promise<ScriptedServer> {
  const unused = await readRecording(file);
  const earlier = new Secrets();
  for (const each of unused) each.requestBody = earlier.scrub(each.requestBody);
  const secrets = new Secrets();
  return scriptedServer([], {
    intercept(request) {
      secrets.learn(request);
      const line = secrets.scrubText(requestLine(request));
      const sent = secrets.scrub(request.body);
      const candidates = unused.filter((exchange) => exchange.request === line);
      const match = candidates.find((each) => options.matchBodies === false || !firstDifference(each, sent));
      if (!match) {
        const reason = candidates[0] ? `with this '${firstDifference(candidates[0], sent)}'` : 'left';
        throw new Rejection(`The recording has no ${line} ${reason}. Record it again.`, { code: 'not_recorded' });
      }
      unused.splice(unused.indexOf(match), 1);
      const { status, headers, body, cut } = match;
      const isEmpty = !cut && body.join('') === '';
      const replayed = isEmpty ? null : bodyOf(body, { signal: request.signal, ending: cut && 'cut' });
      return new Response(replayed, { status, headers });
    },
  });
}

function requestLine({ method, path, url }: RecordedRequest): string {
  // Azure's version, like a credential, belongs to the deployment and not to the request.
  const query = [...url.searchParams].filter(([name]) => !isPrivateName(name) && name !== 'api-version');
  return `${method} ${path}${query.length > 0 ? `?${new URLSearchParams(query)}` : ''}`;
}

function redacted(exchange: Exchange, secrets: Secrets): Exchange {
  return {
    ...exchange,
    request: secrets.scrubText(exchange.request),
    requestBody: secrets.scrub(exchange.requestBody),
    headers: secrets.scrub(exchange.headers),
    body: exchange.body.map((text) => secrets.scrubText(text)),
  };
}

function firstDifference({ requestBody }: Exchange, sent: JsonObject): string | undefined {
  return Object.keys({ ...requestBody, ...sent }).find((field) => !isDeepStrictEqual(requestBody[field], sent[field]));
}

async function readRecording(file: string | URL): Promise<Exchange[]> {
  const text = await readFile(file, 'utf8').catch((cause: unknown) => {
    throw usageError(`Cannot read the recording (${messageOf(cause)}). Make one with createRecorder().`, cause);
  });
  const json = tryParseJson(text);
  const exchanges = isObject(json) && json.version === FORMAT_VERSION && json.exchanges;
  if (Array.isArray(exchanges) && exchanges.every(isExchange)) return exchanges;
  throw usageError(`${excerpt(String(file))} is not a recording of version ${FORMAT_VERSION}. Record it again.`);
}

function isExchange(value: unknown): value is Exchange {
  if (!isObject(value)) return false;
  const { request, requestBody, status, headers, body } = value;
  const isText = Array.isArray(body) && body.every((chunk) => typeof chunk === 'string');
  return (
    typeof request === 'string' && isObject(requestBody) && Number.isInteger(status) && isObject(headers) && isText
  );
}
