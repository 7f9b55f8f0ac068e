import { unescape as percentDecode } from 'node:querystring';
import { isObject, type JsonObject } from '../core/json.ts';
import { unstarted } from '../emit/emitter.ts';
import { eventsOf } from '../emit/events-of.ts';
import { SSE_HEADERS } from '../emit/sse.ts';
import { pacedBody } from './body.ts';
import { compactionOf } from './compaction.ts';
import { composeResponse } from './compose.ts';
import { DIALECTS, type Dialect, type WireEvent } from './dialects.ts';
import { FilesApi } from './files-api.ts';
import { pageOf } from './input-items.ts';
import { Memory, type StoredResponse } from './memory.ts';
import { fitToTools } from './offered-tools.ts';
import type { ScriptedServerOptions } from './options.ts';
import type { Reading } from './reading.ts';
import { OLLAMA_WINDOW } from './reading.ts';
import { Rejection } from './rejection.ts';
import { type DetailedReply, type Fault, scriptedItems } from './reply.ts';
import type { RecordedRequest } from './request.ts';

/** Gives the script's answer to a request that has passed the checks. */
type AskScript = (request: RecordedRequest) => Promise<DetailedReply | Response>;

/** The `/responses` endpoints. Each answers, or throws a `Rejection`. */
export class ResponsesApi {
  readonly dialect: Dialect;
  readonly #memory: Memory;
  readonly #files: FilesApi | undefined;
  readonly #options: ScriptedServerOptions;
  readonly #askScript: AskScript;
  #latestModel: string | undefined;

  constructor(askScript: AskScript, options: ScriptedServerOptions) {
    const { dialect = 'openai' } = options;
    this.dialect = DIALECTS[dialect];
    this.#memory = new Memory(dialect);
    this.#files = dialect === 'openai' ? new FilesApi(options) : undefined;
    this.#options = options;
    this.#askScript = askScript;
  }

