import { asObject, asObjects, type JsonObject, wellFormedJson } from '../../core/json.ts';
import { toolsIn } from '../../core/secrets.ts';
import { partsAsText } from '../../protocol/replayable.ts';
import { typeOf } from '../request.ts';

const ERROR_START = 'Error: ';
const MEDIA_NOTE = /^\[(?:image|file|audio|video_reference|An? \w+ was here, and has been left out\.)\]$/gm;

/**
 * A request body without what the same program sends differently since version 1 was written. Messages have gained
 * their `type`, and half a character is mended. Schemas and the wording of error results cannot be worked out from the
 * old ones, so they are left out.
 */
export function comparableInVersion1(original: JsonObject): JsonObject {
  const body: JsonObject = JSON.parse(wellFormedJson(original));
  const items = asObjects(body.input);
  const format = asObject(asObject(body.text).format);
  delete format.schema;
  delete format.strict;
  for (const tool of [body, ...items].flatMap(toolsIn)) {
    delete tool.parameters;
    delete tool.output_schema;
    delete tool.strict;
    // A project id in the host was stored as `REDACTED`, which masking the address again has put in lower case.
    if (typeof tool.server_url === 'string') tool.server_url = tool.server_url.toLowerCase();
  }
  for (const item of items) {
    if (typeOf(item) === 'message') item.type = 'message';
    dropErrorWording(item);
    unifyThreadsWording(item);
  }
  return body;
}

/** A thread now sends an answer that has no id as a string, and has a longer note for media that it leaves out. */
function unifyThreadsWording(item: JsonObject): void {
  if (item.role === 'assistant' && !item.id && Array.isArray(item.content)) item.content = partsAsText(item.content);
  if (typeof item.output === 'string') item.output = item.output.replace(MEDIA_NOTE, '[media]');
}

/** The result still has to be an error, of the same call. */
function dropErrorWording(item: JsonObject): void {
  const drop = (holder: JsonObject, field: string): void => {
    const text = holder[field];
    if (typeof text === 'string' && text.startsWith(ERROR_START)) holder[field] = ERROR_START;
  };
  if (item.type === 'mcp_approval_response') drop(item, 'reason');
  else if (item.type === 'shell_call_output') for (const each of asObjects(item.output)) drop(each, 'stderr');
  else if (typeOf(item).endsWith('_call_output')) drop(item, 'output');
}
