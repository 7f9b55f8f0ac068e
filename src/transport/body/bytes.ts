import type { ChunkDecoder } from '../types.ts';
import type { Body } from './body.ts';

// A `Body` holds text. A reply that is not text passes through one with a character for each byte, and so has the same
// deadlines, decompression and backpressure as any other.

/** Makes the character with the same number of each byte. The decoder named "latin1" would change 27 of them. */
export function byteDecoder(): ChunkDecoder {
  const decoder = new TextDecoder('utf-16le');
  return { decode: (bytes = new Uint8Array()) => decoder.decode(new Uint16Array(bytes)) };
}

/** The bytes of a text that has a character for each, as `byteDecoder()` and `atob()` make. */
export function bytesOf(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** The next piece of a body that `byteDecoder()` fills, or `null` at its end. */
export async function nextBytes(body: Body): Promise<Uint8Array<ArrayBuffer> | null> {
  for (;;) {
    let wake = (): void => {};
    const woken = new Promise<void>((resolve) => {
      wake = resolve;
    });
    const text = body.read(wake);
    if (text !== undefined) return text === null ? null : bytesOf(text);
    await woken;
  }
}
