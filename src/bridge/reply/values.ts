import { isObject, type JsonObject } from '../../protocol/json.ts';

// A reply is read leniently: an incidental field of an odd type never costs the answer.

export function asString(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function asObjects(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}
