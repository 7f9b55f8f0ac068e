import {
  context,
  createContextKey,
  type MeterProvider,
  metrics,
  SpanKind,
  type TracerProvider,
  trace,
} from '@opentelemetry/api';
import { type Middleware, type ModelRequest, type ModelResponse, ResponsesError } from 'responses-client';
import { requestContent, responseContent, resultContent } from './content.ts';
import {
  CONTENT,
  CONTENT_VARIABLE,
  FIRST_CHUNK,
  finishReasonOf,
  responseAttributes,
  responseOpening,
  serverAttributes,
  toolOpening,
  turnOpening,
  usageAttributes,
} from './conventions.ts';
import { createInstruments, type Instruments } from './instruments.ts';
import { TracedWork } from './traced-work.ts';

/** The options of `openTelemetry()`. */
export interface OpenTelemetryOptions {
  /**
   * Puts prompts, answers, tool arguments and results, and error messages on the spans. Default: `false`, unless
   * `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT` asks for it.
   */
  captureContent?: boolean | undefined;
  /** Names the turns' spans: `invoke_agent support`. */
  agentName?: string | undefined;
  /** Default: the global one. */
  tracerProvider?: TracerProvider | undefined;
  /** Default: the global one. */
  meterProvider?: MeterProvider | undefined;
}

const SCOPE = 'responses-client';
const THREAD_ID = createContextKey('responses-client thread id');

/**
 * Spans and metrics for each response, turn and tool call, by OpenTelemetry's GenAI conventions.
 *
 * @example
 * new ResponsesClient({ middleware: [openTelemetry()] });
 */
export function openTelemetry(options: OpenTelemetryOptions = {}): Middleware {
  const { captureContent = isAskedForByEnvironment(), agentName, tracerProvider, meterProvider, ...others } = options;
  if (typeof captureContent !== 'boolean' || Object.keys(others).length > 0) {
    const message =
      'openTelemetry() takes captureContent (true or false), agentName, tracerProvider and meterProvider.';
    throw new ResponsesError(message, { kind: 'usage' });
  }
  // The SDK may be started after this call, and a meter from before that would never record anything.
  let current: { provider: MeterProvider; instruments: Instruments } | undefined;
  const instruments = (): Instruments => {
    const provider = meterProvider ?? metrics.getMeterProvider();
    if (current?.provider !== provider)
      current = { provider, instruments: createInstruments(provider.getMeter(SCOPE)) };
    return current.instruments;
  };
  const settingsFor = (kind: SpanKind, duration: Exclude<keyof Instruments, 'countTokens'>, signal: AbortSignal) => ({
    tracer: (tracerProvider ?? trace).getTracer(SCOPE),
    kind,
    duration: instruments()[duration],
    signal,
    captureContent,
  });

  return {
    response(request, next) {
      // A tool's own requests run inside the turn too, but are no part of the thread's conversation.
      const threadId = request.paramsFor && context.active().getValue(THREAD_ID);
      const opening = responseOpening(request, typeof threadId === 'string' ? threadId : undefined);
      const work = new TracedWork(opening, settingsFor(SpanKind.CLIENT, 'responseDuration', request.signal));
      work.setContent(() => requestContent(request.params));
      return work.run(async () => {
        try {
          const response = await next(request);
          report(work, instruments(), request, {
            response,
            finishReason: finishReasonOf(response),
            http: response.http,
          });
          return response;
        } catch (error) {
          const { partial, http } = error instanceof ResponsesError ? error : {};
          report(work, instruments(), request, { response: partial, finishReason: 'error', http });
          throw error;
        }
      });
    },

    turn(turn, next) {
      const work = new TracedWork(
        turnOpening(turn, agentName),
        settingsFor(SpanKind.INTERNAL, 'turnDuration', turn.signal),
      );
      const run = async () => {
        const outcome = await next();
        work.set(usageAttributes(outcome.usage));
        return outcome;
      };
      return work.run(run, context.active().setValue(THREAD_ID, turn.threadId));
    },

    tool(call, next) {
      const work = new TracedWork(toolOpening(call), settingsFor(SpanKind.INTERNAL, 'toolDuration', call.signal));
      work.setContent(() => ({ [CONTENT.arguments]: call.arguments }));
      return work.run(async () => {
        const outcome = await next();
        if (outcome.isError) work.fail(outcome.error);
        work.setContent(() => resultContent(outcome));
        return outcome;
      });
    },
  };
}

/** What a request came to. After a failure, `response` is as far as it got. */
interface Ending {
  response: ModelResponse | undefined;
  finishReason: string | undefined;
  http: ModelResponse['http'];
}

function report(work: TracedWork, instruments: Instruments, request: ModelRequest, ending: Ending): void {
  const { response, finishReason, http } = ending;
  // A middleware further in may have sent the request to another server.
  if (http?.baseURL && http.baseURL !== request.client.baseURL) work.set(serverAttributes(http.baseURL));
  work.set(responseAttributes(response, finishReason));
  if (response) work.setContent(() => responseContent(response, finishReason));
  instruments.countTokens(response?.usage, work.metricAttributes);

  const firstOutputAt = request.firstOutputAt();
  if (!request.stream || firstOutputAt === undefined || firstOutputAt < work.startedAt) return;
  const seconds = (firstOutputAt - work.startedAt) / 1000;
  work.set({ [FIRST_CHUNK]: seconds });
  instruments.firstChunk.record(seconds, work.metricAttributes);
}

function isAskedForByEnvironment(): boolean {
  return /^(true|span_only|span_and_event)$/i.test(globalThis.process?.env?.[CONTENT_VARIABLE]?.trim() ?? '');
}
