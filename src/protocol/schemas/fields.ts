import { isObject } from '../../core/json.ts';

/** What a field may hold. Values are only looked at, and never changed or copied. */
export interface Rule<Value = unknown> {
  fits(value: unknown): value is Value;
  /** For an object whose inside is checked: the rules by which a warning can name the field that is at fault. */
  fields?: Record<string, Rule> | undefined;
  need?: Need;
}

/** Servers add enum values at will, so any string will do for one. */
type Widened<Value> = Value extends string ? string : Value;

/** A rule for each field of an interface. The compiler refuses one that is missing or of the wrong type. */
export type Shape<T> = { [Key in keyof T as Key extends 'type' ? never : Key]-?: Rule<Widened<T[Key]>> };

/** A shape for each known member of a union. They are functions so that a type which never arrives costs nothing. */
export type Shapes<Union extends { type: string }> = { [Member in Union as Member['type']]: () => Shape<Member> };

/** What an answer needs of a field. */
interface Need {
  /** The field's proper type, in words. */
  expected: string;
  /** Whether the answer can still be had with this improper value, which then is only a warning. */
  tolerates(value: unknown): boolean;
}

/** A rule that takes whatever passes `test` for a `Value`. */
export function matching<Value>(test: (value: unknown) => boolean): Rule<Value> {
  return { fits: test as Rule<Value>['fits'] };
}

export const aString = (): Rule<string> => matching((value) => typeof value === 'string');
export const aNumber = (): Rule<number> => matching(Number.isFinite);
export const aBoolean = (): Rule<boolean> => matching((value) => typeof value === 'boolean');

/** An object with these fields, and any others. */
export function objectOf<Value extends object>(fields: { [Key in keyof Value]: Rule<Value[Key]> }): Rule<Value> {
  const rules = Object.entries<Rule>(fields);
  const fits = (value: unknown): value is Value =>
    isObject(value) && rules.every((each) => each[1].fits(value[each[0]]));
  return { fits, fields };
}

/** Marks a field that the answer is made of: a bad value is an error, where elsewhere it is a warning. */
export function essential<Value>(
  rule: Rule<Value>,
  expected: string,
  tolerates: Need['tolerates'] = () => false,
): Rule<Value> {
  return { ...rule, need: { expected, tolerates } };
}

/** Like `essential`, but leaving the field out is at most a warning. */
export function essentialIfPresent<Value>(rule: Rule<Value>, expected: string): Rule<Value> {
  return essential(rule, expected, (value) => value == null);
}

/** A field that may be left out. Many servers write null for that. */
export function optional<Value>({ fits, fields }: Rule<Value>): Rule<Value | undefined> {
  return { fits: (value): value is Value | undefined => value == null || fits(value), fields };
}

/** A field that the types promise because it is supplied later when the server leaves it out. */
export function filledIn<Value>(rule: Rule<Value>): Rule<Value> {
  return optional(rule) as Rule<Value>;
}

export const optionalString = (): Rule<string | undefined> => optional(aString());
export const optionalNumber = (): Rule<number | undefined> => optional(aNumber());
export const optionalBoolean = (): Rule<boolean | undefined> => optional(aBoolean());
export const essentialString = (): Rule<string> => essential(aString(), 'a string');

/** An object whose inside is either checked on its own or never read by this package. */
export function anObject<Value>(): Rule<Value> {
  return matching<Value>(isObject);
}

/** A string, or else something that passes `test`. */
export function stringOr<Value>(test: (value: unknown) => boolean): Rule<Value> {
  return matching<Value>((value) => typeof value === 'string' || test(value));
}

/** Whether a value can be told apart from others of its family: an item, a part or an annotation. */
export function isTyped(value: unknown): value is Record<string, unknown> & { type: string } {
  return isObject(value) && typeof value.type === 'string';
}

/** A list of objects that each have a `type`. */
export function typedList<Member>(): Rule<Member[]> {
  return matching<Member[]>((value) => Array.isArray(value) && value.every(isTyped));
}

export function listOf<Member>({ fits }: Rule<Member>): Rule<Member[]> {
  return matching((value) => Array.isArray(value) && value.every(fits));
}
