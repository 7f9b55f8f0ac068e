import { asObject, isObject, type JsonObject } from '../../core/json.ts';
import { excerpt, ResponsesError, usageError } from '../../errors.ts';
import { itemSchemasOf } from '../document/evaluate.ts';
import { listOf, mergeSchemas } from '../document/merge.ts';
import { decodePointerStep, resolveReference } from '../document/walk.ts';
import { formatPath, hasType, jsonTypeOf } from '../json-value.ts';
import { describe, splitDescription, withConstraints } from './keywords.ts';
import type { ArrayShape, ConcreteShape, Definition, ObjectShape, Shape } from './shape.ts';

type Path = (string | number)[];

// Merging `allOf` inlines references, which can multiply a small schema or never end. Both bounds lie well beyond
// what the limits of strict mode let through.
const MAX_STEPS = 200_000;
const MAX_NESTING = 300;

/** The error for a schema that strict mode cannot take. Its code tells a caller that `strict: false` would do. */
export function strictModeError(path: Path, fact: string, remedy: string): ResponsesError {
  return new ResponsesError(
    `The schema at ${formatPath(path)} ${fact}. ${remedy}, or pass strict: false to send the schema in its own shape.`,
    { kind: 'usage', code: 'not_strict' },
  );
}

/** Reduces a JSON Schema document to a shape. Throws a `usage` error for what strict mode cannot express. */
export function toShape(document: JsonObject): Definition & { shape: Shape } {
  const builder = new ShapeBuilder(document);
  const entry = builder.define(document, 'root', []);
  // A named or recursive schema often starts as a bare reference. Its target is the real root.
  const root = entry?.shape?.type === 'reference' ? entry.shape.definition : entry;
  if (!root?.shape) throw usageError('The schema allows no value at all. Look for an empty enum or union in it.');
  return Object.assign(root, { shape: root.shape });
}

/** Throughout, `undefined` is the shape of a schema that no value satisfies. */
class ShapeBuilder {
  readonly #document: JsonObject;
  readonly #definitions = new Map<unknown, Definition | undefined>();
  #steps = 0;
  #nesting = 0;

  constructor(document: JsonObject) {
    this.#document = document;
  }

  define(schema: unknown, name: string, path: Path): Definition | undefined {
    if (!this.#definitions.has(schema)) {
      const definition: Definition = { name };
      this.#definitions.set(schema, definition);
      definition.shape = this.#convert(schema, path);
      if (!definition.shape) this.#definitions.set(schema, undefined);
    }
    return this.#definitions.get(schema);
  }

