// A validator that looks up an absent key named `constructor` or `toString` finds the one that every object inherits.
import { asObject, isObject, type JsonObject } from '../core/json.ts';
import { forEachSchema } from './document/walk.ts';
import type { Validate } from './types.ts';

export function listsInheritedKey(document: JsonObject): boolean {
  let found = false;
  forEachSchema(document, ({ properties }) => {
    found ||= Object.keys(asObject(properties)).some((key) => key in Object.prototype);
  });
  return found;
}

/** Runs `validate` on objects that inherit nothing. They are ordinary again afterwards, since it may hand them on. */
export function withoutInheritance(validate: Validate): Validate {
  return (value) => {
    const objects = objectsIn(value);
    const inherit = (prototype: object | null): void => {
      for (const object of objects) Reflect.setPrototypeOf(object, prototype);
    };
    inherit(null);
    const result = validate(value);
    if ('then' in result) return Promise.resolve(result).finally(() => inherit(Object.prototype));
    inherit(Object.prototype);
    return result;
  };
}

function objectsIn(value: unknown): JsonObject[] {
  const all = [value];
  for (const next of all)
    if (typeof next === 'object' && next !== null) for (const member of Object.values(next)) all.push(member);
  return all.filter(isObject);
}
