import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';

/** The parts of a JSON Schema that the tests walk. */
export interface SpecSchema {
  $ref?: string;
  anyOf?: SpecSchema[];
  allOf?: SpecSchema[];
  enum?: string[];
  properties?: Record<string, SpecSchema>;
  required?: string[];
}

/** Required by the file, yet commonly absent from traffic that OpenAI sends or accepts. */
const NOT_REALLY_REQUIRED: Record<string, string[]> = {
  FunctionTool: ['strict'],
  InputImageContent: ['detail'],
  MCPApprovalResponse: ['request_id'],
  OutputTextContent: ['logprobs'],
  ResponseFunctionCallArgumentsDoneEvent: ['name'],
};

/** OpenAI's OpenAPI file. Its `oneOf` branches overlap, so each is read as `anyOf`. */
export const spec: { components: { schemas: Record<string, SpecSchema> } } = JSON.parse(
  readFileSync('../shared/spec/openai-responses.openapi.json', 'utf8').replaceAll('"oneOf":', '"anyOf":'),
  (key, value) => {
    if (key === 'required' && Array.isArray(value)) return value.filter((name) => name !== 'cache_write_tokens');
    // Real responses hold null in both.
    const nullable = (key === 'user' && value?.type === 'string') || (key === 'usage' && value?.$ref);
    return nullable ? { anyOf: [value, { type: 'null' }] } : value;
  },
);

const { schemas } = spec.components;
for (const [name, fields] of Object.entries(NOT_REALLY_REQUIRED)) {
  schemas[name].required = schemas[name].required?.filter((field) => !fields.includes(field));
}

// OpenAI itself fails with codes that the file does not list, such as `insufficient_quota`.
delete schemas.ResponseErrorCode.enum;

const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(spec, 'spec');

/** How `value` breaks a schema of the file, given whole or by a name such as `Response`. Empty when it is valid. */
export function specErrors(schema: string | SpecSchema, value: unknown): string[] {
  const schemaName = typeof schema === 'string' ? schema : 'value';
  const validate =
    typeof schema === 'string'
      ? ajv.getSchema(`spec#/components/schemas/${schema}`)
      : ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"spec#/')));
  if (!validate) throw new Error(`The OpenAPI file has no schema named ${schemaName}.`);
  validate(value);
  return (validate.errors ?? []).map((error) => `${schemaName}${error.instancePath} ${error.message}`);
}

/** The same for a stream event. Its schema is picked by `type`, because a failed union buries the cause. */
export function eventSpecErrors(event: { type: string }): string[] {
  const name = schemas.ResponseStreamEvent.anyOf
    ?.map((member) => member.$ref?.split('/').at(-1) ?? '')
    .find((member) => schemas[member].properties?.type.enum?.includes(event.type));
  return name ? specErrors(name, event) : [`The OpenAPI file has no event of type ${event.type}.`];
}