  #bounded<T>(path: Path, step: () => T): T {
    if (++this.#steps > MAX_STEPS || ++this.#nesting > MAX_NESTING) {
      throw strictModeError(path.slice(0, 10), 'is too large or too deep to convert', 'Simplify it');
    }
    const result = step();
    this.#nesting--;
    return result;
  }

  #convert(schema: unknown, path: Path): Shape | undefined {
    return this.#bounded(path, () => {
      const reference = soleReference(schema);
      const { text, rest } = splitDescription(reference ?? this.#flatten(schema, path));
      const shape = reference ? this.#reference(String(rest.$ref), path) : this.#choices(rest, path);
      return shape && describe(shape, text);
    });
  }

  #reference(pointer: string, path: Path): Shape | undefined {
    const name = decodePointerStep(pointer.slice(pointer.lastIndexOf('/') + 1));
    const definition = this.define(resolveReference(this.#document, pointer), name, path);
    return definition && { type: 'reference', definition };
  }

  /** The same schema without `$ref`, `oneOf` or `const`, and with its `allOf` merged in. */
  #flatten(schema: unknown, path: Path): JsonObject {
    if (schema === true) return {};
    if (schema === false) return { type: [] };
    if (!isObject(schema)) {
      throw usageError(`The schema at ${formatPath(path)} is not JSON Schema. Write it like { "type": "string" }.`);
    }
    const { $ref, allOf, oneOf, const: constant, ...own } = schema;
    const parts = [...listOf(allOf)];
    if (typeof $ref === 'string') parts.push(resolveReference(this.#document, $ref));
    // That exactly one option matches is left to local validation.
    if (oneOf !== undefined) parts.push({ anyOf: oneOf });
    if (constant !== undefined) parts.push({ enum: [constant] });
    if (allowsNothing(own)) parts.push(false);
    return parts.map((part) => this.#bounded(path, () => this.#flatten(part, path))).reduce(mergeSchemas, own);
  }

  #choices({ anyOf, ...schema }: JsonObject, path: Path): Shape | undefined {
    const shared = Object.keys(schema).some(isConstraining);
    const choices =
      anyOf === undefined
        ? typesOf(schema, path).map((type) => this.#concrete(type, schema, path))
        : listOf(anyOf).map((option) => this.#convert(shared ? { allOf: [schema, option] } : option, path));
    const options = choices.filter((shape) => shape !== undefined);
    return options.length > 1 ? { type: 'union', options } : options[0];
  }

  #concrete(type: unknown, schema: JsonObject, path: Path): ConcreteShape | undefined {
    const values = schema.enum === undefined ? undefined : listOf(schema.enum).filter((value) => hasType(value, type));
    if (values?.length === 0) return undefined;
    switch (type) {
      case 'object':
      case 'array': {
        if (values) throw strictModeError(path, `is a constant ${type}`, 'Use strings as the constants');
        const shape = type === 'object' ? this.#object(schema, path) : this.#array(schema, path);
        return shape && withConstraints(shape, schema);
      }
      case 'null':
        return { type };
      case 'string':
      case 'number':
      case 'integer':
      case 'boolean':
        return withConstraints({ type, values }, schema);
      default:
        throw usageError(
          `The schema at ${formatPath(path)} has the type "${excerpt(String(type))}". Use string, number, integer, boolean, object, array or null.`,
        );
    }
  }

  #object(schema: JsonObject, path: Path): ObjectShape | undefined {
    const required = new Set(listOf(schema.required).filter((key) => typeof key === 'string'));
    const declared = new Map(isObject(schema.properties) ? Object.entries(schema.properties) : []);
    // A record over a fixed set of keys is an ordinary object.
    const names = this.#fixedNames(schema.propertyNames ?? true, path);
    for (const key of [...(names ?? []), ...required]) {
      if (!declared.has(key)) declared.set(key, schema.additionalProperties ?? true);
    }
    if (!names && hasFreeKeys(schema, path)) {
      throw strictModeError(
        path,
        'is a map with free keys, which strict mode cannot express',
        'List its keys, use an array of { key, value } objects',
      );
    }
    const properties: ObjectShape['properties'] = new Map();
    for (const [key, property] of declared) {
      const shape = this.#convert(property, [...path, key]);
      if (shape) properties.set(key, { shape, required: required.has(key) });
      else if (required.has(key)) return undefined;
    }
    return { type: 'object', properties };
  }

  /** The only keys that `propertyNames` allows, if it lists them. */
  #fixedNames(propertyNames: unknown, path: Path): string[] | undefined {
    const { enum: values, anyOf } = this.#flatten(propertyNames, path);
    if (values !== undefined) return listOf(values).map(String);
    const lists = listOf(anyOf).map((option) => this.#bounded(path, () => this.#fixedNames(option, path)));
    return lists.length > 0 && lists.every((list) => list !== undefined) ? lists.flat() : undefined;
  }

  #array(schema: JsonObject, path: Path): ArrayShape | undefined {
    const { leading: members, rest: others } = itemSchemasOf(schema);
    const leading = members.map((member, index) => this.#convert(member, [...path, index]));
    if (!leading.every((shape) => shape !== undefined)) return undefined;
    const rest = this.#convert(others ?? leading.length === 0, [...path, '*']);
    const order = leading.map((shape) => shape.description ?? labelOf(shape)).join('; ');
    return describe({ type: 'array', leading, rest }, order && `(items in order: ${order})`);
  }
}

/** Whether an object is meant to hold keys that its schema does not list. */
function hasFreeKeys(schema: JsonObject, path: Path): boolean {
  if (Object.values(asObject(schema.patternProperties)).some((member) => member !== false)) return true;
  const others = schema.additionalProperties ?? schema.unevaluatedProperties;
  if (others === false || allowsNothing(others)) return false;
  // Beside listed keys, others of any type are merely allowed. A type for them, as `.catchall()` gives, asks for them.
  if (Object.keys(asObject(schema.properties)).length > 0) return Object.keys(asObject(others)).length > 0;
  // Empty `properties` at the root are how a tool says that it takes no arguments.
  return path.length > 0 || others !== undefined || schema.properties === undefined;
}

function allowsNothing(schema: unknown): boolean {
  return isObject(schema) && isObject(schema.not) && Object.keys(schema.not).length === 0;
}

function labelOf(shape: Shape): string {
  if (shape.type === 'union') return shape.options.map(labelOf).join(' or ');
  if (shape.type === 'object') return `object with ${[...shape.properties.keys()].join(', ') || 'no keys'}`;
  return shape.type === 'reference' ? shape.definition.name : shape.type;
}

function isConstraining(keyword: string): boolean {
  return !keyword.startsWith('$') && !['definitions', 'discriminator', 'deprecated', 'readOnly'].includes(keyword);
}

/** The schema as a `$ref` with nothing but words beside it, if it is one. Those can recurse, so they are not inlined. */
function soleReference(schema: unknown): JsonObject | undefined {
  if (!isObject(schema)) return undefined;
  const { allOf, ...own } = schema;
  if (Object.keys(splitDescription(own).rest).some(isConstraining)) return undefined;
  if (allOf === undefined) return typeof own.$ref === 'string' ? own : undefined;
  // Draft 7 ignores a reference's siblings, so generators wrap a described reference in a lone `allOf`.
  const inner = listOf(allOf).length === 1 && own.$ref === undefined ? soleReference(listOf(allOf)[0]) : undefined;
  return inner && { ...inner, ...own };
}

function typesOf(schema: JsonObject, path: Path): unknown[] {
  if (schema.type !== undefined) return listOf(schema.type);
  if (schema.enum !== undefined) return [...new Set(listOf(schema.enum).map(jsonTypeOf))];
  if (schema.properties !== undefined) return ['object'];
  if (schema.items !== undefined || schema.prefixItems !== undefined) return ['array'];
  throw strictModeError(
    path,
    'has no JSON type (it is "any", or something like a Date), which strict mode cannot express',
    'Give it one, such as a string with a transform',
  );
}
