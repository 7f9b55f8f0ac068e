import { ToolError } from '../../core/tool-error.ts';
import { filePart, imagePart } from '../../protocol/parts.ts';
import { MAX_OUTPUT_LENGTH, unusableResult } from './tool-output.ts';

/** What the model is told of a web `Response` that a tool has returned, when its status is not 2xx. */
export async function failureOf(response: Response): Promise<ToolError> {
  const body = await bytesOf(response).catch(() => undefined);
  return new ToolError(`HTTP ${response.status}. ${new TextDecoder().decode(body)}`.trimEnd());
}

/** What the model reads of any other web `Response`. */
export async function contentOf(response: Response): Promise<unknown> {
  const bytes = await bytesOf(response);
  const [mediaType = ''] = (response.headers.get('content-type') ?? '').toLowerCase().split(/\s*;/);
  if (/^image\/(png|jpeg|gif|webp)$/.test(mediaType)) return imagePart(bytes, mediaType);
  if (mediaType === 'application/pdf') return filePart(bytes, 'document.pdf', mediaType);
  if (bytes.includes(0)) throw unusableResult('Its body is not text, a picture or a PDF. Convert it in execute.');
  return new TextDecoder().decode(bytes) || `HTTP ${response.status}, with no body.`;
}

async function bytesOf({ body, bodyUsed }: Response): Promise<Uint8Array> {
  if (bodyUsed) throw unusableResult('The body of the Response has been read already. Return what was read.');
  let length = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      length += chunk.length;
      if (length > MAX_OUTPUT_LENGTH) throw unusableResult(`Its body is over ${MAX_OUTPUT_LENGTH} bytes. Return less.`);
      controller.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(body?.pipeThrough(limit)).arrayBuffer());
}
