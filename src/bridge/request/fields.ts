import { isObject, type JsonObject } from '../../core/json.ts';
import { excerpt, ResponsesError } from '../../errors.ts';
import type { ToolIdentity } from '../tool-names.ts';

/** Reports something that the model will not see. */
export type LeaveOut = (subject: string, reason: string) => void;

interface Kinds {
  string: string;
  number: number;
  boolean: boolean;
  object: JsonObject;
  array: unknown[];
}

const KINDS: { [Kind in keyof Kinds]: { noun: string; holds(value: unknown): value is Kinds[Kind] } } = {
  string: { noun: 'a string', holds: (value) => typeof value === 'string' },
  number: { noun: 'a number', holds: (value) => typeof value === 'number' },
  boolean: { noun: 'true or false', holds: (value) => typeof value === 'boolean' },
  object: { noun: 'an object', holds: isObject },
  array: { noun: 'an array', holds: Array.isArray },
};

export function required<Kind extends keyof Kinds>(kind: Kind, value: unknown, param: string): Kinds[Kind] {
  const { noun, holds } = KINDS[kind];
  if (holds(value)) return value;
  throw invalid(param, `must be ${noun}.`);
}

/** Clients write an absent field as `null` as often as they leave it out. */
export function optional<Kind extends keyof Kinds>(kind: Kind, value: unknown, param: string): Kinds[Kind] | undefined {
  return value == null ? undefined : required(kind, value, param);
}

/** The members of a list of objects, each with its path. A tiny member costs many times its size, so their number is capped. */
export function objectsIn(list: unknown, param: string, max = 100_000): [JsonObject, string][] {
  const members = optional('array', list, param) ?? [];
  if (members.length > max) throw invalid(param, `has over ${max} entries. Send fewer.`);
  return members.map((member, index) => {
    const path = `${param}[${index}]`;
    return [required('object', member, path), path];
  });
}

/** The tool that a definition, a call or a choice names. */
export function identityOf(fields: JsonObject, path: string): ToolIdentity {
  if (fields.name === undefined && isObject(fields.function)) {
    throw invalid(path, 'is in the Chat Completions form. Move the fields of "function" up a level.');
  }
  const name = required('string', fields.name, `${path}.name`);
  if (!name) throw invalid(`${path}.name`, 'must not be empty.');
  return { name, namespace: optional('string', fields.namespace, `${path}.namespace`) || undefined };
}

/** The error for a request that no server would take. `problem` finishes a sentence that starts with the field. */
export function invalid(param: string, problem: string): ResponsesError {
  return new ResponsesError(`${param} ${problem}`, { kind: 'usage', status: 400, code: 'invalid_value', param });
}

/** The error for a request that needs more than Chat Completions has. */
export function unsupported(param: string, reason: string): ResponsesError {
  const message = `${param} cannot be bridged to Chat Completions: ${reason}`;
  return new ResponsesError(message, { kind: 'usage', status: 400, code: 'unsupported_parameter', param });
}

export function quoted(name: string): string {
  return `"${excerpt(name, 80)}"`;
}
