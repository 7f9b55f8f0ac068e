import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';

const spec = JSON.parse(readFileSync('../shared/spec/open-responses.openapi.json', 'utf8'));
const { schemas } = spec.components;

// The file allows only null for the schema that a response repeats, and OpenAI's only an object. No reply can suit both.
schemas.JsonSchemaResponseFormat.properties.schema = { type: 'object' };
// OpenAI has two more efforts, and a response repeats the one that was asked for.
schemas.ReasoningEffortEnum.enum.push('minimal', 'max');

const ajv = new Ajv2020({ strict: false, validateFormats: false, allErrors: true }).addSchema(spec, 'spec');

const typeNamedBy = (name) => schemas[name].properties.type.enum[0];
const typesIn = (union) => schemas[union].oneOf.map(({ $ref }) => typeNamedBy($ref.split('/').at(-1)));
const ITEM_TYPES = typesIn('ItemField');
const TOOL_TYPES = typesIn('Tool');
const EVENTS = new Map(
  Object.keys(schemas)
    .filter((name) => name.endsWith('StreamingEvent'))
    .map((name) => [typeNamedBy(name), name]),
);

const isDefinedItem = ({ type }) => ITEM_TYPES.includes(type);
const isDefinedTool = ({ type }) => TOOL_TYPES.includes(type);

/** A response without the types of item and tool that the file does not define. */
function definedPartOf(response) {
  const { output, tools, tool_choice: choice } = response;
  const isOtherChoice = typeof choice === 'object' && !(choice.tools ?? [choice]).every(isDefinedTool);
  return {
    ...response,
    output: output?.filter(isDefinedItem),
    tools: tools?.filter(isDefinedTool),
    tool_choice: isOtherChoice ? 'auto' : choice,
  };
}

/** How `value` breaks a schema of the Open Responses file. Empty when it is valid. */
export function openErrors(name, value) {
  const validate = ajv.getSchema(`spec#/components/schemas/${name}`);
  validate(name === 'ResponseResource' ? definedPartOf(value) : value);
  return (validate.errors ?? []).map((error) => `${name}${error.instancePath} ${error.message}`);
}

/** The same for a stream event. One that the file does not define has no errors. */
export function openEventErrors(event) {
  const name = EVENTS.get(event.type);
  if (!name || (event.item && !isDefinedItem(event.item))) return [];
  return openErrors(name, { ...event, ...(event.response && { response: definedPartOf(event.response) }) });
}
