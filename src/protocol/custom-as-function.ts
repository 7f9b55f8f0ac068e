import type { JsonObject } from '../core/json.ts';

/** The parameters of the function that stands for a custom tool where there are only functions: one string, `input`. */
export function customToolParameters(grammar?: { syntax: string; definition: string }): JsonObject {
  const rule = grammar ? ` It must match this ${grammar.syntax} grammar:\n${grammar.definition}` : '';
  const input = { type: 'string', description: `The whole input of the tool, as plain text.${rule}` };
  return { type: 'object', properties: { input }, required: ['input'], additionalProperties: false };
}
