import { unescape as percentDecode } from 'node:querystring';
import { asList, isObject, type JsonObject } from '../../core/json.ts';
import { Rejection } from '../rejection.ts';
import type { RecordedRequest } from '../request.ts';
import { toolsOf } from './parameters.ts';

// This shares no code with the converter in ../../schema, so that it can catch that converter's mistakes.

const REFUSED_KEYWORD =
  /^(allOf|oneOf|not|if|then|else|dependent\w+|prefixItems|patternProperties|propertyNames|m(in|ax)Properties|(minC|maxC|c)ontains|uniqueItems|unevaluated\w+|content\w+|\$anchor|\$(dynamic|recursive)\w+)$/;
const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];
const FORMATS = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'];
const MAX_DEPTH = 10;

/** OpenAI's rules for every schema that a request marks as strict. */
export function checkStrictSchemas({ body }: RecordedRequest): void {
  for (const [tool, param] of toolsOf(body.tools, 'tools')) {
    const problem = tool.type === 'function' && tool.strict === true && tool.parameters && problemIn(tool.parameters);
    if (problem) {
      throw new Rejection(`Invalid schema for function '${tool.name}': ${problem}`, {
        param: `${param}.parameters`,
        code: 'invalid_function_parameters',
      });
    }
  }
  const format = body.text?.format;
  const problem = format?.type === 'json_schema' && format.strict === true && problemIn(format.schema);
  if (problem) {
    throw new Rejection(`Invalid schema for response_format '${format.name}': ${problem}`, {
      param: 'text.format.schema',
      code: 'invalid_json_schema',
    });
  }
}

/** The first way in which a schema is not strict, if any. */
function problemIn(root: unknown): string | undefined {
  if (!isObject(root) || root.type !== 'object' || 'anyOf' in root) {
    return `schema must be a JSON Schema of 'type: "object"', with no 'anyOf' at the top level.`;
  }
  const totals = { properties: 0, values: 0, characters: 0 };
  for (const { schema, path, depth } of nodesOf(root, [], 0)) {
    const problem = depth > MAX_DEPTH ? `nesting exceeds the limit of ${MAX_DEPTH} levels.` : problemAt(schema, root);
    if (problem) return `In context=(${path.map((key) => `'${key}'`).join(', ')}), ${problem}`;
    if (!isObject(schema)) continue;
    const properties = keysOf(schema.properties);
    const values = asList(schema.enum);
    const names = [...properties, ...keysOf(schema.$defs), ...keysOf(schema.definitions)];
    totals.properties += properties.length;
    totals.values += values.length;
    totals.characters += lengthOf([...names, ...values, schema.const]);
  }
  return (
    excess(totals.properties, 5000, 'properties') ??
    excess(totals.values, 1000, 'enum values') ??
    excess(totals.characters, 120_000, 'characters of names and values')
  );
}

function excess(count: number, max: number, what: string): string | undefined {
  return count > max ? `the schema has ${count} ${what}, which exceeds the limit of ${max}.` : undefined;
}

interface SchemaNode {
  schema: unknown;
  path: string[];
  /** How many objects hold it, itself included. */
  depth: number;
}

function* nodesOf(schema: unknown, path: string[], outerDepth: number): Generator<SchemaNode> {
  const depth = outerDepth + (isObject(schema) && typesOf(schema).includes('object') ? 1 : 0);
  yield { schema, path, depth };
  if (!isObject(schema)) return;
  if ('items' in schema) yield* nodesOf(schema.items, [...path, 'items'], depth);
  for (const keyword of ['properties', 'anyOf', '$defs', 'definitions']) {
    const isDefinition = keyword === '$defs' || keyword === 'definitions';
    for (const [key, child] of Object.entries(schema[keyword] ?? {})) {
      yield* nodesOf(child, [...path, keyword, key], isDefinition ? 0 : depth);
    }
  }
}

function problemAt(schema: unknown, root: JsonObject): string | undefined {
  if (!isObject(schema)) return 'schema must be an object.';
  const refused = Object.keys(schema).find((keyword) => REFUSED_KEYWORD.test(keyword));
  if (refused) return `'${refused}' is not permitted.`;
  if ('$ref' in schema) {
    const beside = Object.keys(schema).find((keyword) => keyword !== '$ref');
    if (beside) return `$ref cannot have keywords {'${beside}'}.`;
    return resolves(schema.$ref, root) ? undefined : `reference '${schema.$ref}' is not a part of this schema.`;
  }
  const types = typesOf(schema);
  if (types.length === 0 && !('anyOf' in schema)) return "schema must have a 'type' key.";
  const unknownType = types.find((type) => !TYPES.includes(type));
  if (unknownType) return `'${unknownType}' is not a valid type.`;
  if ('format' in schema && !FORMATS.includes(String(schema.format)))
    return `'${schema.format}' is not a valid format.`;
  if (hasLookaround(String(schema.pattern))) return 'regex lookaround is not supported.';
  if (/\\[pP]\{/.test(String(schema.pattern).replaceAll('\\\\', ''))) return `'${schema.pattern}' is not a 'regex'.`;
  const literals = [...asList(schema.enum), schema.const].filter((value) => typeof value === 'string');
  const [character] = /["\n]/.exec(literals.join('')) ?? [];
  if (character) return `${JSON.stringify(character)} is not allowed in string literals for structured outputs.`;
  if (Array.isArray(schema.enum) && schema.enum.length > 250 && lengthOf(schema.enum) > 15_000) {
    return 'an enum of more than 250 values may hold at most 15000 characters.';
  }
  if (types.includes('array') && !('items' in schema)) return 'array schema missing items.';
  return types.includes('object') ? objectProblem(schema) : undefined;
}

function objectProblem(schema: JsonObject): string | undefined {
  if (schema.additionalProperties !== false)
    return "'additionalProperties' is required to be supplied and to be false.";
  const properties = new Set<unknown>(keysOf(schema.properties));
  const required = new Set(asList(schema.required));
  const rule = "'required' is required to be supplied and to be an array including every key in properties.";
  for (const key of properties) if (!required.has(key)) return `${rule} Missing '${key}'.`;
  for (const key of required) if (!properties.has(key)) return `${rule} Extra required key '${key}' supplied.`;
  return undefined;
}

function resolves(ref: unknown, root: JsonObject): boolean {
  const [start, ...steps] = String(ref).split('/');
  let node: unknown = start === '#' && root;
  for (const step of steps) {
    const key = percentDecode(step).replaceAll('~1', '/').replaceAll('~0', '~');
    node = node instanceof Object && Object.getOwnPropertyDescriptor(node, key)?.value;
  }
  return isObject(node);
}

function hasLookaround(pattern: string): boolean {
  // Escapes and character classes go first: within them, `(?=` is only text.
  return /\(\?<?[=!]/.test(pattern.replace(/\\./gs, '_').replace(/\[[^\]]*\]/g, '_'));
}

function typesOf(schema: JsonObject): string[] {
  return [schema.type ?? []].flat().map(String);
}

function keysOf(value: unknown): string[] {
  return isObject(value) ? Object.keys(value) : [];
}

function lengthOf(values: unknown[]): number {
  return values.reduce((sum: number, value) => sum + (typeof value === 'string' ? value.length : 0), 0);
}
