import { wellFormedJson } from '../../core/json.ts';
import { messageOf, usageError } from '../../errors.ts';
import type { TextInPieces } from '../../transport/types.ts';

/** The JSON of a request, of which some pieces were written for earlier requests. */
export interface JsonInPieces extends TextInPieces {
  /** About how many tokens it holds, by `tokensIn`. */
  tokens: number;
}

/** Writes the body of a request. A thread has one of its own, which writes each item of its history once. */
export type Serializer = (body: object) => string | JsonInPieces;

export function serialize(body: object): string {
  try {
    return wellFormedJson(body);
  } catch (cause) {
    throw usageError(`The parameters cannot be sent as JSON: ${messageOf(cause)}`, cause);
  }
}
