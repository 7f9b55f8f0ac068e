import { isObject } from '../../core/json.ts';
import { invalidParameter, missingParameter, unknownParameter } from '../rejection.ts';

/** Throws the `Rejection` that OpenAI gives for a wrong value at the parameter path `param`. */
export type Shape = (value: unknown, param: string) => void;

export const anything: Shape = () => {};

export const integer: Shape = (value, param) => {
  if (!Number.isInteger(value)) throw invalidParameter(param, 'invalid_type', 'an integer');
};

export const anyObject: Shape = (value, param) => {
  if (!isObject(value)) throw invalidParameter(param, 'invalid_type', 'an object');
};

export function text({ allowEmpty = true, maxLength = Number.POSITIVE_INFINITY } = {}): Shape {
  return (value, param) => {
    if (typeof value !== 'string') throw invalidParameter(param, 'invalid_type', 'a string');
    if (value === '' && !allowEmpty) throw invalidParameter(param, 'empty_string', 'at least 1 character');
    if (value.length <= maxLength) return;
    throw invalidParameter(param, 'string_above_max_length', `at most ${maxLength} characters`);
  };
}

export function oneOf(...allowed: string[]): Shape {
  return (value, param) => {
    if (typeof value === 'string' && allowed.includes(value)) return;
    throw invalidParameter(param, 'invalid_value', allowed.map((name) => `'${name}'`).join(' or '));
  };
}

export function listOf(entry: Shape): Shape {
  return (value, param) => {
    if (!Array.isArray(value)) throw invalidParameter(param, 'invalid_type', 'an array');
    for (const [index, item] of value.entries()) entry(item, `${param}[${index}]`);
  };
}

/** An object with these fields and no others. An optional field may be null. */
export function fields(required: Record<string, Shape>, optional: Record<string, Shape> = {}): Shape {
  const known = new Map(Object.entries({ ...required, ...optional }));
  return (value, param) => {
    if (!isObject(value)) throw invalidParameter(param, 'invalid_type', 'an object');
    const unknown = Object.keys(value).find((name) => !known.has(name));
    if (unknown !== undefined) throw unknownParameter(`${param}.${unknown}`);
    for (const [name, shape] of known) {
      if (value[name] != null) shape(value[name], `${param}.${name}`);
      else if (name in required) throw missingParameter(`${param}.${name}`);
    }
  };
}

/** An object whose `type` says which other fields it must have. */
export function byType(variants: Record<string, Record<string, Shape>>): Shape {
  const type = oneOf(...Object.keys(variants));
  return (value, param) => {
    if (!isObject(value)) throw invalidParameter(param, 'invalid_type', 'an object');
    if (value.type == null) throw missingParameter(`${param}.type`);
    type(value.type, `${param}.type`);
    fields({ type, ...variants[String(value.type)] })(value, param);
  };
}
