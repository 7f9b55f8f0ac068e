import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../core/json.ts';
import { pacedBody } from '../body.ts';
import { Rejection } from '../rejection.ts';
import { type RecordedRequest, readRequest } from '../request.ts';
import { type ScriptedServer, scriptedServer } from '../server.ts';
import { type RecordedAttempt, readRecording, writeRecording } from './recording-file.ts';
import { isPrivateName, Secrets } from './redaction.ts';

/** The reply headers that a client acts on. Others can name an account or hold a cookie. */
const KEPT_HEADERS = /^(content-type|server|retry-after(-ms)?|x-should-retry|x-request-id|x-ratelimit-.*)$/;

/** Passes requests on to a real server, and keeps each with its reply. */
export interface Recorder {
  /** Give this to a client as its `fetch` option. Replies still stream as they arrive. */
  readonly fetch: (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
  /** Writes the requests and replies so far to a JSON file, without credentials. A save that fails leaves the file as it was. */
  save(file: string | URL): Promise<void>;
}

/** How a recording is replayed. */
export interface ReplayOptions {
  /** `false` replies in recorded order whatever the request bodies hold. Default: `true`. */
  matchBodies?: boolean | undefined;
}

/** Makes a recorder that sends through `send`, by default the global `fetch`. */
export function createRecorder(send: (url: string, init: RequestInit) => Promise<Response> = fetch): Recorder {
  const secrets = new Secrets();
  const attempts: (() => RecordedAttempt)[] = [];
  return {
    async fetch(input, init) {
      const request = new Request(input, init);
      const { method, headers, redirect } = request;
      const signal = init?.signal ?? request.signal;
      const { recorded } = await readRequest(request.clone(), signal);
      secrets.learn(recorded);
      const body = request.body && (await (recorded.form ? request.blob() : request.text()));
      // `fetch` adds the length of such a body to any that is given, and undici refuses the two together.
      headers.delete('content-length');
      const response = await send(request.url, { ...init, method, headers, redirect, signal, body });

      const chunks: Uint8Array[] = [];
      let cut = false;
      attempts.push(() => ({
        request: requestLine(recorded),
        requestBody: recorded.body,
        status: response.status,
        headers: Object.fromEntries([...response.headers].filter(([name]) => KEPT_HEADERS.test(name))),
        ...recordedBody(Buffer.concat(chunks), response.headers),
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
      const seen = attempts.map((read) => read());
      for (const text of seen.flatMap(({ body }) => body)) secrets.learnFromReply(text);
      await writeRecording(
        file,
        seen.map((each) => redacted(each, secrets)),
      );
    },
  };
}

/** A server that answers from a recording. Each recorded reply answers once, and a request that was not recorded gets a 400. */
export async function replayServer(file: string | URL, options: ReplayOptions = {}): Promise<ScriptedServer> {
  const { attempts: unused, comparable } = await readRecording(file);
  const secrets = new Secrets();
  return scriptedServer([], {
    intercept(request) {
      secrets.learn(request);
      const line = secrets.scrubText(requestLine(request));
      const sent = comparable(secrets.scrub(request.body));
      const candidates = unused.filter((attempt) => attempt.request === line);
      const match = candidates.find((each) => options.matchBodies === false || !firstDifference(each, sent));
      if (!match) {
        const reason = candidates[0] ? `with this '${firstDifference(candidates[0], sent)}'` : 'left';
        throw new Rejection(`The recording has no ${line} ${reason}. Record it again.`, { code: 'not_recorded' });
      }
      unused.splice(unused.indexOf(match), 1);
      const { status, headers, base64, cut } = match;
      const body = base64 === undefined ? match.body : [Buffer.from(base64, 'base64')];
      const isEmpty = !cut && body.every((chunk) => chunk.length === 0);
      const replayed = isEmpty ? null : pacedBody(body, { signal: request.signal, ending: cut && 'cut' });
      return new Response(replayed, { status, headers });
    },
  });
}

/** An answer that was cut inside a character is text all the same, and must be masked as text. */
function recordedBody(bytes: Buffer, headers: Headers): Pick<RecordedAttempt, 'body' | 'base64'> {
  const isText = isUtf8(bytes) || /json|event-stream|html/i.test(headers.get('content-type') ?? '');
  return isText ? { body: bytes.toString().split(/(?<=\n\r?\n)/) } : { body: [], base64: bytes.toString('base64') };
}

function requestLine({ method, path, url }: RecordedRequest): string {
  // Azure's version, like a credential, belongs to the deployment and not to the request.
  const query = [...url.searchParams].filter(([name]) => !isPrivateName(name) && name !== 'api-version');
  return `${method} ${path}${query.length > 0 ? `?${new URLSearchParams(query)}` : ''}`;
}

function redacted(attempt: RecordedAttempt, secrets: Secrets): RecordedAttempt {
  return {
    ...attempt,
    request: secrets.scrubText(attempt.request),
    requestBody: secrets.scrub(attempt.requestBody),
    headers: secrets.scrub(attempt.headers),
    body: attempt.body.map((text) => secrets.scrubText(text)),
    ...(attempt.base64 && { base64: btoa(secrets.scrubText(atob(attempt.base64))) }),
  };
}

function firstDifference({ requestBody }: RecordedAttempt, sent: JsonObject): string | undefined {
  return Object.keys({ ...requestBody, ...sent }).find((field) => !isDeepStrictEqual(requestBody[field], sent[field]));
}
