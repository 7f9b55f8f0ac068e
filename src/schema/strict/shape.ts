import type { JsonObject } from '../../core/json.ts';

/** A schema reduced to what strict mode can say. Both the schema that is sent and the way back derive from it. */
export type Shape = ConcreteShape | UnionShape | ReferenceShape;
export type ConcreteShape = ScalarShape | ObjectShape | ArrayShape;

interface Described {
  /** The author's description, followed by the constraints that strict mode refuses. */
  description?: string;
  /** The constraints that strict mode accepts. */
  constraints?: JsonObject;
  /** All its constraints, accepted or not, if it has any. They tell the options of a union apart. */
  rules?: JsonObject;
}

export interface ScalarShape extends Described {
  type: 'string' | 'number' | 'integer' | 'boolean' | 'null';
  /** The only values allowed, for an enum or a constant. */
  values?: unknown[];
}

export interface ObjectShape extends Described {
  type: 'object';
  properties: Map<string, Property>;
}

export interface Property {
  shape: Shape;
  required: boolean;
}

export interface ArrayShape extends Described {
  type: 'array';
  /** A tuple's members. */
  leading: Shape[];
  /** Every later item, if any is allowed. */
  rest: Shape | undefined;
}

export interface UnionShape extends Described {
  type: 'union';
  options: Shape[];
}

export interface ReferenceShape extends Described {
  type: 'reference';
  definition: Definition;
}

/** The target of a reference. `shape` is filled in afterwards, because it may lead back here. */
export interface Definition {
  name: string;
  shape?: Shape;
}

/** Strict mode wants an object at the root, so any other value travels under this key. */
export const WRAPPER_KEY = 'value';

const knownAlternatives = new WeakMap<Shape, ConcreteShape[]>();

/** What a value of this shape can be, with unions and references seen through. */
export function alternativesOf(shape: Shape): ConcreteShape[] {
  const known = knownAlternatives.get(shape);
  if (known) return known;
  const alternatives: ConcreteShape[] = [];
  const seen = new Set<Shape>();
  const visit = (next: Shape | undefined): void => {
    if (!next || seen.has(next)) return;
    seen.add(next);
    if (next.type === 'union') next.options.forEach(visit);
    else if (next.type === 'reference') visit(next.definition.shape);
    else alternatives.push(next);
  };
  visit(shape);
  knownAlternatives.set(shape, alternatives);
  return alternatives;
}

export function acceptsNull(shape: Shape): boolean {
  return alternativesOf(shape).some(({ type }) => type === 'null');
}
