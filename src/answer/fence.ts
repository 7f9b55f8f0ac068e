// A model that no grammar holds to JSON often puts its answer in a Markdown code block, and may think aloud first.
import type { PartialReader } from '../schema/partial/partial-reader.ts';
import { ThinkTags, withoutThinking } from './think-tags.ts';

const OPENING = /^(`{3,16}|~{3,16})[ \t]{0,16}(?:json[5c]?)?/i;
/** Text that is an opening fence, or that may yet become one. */
const OPENING_SO_FAR = /^(?:[`~]{1,16}[ \t]{0,16}(?:j(?:s(?:o(?:n[5c]?)?)?)?)?)?$/i;

/** The text after any `<think>` block, or what is inside that if it is one fenced block. The block may lack its end. */
export function withoutFence(text: string): string {
  const block = withoutThinking(text).trim();
  const [opening, fence] = OPENING.exec(block) ?? [];
  if (!opening || !fence) return block;
  let end = block.length;
  while (end > opening.length && block[end - 1] === fence[0]) end--;
  return block.slice(opening.length, end);
}

/** A reader that skips a `<think>` block and an opening fence. It stops where its JSON ends, before any closing one. */
export function skippingFence<T>(reader: PartialReader<T>): PartialReader<T> {
  const tags = new ThinkTags();
  /** The start of the text, for as long as it could be a fence. */
  let held: string | undefined = '';
  return {
    get value() {
      return reader.value;
    },
    push(delta) {
      if (held === undefined) return reader.push(delta);
      const start = (held + tags.add(delta).answer).trimStart();
      held = OPENING_SO_FAR.test(start) ? start : undefined;
      return held === undefined ? reader.push(start.replace(OPENING, '')) : undefined;
    },
    end: () => reader.end(),
  };
}
