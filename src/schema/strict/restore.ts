import { isObject, type JsonObject } from '../../core/json.ts';
import { breaksRules } from '../document/validate.ts';
import { hasType, setKey } from '../json-value.ts';
import { meansAbsent } from './absent.ts';
import { type ArrayShape, alternativesOf, type ConcreteShape, type ObjectShape, type Shape } from './shape.ts';

/** A wrong type or discriminator says more about which option was meant than stray keys and broken constraints. */
const WRONG_VALUE = 1000;

/** Remembers one result for each pair of a shape and an array or object. */
class Memo<T> {
  readonly #byShape = new Map<Shape, WeakMap<object, T>>();

  get(shape: Shape, value: object): T | undefined {
    return this.#byShape.get(shape)?.get(value);
  }

  set(shape: Shape, value: object, result: T): T {
    const results = this.#byShape.get(shape) ?? new WeakMap<object, T>();
    this.#byShape.set(shape, results.set(value, result));
    return result;
  }
}

/**
 * Undoes the strict conversion: a value that stands for an absent key goes. Whatever does not fit the shape is left
 * for validation to report. One restorer serves all the snapshots of a value, and converts their shared parts once.
 */
export class Restorer {
  readonly #partial: boolean;
  readonly #restored = new Memo<unknown>();
  /** A growing list repeats itself, and comparing by position is far cheaper than looking each item up. */
  readonly #lastArrays = new Map<Shape, { value: unknown[]; items: unknown[] }>();
  readonly #misfits = new Memo<number>();

  constructor({ partial }: { partial: boolean }) {
    this.#partial = partial;
  }

  restore(shape: Shape | undefined, value: unknown): unknown {
    if (!shape) return value;
    if (typeof value !== 'object' || value === null) {
      // A partial keeps to its type, so half of an enum value waits until it is whole.
      return this.#partial && this.#misfit(shape, value) > 0 ? undefined : value;
    }
    if (!this.#partial) return this.#restoreMembers(shape, value);
    return this.#restored.get(shape, value) ?? this.#restored.set(shape, value, this.#restoreMembers(shape, value));
  }

  #restoreMembers(shape: Shape, value: object): unknown {
    const chosen = this.#choose(shape, value);
    if (chosen?.type === 'object' && isObject(value)) return this.#restoreObject(chosen, value);
    if (chosen?.type === 'array' && Array.isArray(value)) return this.#restoreArray(chosen, value);
    return this.#partial ? undefined : value;
  }

  #restoreArray(shape: ArrayShape, value: unknown[]): unknown[] {
    const last = this.#lastArrays.get(shape);
    const items = value.map((item, index) =>
      last && Object.is(last.value[index], item)
        ? last.items[index]
        : this.restore(shape.leading[index] ?? shape.rest, item),
    );
    this.#lastArrays.set(shape, { value, items });
    return items.includes(undefined) ? items.filter((item) => item !== undefined) : items;
  }

  #restoreObject({ properties }: ObjectShape, value: JsonObject): JsonObject {
    const result: JsonObject = {};
    for (const key of Object.keys(value)) {
      const property = properties.get(key);
      if (property && meansAbsent(property, value[key])) continue;
      const member = this.restore(property?.shape, value[key]);
      if (member !== undefined) setKey(result, key, member);
    }
    return result;
  }

  /** The option of a union that the model meant: the first of those that the value fits best. */
  #choose(shape: Shape, value: object): ConcreteShape | undefined {
    const candidates = alternativesOf(shape).filter(({ type }) => hasType(value, type));
    if (candidates.length <= 1) return candidates[0];
    const misfits = candidates.map((candidate) => this.#concreteMisfit(candidate, value));
    return candidates[misfits.indexOf(Math.min(...misfits))];
  }

  /** How far a value is from a shape; 0 when it fits. */
  #misfit(shape: Shape | undefined, value: unknown): number {
    let best = WRONG_VALUE;
    for (const option of shape ? alternativesOf(shape) : []) best = Math.min(best, this.#concreteMisfit(option, value));
    return best;
  }

  #concreteMisfit(shape: ConcreteShape, value: unknown): number {
    if (!hasType(value, shape.type)) return WRONG_VALUE;
    if (shape.type !== 'object' && shape.type !== 'array') {
      return !shape.values || shape.values.includes(value) ? this.#ruleMisfit(shape, value) : WRONG_VALUE;
    }
    // `hasType` has just shown that the value is of the shape's type.
    const container = value as JsonObject & unknown[];
    const known = this.#misfits.get(shape, container);
    if (known !== undefined) return known;
    const misfit =
      shape.type === 'object'
        ? this.#objectMisfit(shape, container)
        : container.reduce<number>((sum, item, at) => sum + this.#misfit(shape.leading[at] ?? shape.rest, item), 0);
    return this.#misfits.set(shape, container, misfit + this.#ruleMisfit(shape, value));
  }

  /** A value that is still being written may yet come to meet its constraints. */
  #ruleMisfit({ rules }: ConcreteShape, value: unknown): number {
    return rules && !this.#partial && breaksRules(value, rules) ? 1 : 0;
  }

  #objectMisfit({ properties }: ObjectShape, value: JsonObject): number {
    let misfit = Object.keys(value).filter((key) => !properties.has(key)).length;
    for (const [key, property] of properties) {
      if (!Object.hasOwn(value, key)) misfit += property.required && !this.#partial ? 1 : 0;
      else if (!meansAbsent(property, value[key])) misfit += this.#misfit(property.shape, value[key]);
    }
    return misfit;
  }
}
