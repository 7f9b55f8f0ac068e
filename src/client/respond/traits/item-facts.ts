import { asObjects, type JsonObject, sizeOf } from '../../../core/json.ts';
import { certainTexts } from './least-tokens.ts';

/** What the input meter needs to know of one item. */
export interface ItemFacts {
  fingerprint: number;
  size: number;
  /** Whether it is nothing but text. Pictures and files can cost any number of tokens. */
  isPlain: boolean;
  /**
   * Whether a later request may no longer count it: reasoning, and what the model said on the way to a call. Templates
   * drop these when the user speaks again, and hosted services by rules of their own.
   */
  mayPass: boolean;
  /** The type of the item after it, on which the rest depends. */
  nextType: unknown;
}

const SAMPLES_PER_TEXT = 64;

const known = new WeakMap<JsonObject, ItemFacts>();

/** `next` is the item after it. */
export function factsOf(item: JsonObject, next: JsonObject | undefined): ItemFacts {
  const texts = certainTexts(item, next);
  const size = sizeOf(item);
  return {
    fingerprint: texts.reduce(extend, extend(0, `${item.role ?? item.type} ${size}`)),
    size,
    isPlain: isPlainText(item),
    mayPass: item.type === 'reasoning' || (item.role === 'assistant' && texts.length === 0),
    nextType: next?.type,
  };
}

/** The same for an item that never changes, which is worked out once. */
export function lastingFactsOf(item: JsonObject, next: JsonObject | undefined): ItemFacts {
  let facts = known.get(item);
  if (!facts || facts.nextType !== next?.type) {
    facts = factsOf(item, next);
    known.set(item, facts);
  }
  return facts;
}

function isPlainText(item: JsonObject): boolean {
  if (item.type === 'reasoning') return Boolean(item.encrypted_content) || asObjects(item.content).length > 0;
  const isKnown = 'role' in item || item.type === 'function_call' || item.type === 'function_call_output';
  return isKnown && asObjects(item.content ?? item.output).every(({ text }) => typeof text === 'string');
}

/** Adds a text to a fingerprint of 53 bits: a hash of some of its characters, under the sum of the lengths so far. */
export function extend(fingerprint: number, text: string): number {
  const step = Math.ceil(text.length / SAMPLES_PER_TEXT);
  let hash = text.length;
  for (let at = 0; at < text.length; at += step) hash = mix(hash, text.charCodeAt(at));
  return join(fingerprint, (text.length % 2 ** 21) * 2 ** 32 + (hash >>> 0));
}

/** The fingerprint of one thing followed by another. */
export function join(first: number, second: number): number {
  const length = (Math.floor(first / 2 ** 32) + Math.floor(second / 2 ** 32)) % 2 ** 21;
  return length * 2 ** 32 + (mix(mix(first, 0), second) >>> 0);
}

/** One step of FNV-1a. It reads the low 32 bits of each number. */
function mix(hash: number, value: number): number {
  return Math.imul(hash ^ value, 0x01000193);
}
