import { ToolError } from '../../core/tool-error.ts';
import { filePart, imagePart } from '../../protocol/parts.ts';
import { MAX_OUTPUT_LENGTH, unusableResult } from './tool-output.ts';

/** What the model is told of a web `Response` that a tool has returned, when its status is not 2xx. */
export async function failureOf(response: Response, signal: AbortSignal): Promise<ToolError> {
  const body = await bytesOf(response, signal).catch(() => undefined);
  return new ToolError(`HTTP ${response.status}. ${decoderFor(response).decode(body)}`.trimEnd());
}

/** What the model reads of any other web `Response`. */
export async function contentOf(response: Response, signal: AbortSignal): Promise<unknown> {
  const bytes = await bytesOf(response, signal);
  const [mediaType = ''] = (response.headers.get('content-type') ?? '').toLowerCase().split(/\s*;/);
  if (/^image\/(png|jpeg|gif|webp)$/.test(mediaType)) return imagePart(bytes, mediaType);
  if (mediaType === 'application/pdf') return filePart(bytes, 'document.pdf', mediaType);
  const text = decoderFor(response).decode(bytes);
  if (text.includes('\0')) throw unusableResult('Its body is not text, a picture or a PDF. Convert it in execute.');
  return text || `HTTP ${response.status}, with no body.`;
}

/** `response.text()` takes every body for UTF-8, which garbles the many pages that declare another encoding. */
function decoderFor({ headers }: Response): InstanceType<typeof TextDecoder> {
  const [, charset] = /;\s*charset="?([\w:.-]+)/i.exec(headers.get('content-type') ?? '') ?? [];
  try {
    return new TextDecoder(charset);
  } catch {
    return new TextDecoder();
  }
}

/** The tool may not have given its signal to `fetch`, and a body that stalls would then keep the turn from settling. */
async function bytesOf({ body, bodyUsed }: Response, signal: AbortSignal): Promise<Uint8Array> {
  if (bodyUsed) throw unusableResult('The body of the Response has been read already. Return what was read.');
  let length = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      length += chunk.length;
      if (length > MAX_OUTPUT_LENGTH) throw unusableResult(`Its body is over ${MAX_OUTPUT_LENGTH} bytes. Return less.`);
      controller.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(body?.pipeThrough(limit, { signal })).arrayBuffer());
}
