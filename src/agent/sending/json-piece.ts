import type { JsonInPieces } from '../../client/call/request-json.ts';
import { tokensIn } from '../../client/pace/token-estimate.ts';

const encoder = new TextEncoder();

/** A stretch of a request's JSON. It is held once: as bytes if it has been sent as bytes, and otherwise as text. */
export class JsonPiece {
  readonly tokens: number;
  #content: string | Uint8Array;

  constructor(text: string) {
    this.tokens = tokensIn(text);
    this.#content = text;
  }

  get text(): string {
    return typeof this.#content === 'string' ? this.#content : new TextDecoder().decode(this.#content);
  }

  get bytes(): Uint8Array {
    if (typeof this.#content === 'string') this.#content = encoder.encode(this.#content);
    return this.#content;
  }
}

export function joinPieces(pieces: readonly JsonPiece[]): JsonInPieces {
  return {
    tokens: pieces.reduce((sum, { tokens }) => sum + tokens, 0),
    toString: () => pieces.map(({ text }) => text).join(''),
    toBytes: () => pieces.map(({ bytes }) => bytes),
  };
}
