import { sseFrame } from '../emit/sse.ts';
import { ERROR_EVENTS, TERMINAL } from '../protocol/endings.ts';
import type { StreamEvent } from '../protocol/events.ts';
import { asksForSummary } from '../protocol/reasoning.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { FrameSource } from '../serve/sse-body.ts';
import { RELAY_ERROR } from '../stream/accumulate/relayed-failure.ts';
import { Filter } from './filter.ts';
import { lateDeltaTest } from './late-deltas.ts';
import type { RelayOptions, RelaySource } from './options.ts';
import { asResponsesError, outlineOf } from './outline.ts';

/** The frames that a browser gets. It claims the stream's loop at once, and cancelling it aborts the stream. */
export function frameSourceOf<Result extends ModelResponse>(
  stream: RelaySource<Result>,
  options: RelayOptions<Result>,
): FrameSource {
  const frames = framesOf(stream, stream[Symbol.asyncIterator](), options);
  return {
    async next() {
      const { done, value } = await frames.next();
      return done ? undefined : value;
    },
    async cancel() {
      stream.abort();
      // Running to the end is what tells the application how it ended.
      while (!(await frames.next()).done);
    },
  };
}

async function* framesOf<Result extends ModelResponse>(
  stream: RelaySource<Result>,
  events: AsyncIterable<StreamEvent>,
  { include = [], onResponse, onError }: RelayOptions<Result>,
): AsyncGenerator<string, void> {
  // A stream that was resumed, or read from a body, has only the server's word for what was asked.
  const filter = new Filter(include, () => stream.summaryRequested ?? asksForSummary(stream.snapshot));
  const isLate = lateDeltaTest();
  const frame = (event: { type: string; response?: object }): string => {
    const allowed = filter.event(event);
    return allowed ? sseFrame(allowed) : '';
  };
  try {
    for await (const event of events) {
      // An ending is written from the outcome, since even `response.completed` can turn out to be a failure.
      const isEnding = ERROR_EVENTS.has(event.type) || TERMINAL.has(event.type);
      const text = isEnding || isLate(event) ? '' : frame(event);
      if (text) yield text;
    }
    // Only now: during the loop, `final()` would read ahead of the browser.
    const response = await stream.final();
    const last = frame({ type: `response.${response.status}`, response });
    await onResponse?.(response);
    yield last;
  } catch (thrown) {
    const error = asResponsesError(thrown, stream.snapshot);
    const outline = { type: 'error', error: { type: RELAY_ERROR, ...outlineOf(error) } };
    try {
      await onError?.(error);
    } finally {
      // Output that was too large or too deep once would be so again.
      const output = error.kind === 'limit' && { output: [] };
      const response = { ...(error.partial ?? stream.snapshot), status: 'failed', ...output };
      yield sseFrame(outline) + frame({ type: 'response.failed', response });
    }
  }
}