  async answer(request: RecordedRequest): Promise<Response> {
    const { method, path, url } = request;
    if (method === 'POST' && path === '/responses') return this.#create(request);
    if (method === 'POST' && this.dialect.measuresInput) {
      if (path === '/responses/compact') return this.#compact(request);
      if (path === '/responses/input_tokens') return this.#countTokens(request);
    }
    if (path === '/api/ps' && this.dialect === DIALECTS.ollama) {
      const context_length = this.#options.contextWindow ?? OLLAMA_WINDOW;
      return Response.json({ models: [{ name: this.#latestModel ?? 'scripted', context_length }] });
    }
    const aboutFiles = this.#files?.answer(request);
    if (aboutFiles) return aboutFiles;
    const [, id, action = ''] = /^\/responses\/([^/]+)(.*)$/.exec(path) ?? [];
    const unknownRoute = new Rejection(`Invalid URL (${method} ${url.pathname})`, { status: 404 });
    if (!id || this.dialect.state === 'none') throw unknownRoute;
    switch (`${method} ${action}`.trim()) {
      case 'GET':
        return url.searchParams.get('stream') === 'true'
          ? this.#resume(this.#find(id), request)
          : this.#poll(this.#find(id));
      case 'DELETE':
        return this.#delete(this.#find(id));
      case 'POST /cancel':
        return this.#cancel(this.#find(id));
      case 'GET /input_items':
        return Response.json(pageOf(this.#find(id), url.searchParams, this.#memory));
      default:
        throw unknownRoute;
    }
  }

  async #create(request: RecordedRequest): Promise<Response> {
    const { dialect } = this;
    const reading = this.#read(request, this.#options.contextWindow);
    this.#latestModel = request.body.model;

    // The script says what the model makes of the whole request, so its reply waits for one that arrives whole.
    const scripted: DetailedReply | Response = reading.missed
      ? { output: `The model never got ${reading.missed}.` }
      : await this.#askScript(request);
    if (scripted instanceof Response) return scripted;
    const { output, fault, ...fields } = scripted;
    const items = fitToTools(scriptedItems(output), request, this.#options.strict !== false);
    const streams = request.body.stream === true;
    const response = composeResponse(items, fields, request, reading, dialect, this.#memory);
    const stored = this.#memory.remember(response, request, fault?.kind === 'stall' && !streams);
    if (streams) return this.#stream(stored, this.#eventsOf(stored), request.signal, fault);

    const json = Buffer.from(JSON.stringify(this.#view(stored)));
    // A stalled background job answers at once, like any other: it is the job that never ends.
    const ending = response.background && stored.stalled ? undefined : fault?.kind;
    const body = pacedBody([ending ? json.subarray(0, json.length >> 1) : json], { signal: request.signal, ending });
    return new Response(body, { headers: { 'content-type': 'application/json' } });
  }

  /** Like a count, it takes no reply from the script. */
  #compact(request: RecordedRequest): Response {
    return Response.json(compactionOf(this.#read(request, this.#options.contextWindow), this.#memory));
  }

  #countTokens(request: RecordedRequest): Response {
    return Response.json({ object: 'response.input_tokens', input_tokens: this.#read(request, undefined).tokens });
  }

  /** Checks a request, and gives what reaches the model of it. */
  #read(request: RecordedRequest, window: number | undefined): Reading {
    const { dialect } = this;
    if (dialect.state === 'kept') request.history = this.#memory.historyOf(request.body);
    if (this.#options.strict !== false) for (const check of dialect.checks) check(request, this.#memory);
    const reading = dialect.read(request, window);
    request.history = reading.history;
    return reading;
  }

  #find(segment: string): StoredResponse {
    const id = percentDecode(segment);
    const stored = this.#memory.responses.get(id);
    if (!stored) throw new Rejection(`Response with id '${id}' not found.`, { status: 404 });
    return stored;
  }

  /** Time plays no part: each look moves a background response on by one step. */
  #poll(stored: StoredResponse): Response {
    if (stored.progress === 'queued') stored.progress = 'in_progress';
    else if (stored.progress === 'in_progress' && !stored.stalled) stored.progress = 'finished';
    return Response.json(this.#view(stored));
  }

  #delete(stored: StoredResponse): Response {
    this.#memory.forget(stored);
    return Response.json({ id: stored.response.id, object: 'response.deleted', deleted: true });
  }

  #cancel(stored: StoredResponse): Response {
    if (!stored.response.background) throw new Rejection('Only background responses can be cancelled.');
    if (stored.progress !== 'finished') {
      stored.progress = 'cancelled';
      stored.cancellation.abort();
    }
    return Response.json(this.#view(stored));
  }

  #resume(stored: StoredResponse, { url, signal }: RecordedRequest): Response {
    if (!stored.resumable) {
      throw new Rejection('This response cannot be streamed: it was not created with background and stream.', {
        param: 'stream',
      });
    }
    const cursor = Number(url.searchParams.get('starting_after') ?? -1);
    if (!Number.isInteger(cursor)) throw new Rejection("'starting_after' is no integer.", { param: 'starting_after' });
    return this.#stream(stored, this.#eventsOf(stored).slice(cursor + 1), signal);
  }

  #view({ response, progress }: StoredResponse): JsonObject {
    return this.dialect.response({ ...(progress === 'finished' ? response : unstarted(response, progress)) });
  }

  #eventsOf({ response }: StoredResponse): WireEvent[] {
    const { split = byWord } = this.#options;
    const events: WireEvent[] = eventsOf(response, { split }).map((event) => ({ ...event }));
    return this.dialect
      .events(events)
      .map((event) =>
        isObject(event.response) ? { ...event, response: this.dialect.response(event.response) } : event,
      )
      .map((event, index) => ('sequence_number' in event ? { ...event, sequence_number: index } : event));
  }

  #stream(stored: StoredResponse, events: WireEvent[], signal: AbortSignal, fault?: Fault): Response {
    if (stored.progress === 'queued') stored.progress = 'in_progress';
    const { frame, closingFrame } = this.dialect;
    const frames = events.slice(0, fault && (fault.afterEvents ?? throughFirstDelta(events))).map(frame);
    const isWhole = frames.length === events.length;
    if (isWhole && closingFrame) frames.push(`${frames.pop() ?? ''}${closingFrame}`);
    const body = pacedBody(frames, {
      signal,
      ending: fault?.kind,
      delayMs: this.#options.delayMs,
      stop: stored.cancellation.signal,
      onLastChunk() {
        if (isWhole) stored.progress = 'finished';
      },
    });
    return new Response(body, { headers: SSE_HEADERS });
  }
}

/** Words with the space before them, much as a model writes. Long ones, such as JSON, are cut too. */
function byWord(text: string): string[] {
  return text.match(/\s?\S{1,12}|\s/gu) ?? [];
}

function throughFirstDelta(events: WireEvent[]): number {
  return events.findIndex((event) => event.type.endsWith('.delta')) + 1 || events.length - 1;
}
