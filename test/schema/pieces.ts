import { createPartialReader } from '../../src/schema/partial/partial-reader.ts';

export function partialsOf(deltas, reader = createPartialReader()) {
  return [...[...deltas].map((delta) => reader.push(delta)), reader.end()].filter((value) => value !== undefined);
}

export function split(text, sizes) {
  const pieces = [];
  for (let at = 0; at < text.length; at += pieces.at(-1).length) {
    pieces.push(text.slice(at, at + sizes[pieces.length % sizes.length]));
  }
  return pieces;
}
