// A server that cannot read one tool's schema rejects the whole request, even outside strict mode. OpenAI wants `items`
// on every array, Ollama wants an object wherever a schema stands, and llama.cpp compiles each schema to a grammar.
import { asIndex, asList, asObject, isObject, type JsonObject } from '../../core/json.ts';
import { listOf } from '../document/merge.ts';
import { resolveReference } from '../document/walk.ts';
import { type Note, sendable, spell } from '../strict/keywords.ts';

const TYPES: unknown[] = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];
/** Keywords that tell a model nothing. Definitions come back as references lead to them. */
const UNSAID = /^(?:\$(?:schema|id|comment|defs)|definitions|title|x-.*)$/;
/** Keywords that can bring in keys which `properties` does not list. */
const MORE_KEYS = ['then', 'else', 'dependentSchemas', 'dependencies'];
const COMPOSERS = ['anyOf', 'allOf'];

/**
 * A schema that allows all that `document` does, in the keywords that every server reads. Any other keyword, and any
 * that is malformed, is put in words. So is every pattern, which also keeps us from running a stranger's slow regex.
 */
export function loosen(document: JsonObject): JsonObject {
  const names = new Map<unknown, string>();

  function pointerTo(pointer: string): string | undefined {
    const target = tryResolve(document, pointer);
    if (target === undefined) return undefined;
    if (!names.has(target)) names.set(target, `${/[\w-]*$/.exec(pointer.slice(-64))?.[0]}_${names.size}`);
    return `#/$defs/${names.get(target)}`;
  }

  /** The keywords that take the place of one, or `undefined` if it has to be put in words. */
  function keywordsFor([keyword, value]: Note, schema: JsonObject): JsonObject | undefined {
    switch (keyword) {
      case 'type':
        if (!isFilledList(listOf(value), (type) => TYPES.includes(type))) return undefined;
        return { type: Array.isArray(value) ? distinct(value) : value };
      case 'description':
        return typeof value === 'string' ? {} : undefined;
      case 'const':
        return { enum: [value] };
      case 'enum':
        return isFilledList(value) ? { enum: distinct(value) } : undefined;
      case 'required':
        return Array.isArray(value)
          ? { required: distinct(value.filter((key) => typeof key === 'string')) }
          : undefined;
      case 'properties': {
        const allowed = Object.entries(asObject(value)).filter(([, property]) => property !== false);
        return { properties: Object.fromEntries(allowed.map(([key, property]) => [key, convert(property)])) };
      }
      case 'additionalProperties':
        return { additionalProperties: isObject(value) ? convert(value) : value !== false };
      case 'items':
        return Array.isArray(value) || schema.prefixItems ? undefined : { items: convert(value) };
      case 'oneOf':
        // Generators write `oneOf` for options that overlap, and a value that fits two would be refused.
        return schema.anyOf ? undefined : keywordsFor(['anyOf', value], schema);
      case 'anyOf':
      case 'allOf':
        return isFilledList(value) ? { [keyword]: value.map(convert) } : undefined;
      case '$ref': {
        const $ref = pointerTo(String(value));
        return $ref ? { $ref } : undefined;
      }
      default:
        return isSendableBound([keyword, value], schema) ? { [keyword]: value } : undefined;
    }
  }

  function convert(given: unknown): JsonObject {
    const schema = asObject(given);
    const loose: JsonObject = {};
    const unsent: Note[] = [];
    for (const note of Object.entries(schema)) {
      if (note[1] === undefined || UNSAID.test(note[0])) continue;
      const keywords = keywordsFor(note, schema);
      if (keywords) Object.assign(loose, keywords);
      else unsent.push(note);
    }
    if (listOf(loose.type).includes('array')) loose.items ??= {};
    if (schema.patternProperties) loose.additionalProperties = true;
    // llama.cpp lets a model write only the listed keys, unless the schema says that there may be others.
    const isMap = given !== document && isObject(loose.properties) && Object.keys(loose.properties).length === 0;
    if (isMap || MORE_KEYS.some((keyword) => schema[keyword])) loose.additionalProperties ??= true;
    return described(loose, schema.description ?? schema.title, unsent);
  }

  const root = convert(document);
  const definitions: JsonObject = {};
  // Converting a definition can add others to the map, and the loop reaches those too.
  for (const [target, name] of names) definitions[name] = convert(target);
  return names.size > 0 ? { ...root, $defs: definitions } : root;
}

/**
 * A loosened schema whose root is a plain object with `properties`, the only root that OpenAI takes. The keys of the
 * root's options are listed on the root itself, and the rule of which go together is put in words.
 */
export function withPlainRoot(loose: JsonObject): JsonObject {
  const { $ref, anyOf, allOf, enum: values, ...root } = loose;
  const parts = new Set([loose]);
  const choices = new Map<string, Map<string, unknown>>();
  for (const part of parts) {
    for (const [key, property] of Object.entries(asObject(part.properties))) {
      choices.set(key, (choices.get(key) ?? new Map()).set(JSON.stringify(property), property));
    }
    if (typeof part.$ref === 'string') parts.add(asObject(resolveReference(loose, part.$ref)));
    for (const option of COMPOSERS.flatMap((keyword) => asList(part[keyword]))) parts.add(asObject(option));
  }
  const properties = [...choices].map(([key, byText]) => {
    const options = [...byText.values()];
    return [key, options.length > 1 ? { anyOf: options } : options[0]];
  });
  const isOpen = loose.properties === undefined && choices.size === 0;
  const hasOthers = isOpen || [...parts].some(({ additionalProperties }) => additionalProperties);
  return described(
    {
      ...(hasOthers && { additionalProperties: true }),
      ...root,
      type: 'object',
      properties: Object.fromEntries(properties),
    },
    root.description,
    Object.entries({ $ref, anyOf, allOf, enum: values }).filter(([, value]) => value !== undefined),
  );
}

function isSendableBound([keyword, value]: Note, schema: JsonObject): boolean {
  if (typeof value !== 'number') return false;
  const isMalformed = keyword === 'multipleOf' ? value <= 0 : keyword.endsWith('Items') && asIndex(value) === undefined;
  const type = listOf(schema.type).includes('integer') ? 'integer' : 'number';
  return !isMalformed && sendable([keyword, value], type, schema) === value;
}

function distinct(list: readonly unknown[]): unknown[] {
  return [...new Map(list.map((member) => [JSON.stringify(member), member])).values()];
}

function described(schema: JsonObject, said: unknown, unsent: Note[]): JsonObject {
  const description = [typeof said === 'string' ? said : '', spell(unsent)].filter(Boolean).join(' ');
  return description ? { ...schema, description } : schema;
}

function isFilledList(value: unknown, holds: (member: unknown) => boolean = () => true): value is unknown[] {
  return Array.isArray(value) && value.length > 0 && value.every(holds);
}

function tryResolve(document: JsonObject, pointer: string): unknown {
  try {
    return resolveReference(document, pointer);
  } catch {
    return undefined;
  }
}
