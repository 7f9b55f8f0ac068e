// llama.cpp and Ollama compile a schema to a grammar whether it is strict or not, so the constraints that fail there, or
// end the server's process, have to be kept from them in both modes.
import { asList, type JsonObject } from '../core/json.ts';
import { listOf } from './document/merge.ts';
import { forEachSchema } from './document/walk.ts';
import { DEMANDS, isOversized, type Note, spell } from './strict/keywords.ts';
import { portablePattern } from './strict/portable-pattern.ts';

/**
 * A copy of a schema in which each pattern is portable, and the constraints that cannot be sent are put in words. It
 * allows all that `document` does. Values are still validated by `document` itself.
 */
export function withSendableConstraints(document: JsonObject): JsonObject {
  const copy = structuredClone(document);
  const schemas = schemasIn(copy);
  // No server compiles these, and a looser schema there would rule out values that are right.
  const conditions = new Set(schemas.flatMap((schema) => schemasIn([schema.not, schema.if])));
  const loosened = new Set<JsonObject>();
  for (const schema of schemas) if (!conditions.has(schema) && moveToWords(schema)) loosened.add(schema);

  // Options that were told apart by a pattern now overlap, and `oneOf` refuses a value that fits two.
  const isPointedInto = schemas.some(({ $ref }) => typeof $ref === 'string' && $ref.includes('/oneOf/'));
  for (const schema of isPointedInto ? [] : schemas) {
    if (schema.anyOf || !schemasIn(schema.oneOf).some((each) => loosened.has(each))) continue;
    schema.anyOf = schema.oneOf;
    delete schema.oneOf;
  }
  return copy;
}

/** Edits one schema. Returns whether it has lost a constraint. */
function moveToWords(schema: JsonObject): boolean {
  const type = listOf(schema.type).includes('integer') ? 'integer' : 'number';
  const unsent: Note[] = Object.entries(schema).filter((note) => isOversized(note, type));
  if (typeof schema.pattern === 'string') {
    const portable = portablePattern(schema.pattern);
    if (portable) schema.pattern = portable;
    else unsent.push(['pattern', schema.pattern]);
  }
  const words = spell(unsent, asList(schema[DEMANDS]));
  for (const [keyword] of unsent) delete schema[keyword];
  delete schema[DEMANDS];
  if (words) schema.description = typeof schema.description === 'string' ? `${schema.description} ${words}` : words;
  return words !== '';
}

function schemasIn(root: unknown): JsonObject[] {
  const schemas: JsonObject[] = [];
  forEachSchema(root, (schema) => schemas.push(schema));
  return schemas;
}
