import type { AnswerPartials } from '../../answer/partials.ts';
import { partialsSelector } from '../../answer/partials-selector.ts';
import type { DeepPartial } from '../../schema/types.ts';
import { ResponseStream } from '../../stream/response-stream.ts';
import type { Responder } from '../respond/responder.ts';
import { askUntilValid } from './parse.ts';
import type { ParseAttempt } from './parse-attempt.ts';
import type { ParsedResponse } from './types.ts';

/**
 * A stream whose answer is a value of a schema. `final()` gives the response with `output_parsed`, and rejects just as
 * `parse()` does; the loop throws the same. In tool mode, the response to each correction follows in the same loop.
 */
export class ParseStream<Output = unknown, Input = Output> extends ResponseStream<ParsedResponse<Output>> {
  /** Known once the schema code has loaded, which is before any request is sent. */
  readonly #answer: { partials?: () => AnswerPartials<Input> };

  /** @internal */
  constructor(responder: Responder, first: Promise<ParseAttempt<Output, Input>>) {
    const answer: { partials?: () => AnswerPartials<Input> } = {};
    super(
      (stage) =>
        askUntilValid(first, ({ request, partials }) => {
          answer.partials = partials;
          return responder.stream(request, stage);
        }),
      responder.settings.signal,
    );
    this.#answer = answer;
  }

  /**
   * The answer as it grows, not yet validated or transformed. Strings grow; numbers, literals, keys and enum values
   * appear once whole. A value never changes after it is yielded. After a correction the values start afresh.
   */
  partials(): AsyncIterableIterator<DeepPartial<Input>> {
    return this.iterate(
      partialsSelector(
        () => this.#answer.partials?.(),
        () => this.snapshot,
      ),
    );
  }
}
