/**
 * `Partial`, except that a field can also be `undefined` under `exactOptionalPropertyTypes`. It is the only way to say
 * that of a method, whose parameters would be checked more strictly if it were written as a field.
 */
export type Optional<T> = { [Name in keyof T]?: T[Name] | undefined };
