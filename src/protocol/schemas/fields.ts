import * as z from 'zod/mini';
import { isObject } from '../../core/json.ts';
import { quickTestOf } from './quick-test.ts';

/** Servers add enum values at will, so any string will do for one. */
type Widened<Value> = Value extends string ? string : Value;

/** A schema for each field of an interface. The compiler refuses one that is missing or of the wrong type. */
export type Shape<T> = { [Key in keyof T as Key extends 'type' ? never : Key]-?: z.ZodMiniType<Widened<T[Key]>> };

/** A shape for each known member of a union. They are functions so that a type which never arrives costs nothing. */
export type Shapes<Union extends { type: string }> = { [Member in Union as Member['type']]: () => Shape<Member> };

/** What an answer needs of a field. */
interface Need {
  /** The field's proper type, in words. */
  expected: string;
  /** Whether the answer can still be had with this improper value, which then is only a warning. */
  tolerates(value: unknown): boolean;
}

const needs = new WeakMap<object, Need>();

/** Marks a field that the answer is made of: a bad value is an error, where elsewhere it is a warning. */
export function essential<Schema extends object>(
  schema: Schema,
  expected: string,
  tolerates: Need['tolerates'] = () => false,
): Schema {
  needs.set(schema, { expected, tolerates });
  return schema;
}

/** Like `essential`, but leaving the field out is at most a warning. */
export function essentialIfPresent<Schema extends object>(schema: Schema, expected: string): Schema {
  return essential(schema, expected, (value) => value == null);
}

/** How a field's schema was marked, if it was. */
export function needOf(schema: object | undefined): Need | undefined {
  return schema && needs.get(schema);
}

/** A field that may be left out. */
export function optional<Value>(schema: z.ZodMiniType<Value>): z.ZodMiniType<Value | undefined> {
  // Many servers write null for "left out", and the value is never read from the schema's result.
  return z.nullish(schema) as z.ZodMiniType<Value | undefined>;
}

/** A field that the types promise because it is supplied later when the server leaves it out. */
export function filledIn<Value>(schema: z.ZodMiniType<Value>): z.ZodMiniType<Value> {
  return optional(schema) as z.ZodMiniType<Value>;
}

export const optionalString = (): z.ZodMiniType<string | undefined> => optional(z.string());
export const optionalNumber = (): z.ZodMiniType<number | undefined> => optional(z.number());
export const optionalBoolean = (): z.ZodMiniType<boolean | undefined> => optional(aBoolean());
export const essentialString = (): z.ZodMiniType<string> => essential(z.string(), 'a string');

/** Each kind of schema that zod has adds to a browser's bundle, and this one is easily done without. */
export function aBoolean(): z.ZodMiniType<boolean> {
  return z.custom<boolean>((value) => typeof value === 'boolean');
}

/** An object whose inside is either checked on its own or never read by this package. */
export function anObject<Value>(): z.ZodMiniType<Value> {
  return z.custom<Value>(isObject);
}

/** A string, or else something that passes `test`. */
export function stringOr<Value>(test: (value: unknown) => boolean): z.ZodMiniType<Value> {
  return z.custom<Value>((value) => typeof value === 'string' || test(value));
}

/** Whether a value can be told apart from others of its family: an item, a part or an annotation. */
export function isTyped(value: unknown): value is Record<string, unknown> & { type: string } {
  return isObject(value) && typeof value.type === 'string';
}

/** A list of objects that each have a `type`. */
export function typedList<Member>(): z.ZodMiniType<Member[]> {
  return z.custom<Member[]>((value) => Array.isArray(value) && value.every(isTyped));
}

/** Stops at the first bad member. `z.array` reports every one, which overflows the stack on a long enough list. */
export function listOf<Member>(member: z.ZodMiniType<Member>): z.ZodMiniType<Member[]> {
  const fits = quickTestOf(member);
  return z.custom<Member[]>((value) => Array.isArray(value) && value.every(fits));
}
