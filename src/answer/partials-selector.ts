import { amendError, ResponsesError } from '../errors.ts';
import type { ModelResponse } from '../protocol/response.ts';
import type { DeepPartial } from '../schema/types.ts';
import { type Entry, ResponseEnd } from '../stream/sequence.ts';
import type { AnswerPartials } from './partials.ts';

/** A function that gives the partial value that each entry brings. With each response, the values start afresh. */
export function partialsSelector<Input>(
  newPartials: () => AnswerPartials<Input> | undefined,
  snapshot: () => ModelResponse,
): (entry: Entry) => DeepPartial<Input> | undefined {
  let current: AnswerPartials<Input> | undefined;
  return (entry) => {
    const ends = entry instanceof ResponseEnd;
    const partials = current && (ends || entry.type !== 'response.created') ? current : newPartials();
    current = ends ? undefined : partials;
    try {
      return ends ? partials?.finish(entry.response) : partials?.next(entry);
    } catch (error) {
      throw error instanceof ResponsesError ? amendError(error, { partial: snapshot() }) : error;
    }
  };
}
