import type { JsonObject } from '../../core/json.ts';
import { writtenShape } from './absent.ts';
import { sendableValues } from './keywords.ts';
import { type ArrayShape, type Definition, type Shape, WRAPPER_KEY } from './shape.ts';

/** An object schema as strict mode wants it: closed, with every key required. */
export function closedObject(properties: JsonObject): JsonObject {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

/** The strict JSON Schema of a shape. `wrapped` puts the root under a key. */
export function toStrictSchema(root: Definition & { shape: Shape }, wrapped: boolean): JsonObject {
  // llama.cpp rejects a reference to "#", so a root that refers to itself is written out again as a definition.
  const pointers = new Map<Definition, string>();
  const definitions = new Map<string, JsonObject>();

  function pointerTo(definition: Definition): string {
    const known = pointers.get(definition);
    if (known) return known;
    // Plain names need no escaping in a pointer, which servers undo in different ways.
    const plainName = definition.name.replace(/[^\w-]/g, '_');
    const name = plainName === '' || definitions.has(plainName) ? `${plainName}.${definitions.size}` : plainName;
    pointers.set(definition, `#/$defs/${name}`);
    definitions.set(name, {});
    definitions.set(name, render(definition.shape ?? { type: 'null' }));
    return `#/$defs/${name}`;
  }

  function render(shape: Shape): JsonObject {
    const schema = { ...renderType(shape), ...shape.constraints };
    if (!shape.description) return schema;
    // Strict mode allows nothing beside a `$ref`.
    return { ...(shape.type === 'reference' ? { anyOf: [schema] } : schema), description: shape.description };
  }

  function renderType(shape: Shape): JsonObject {
    switch (shape.type) {
      case 'reference':
        return { $ref: pointerTo(shape.definition) };
      case 'union':
        return { anyOf: shape.options.flatMap(optionsOf).map(render) };
      case 'array':
        return renderArray(shape);
      case 'object': {
        const properties = [...shape.properties].map(([key, property]) => [key, render(writtenShape(property))]);
        return closedObject(Object.fromEntries(properties));
      }
      default: {
        // Even a single value goes as an enum, because Ollama drops `const` from a tool's parameters.
        const values = sendableValues(shape);
        return { type: shape.type, ...(values && { enum: values }) };
      }
    }
  }

  /** Strict mode has no tuples. Their items may each be any member, and local validation checks the order. */
  function renderArray({ leading, rest }: ArrayShape): JsonObject {
    const members = [...leading, ...(rest ? [rest] : [])].map(render);
    const distinct = [...new Map(members.map((member) => [JSON.stringify(member), member])).values()];
    const items = distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? { type: 'null' });
    return { type: 'array', items, ...(rest ? {} : { maxItems: leading.length }) };
  }

  const body = render(root.shape);
  const schema = wrapped ? closedObject({ [WRAPPER_KEY]: body }) : body;
  return definitions.size > 0 ? { ...schema, $defs: Object.fromEntries(definitions) } : schema;
}

function optionsOf(shape: Shape): Shape[] {
  return shape.type === 'union' && !shape.description ? shape.options.flatMap(optionsOf) : [shape];
}
