import { ThinkTags, type ThoughtAndAnswer } from '../../answer/think-tags.ts';
import { asObject, asObjects, type JsonObject } from '../../core/json.ts';
import { invalidReply } from '../failures.ts';
import { convertAnnotations } from './citations.ts';
import type { Output } from './output.ts';
import { asString } from './values.ts';

/** Writes everything in a delta, or in a whole message, but its tool calls. */
export class DeltaContent {
  /** Whether any text has come, even if it is still held back. */
  hasBegun = false;
  readonly #output: Output;
  readonly #tags = new ThinkTags();
  /** Those of the text that has not been written yet. */
  #logprobs: JsonObject[] = [];
  #hasAnswer = false;

  constructor(output: Output) {
    this.#output = output;
  }

  /** Whether the text so far stops inside a `<think>` block. */
  get isInThinkBlock(): boolean {
    return this.#tags.isOpen;
  }

  add(delta: JsonObject, logprobs: unknown): void {
    writeReasoning(this.#output, delta);
    const content = delta.content ?? '';
    if (Array.isArray(content)) for (const part of content) this.#addPart(part);
    else if (typeof content === 'string') this.#addText(content, asObjects(asObject(logprobs).content));
    else throw invalidReply('The server sent content that is neither text nor a list.');
    this.#addRefusal(asString(delta.refusal));
    for (const annotation of convertAnnotations(delta.annotations)) this.#output.addAnnotation(annotation);
  }

  /** Writes the text that was held back in case it became a tag. */
  flush(): void {
    this.#write(this.#tags.flush());
  }

  #addPart(part: unknown): void {
    const { type, text, thinking, refusal } = asObject(typeof part === 'string' ? { text: part } : part);
    if (type === 'thinking' || type === 'reasoning') {
      const pieces = asObjects(thinking).map((piece) => asString(piece.text));
      const thought = pieces.join('') || asString(thinking) || asString(text);
      if (thought) this.#output.addReasoning(thought);
    } else if (asString(refusal)) {
      this.#addRefusal(asString(refusal));
    } else {
      this.#addText(asString(text), []);
    }
  }

  #addText(text: string, logprobs: JsonObject[]): void {
    if (!text) return;
    this.hasBegun = true;
    for (const logprob of logprobs) this.#logprobs.push(convertLogprob(logprob));
    this.#write(this.#tags.add(text));
  }

  #addRefusal(text: string): void {
    if (!text) return;
    this.flush();
    this.#output.addRefusal(text);
  }

  #write({ reasoning, answer }: ThoughtAndAnswer): void {
    if (reasoning) this.#output.addReasoning(reasoning, 'content');
    if (!answer) return;
    const followsBlock = this.#tags.found && !this.#hasAnswer;
    this.#output.addText(answer, followsBlock ? logprobsOfEnd(this.#logprobs, answer) : this.#logprobs);
    this.#hasAnswer = true;
    this.#logprobs = [];
  }
}

/** The last of `logprobs`, whose tokens spell `text`. */
function logprobsOfEnd(logprobs: JsonObject[], text: string): JsonObject[] {
  let start = logprobs.length;
  for (let left = text.length; left > 0 && start > 0; start--) left -= asString(logprobs[start - 1]?.token).length;
  return logprobs.slice(start);
}

function writeReasoning(output: Output, delta: JsonObject): void {
  const details = asObjects(delta.reasoning_details);
  // Servers that send the text in several fields send the same text in each.
  const usual = asString(delta.reasoning_content);
  const other = asString(delta.reasoning) || details.map(({ text, summary }) => asString(text ?? summary)).join('');
  if (usual) output.addReasoning(usual);
  else if (other) output.addReasoning(other, 'reasoning');
  for (const detail of details) output.addReasoningDetail(detail);
}

function convertLogprob(entry: JsonObject): JsonObject {
  return { ...convertToken(entry), top_logprobs: asObjects(entry.top_logprobs).map(convertToken) };
}

/** Chat servers send null where Responses allows none. JSON has no minus infinity, for which OpenAI writes -9999. */
function convertToken({ token, logprob, bytes }: JsonObject): JsonObject {
  return { token: asString(token), logprob: logprob ?? -9999, bytes: bytes ?? [] };
}
