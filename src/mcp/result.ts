import { type InputPart, ResponsesError } from 'responses-client';
import { ToolError } from 'responses-client/agent';
import { fromBase64, leftOut } from './binary.ts';

/** The fields of every kind of content block, and of an embedded resource. None is sure to be there. */
interface Block {
  type?: unknown;
  text?: unknown;
  data?: unknown;
  blob?: unknown;
  mimeType?: unknown;
  uri?: unknown;
  name?: unknown;
  description?: unknown;
  resource?: Block | null;
}

interface CallResult {
  content?: unknown;
  structuredContent?: unknown;
  /** What servers of the protocol's first draft give in place of `content`. */
  toolResult?: unknown;
  isError?: unknown;
}

/** What the model reads of a result. An error result is written for the model, so it is thrown as a `ToolError`. */
export function outputOf(result: unknown): string | (string | InputPart)[] | undefined {
  if (typeof result !== 'object' || result === null) throw notAResult();
  const { content = [], toolResult, structuredContent = toolResult, isError }: CallResult = result;
  if (!Array.isArray(content)) throw notAResult();
  const pieces = content.flatMap((block) => piecesOf(block ?? {})).filter((piece) => piece !== '');
  // Servers repeat their content here, a picture's base64 included. As JSON text, nothing in it can pass for a part.
  if (pieces.length === 0 && structuredContent !== undefined) pieces.push(JSON.stringify(structuredContent));

  const texts = pieces.filter((piece) => typeof piece === 'string');
  if (isError) throw new ToolError(texts.join('\n'));
  if (texts.length < pieces.length) return pieces;
  // An empty file is a text with nothing in it, which is not the same as a tool with nothing to say.
  return content.length > 0 || texts.length > 0 ? texts.join('\n') : undefined;
}

function piecesOf(block: Block): (string | InputPart)[] {
  switch (block.type) {
    case 'text':
      return [textOf(block.text)];
    case 'image':
    case 'audio':
      return [fromBase64(textOf(block.data), { mediaType: textOf(block.mimeType), uri: '' })];
    case 'resource_link': {
      const { uri, name, mimeType, description } = block;
      return [`[Link to a resource: ${JSON.stringify({ uri, name, mimeType, description })}]`];
    }
    case 'resource': {
      const { uri, mimeType, text, blob } = block.resource ?? {};
      const body =
        typeof text === 'string' ? text : fromBase64(textOf(blob), { mediaType: textOf(mimeType), uri: textOf(uri) });
      return [`[Resource: ${textOf(uri)}]`, body];
    }
    default:
      return [leftOut(textOf(block.type), 'this kind of content is unknown')];
  }
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

function notAResult(): ResponsesError {
  return new ResponsesError('callTool() did not give an MCP result, such as { content: [] }. Check the client.', {
    kind: 'protocol',
  });
}
