import { type ContentBlock, type GenerateOptions, type ImageBlock, LlmError, type Message } from '@deepseek-ai/dsh-llm';
import type { InputItem, InputPart, ResponseParams } from 'responses-client';
import { replayedItems } from './replay.ts';

export type ReadImage = (ref: ImageBlock['attachment'], signal?: AbortSignal) => Promise<{ data: Uint8Array }>;
type ToContent = (blocks: readonly ContentBlock[]) => Promise<string | InputPart[]>;

/** The harness owns the history, so every request replays all of it and nothing is stored. */
export async function toParams(options: GenerateOptions, readImage: ReadImage | undefined): Promise<ResponseParams> {
  if (options.stop?.length) {
    throw new LlmError('The Responses API has no stop sequences. Leave `stop` out.', 'UNSUPPORTED_OPTION');
  }
  const toContent: ToContent = async (blocks) => {
    if (blocks.every((block) => block.type === 'text')) return blocks.map((block) => block.text).join('\n');
    return Promise.all(blocks.map((block) => toPart(block, readImage, options.signal)));
  };
  const input: InputItem[] = [];
  for (const message of options.messages) {
    if (message.role !== 'assistant') input.push(...(await promptItems(message, toContent)));
    else input.push(...(replayedItems(message, options) ?? plainItems(message)));
  }
  // The harness's schemas have optional properties, which strict mode does not allow.
  const tools = options.tools?.map(({ name, description, parameters }) => {
    return { type: 'function' as const, name, description, parameters, strict: false };
  });
  return {
    model: options.model,
    instructions: options.system,
    input,
    tools: tools?.length ? tools : undefined,
    temperature: options.temperature,
    max_output_tokens: options.maxTokens,
    store: false,
    include: ['reasoning.encrypted_content'],
  };
}

async function promptItems({ role, content }: Message, toContent: ToContent): Promise<InputItem[]> {
  const items: InputItem[] = [];
  // Results go first: some servers reject a message between a call and its result.
  for (const block of content) {
    if (block.type !== 'tool-result') continue;
    items.push({ type: 'function_call_output', call_id: block.toolCallId, output: await toContent(block.content) });
  }
  const rest = content.filter((block) => block.type !== 'tool-result');
  if (rest.length > 0) items.push({ role, content: await toContent(rest) });
  return items;
}

/** An assistant's message in the form that any server takes: text, then calls, with no ids and no reasoning. */
function plainItems({ content }: Message): InputItem[] {
  const text = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
  const calls = content
    .filter((block) => block.type === 'tool-call')
    .map(({ id, name, arguments: args }): InputItem => ({ type: 'function_call', call_id: id, name, arguments: args }));
  return text ? [{ type: 'message', role: 'assistant', content: text }, ...calls] : calls;
}

async function toPart(block: ContentBlock, readImage: ReadImage | undefined, signal?: AbortSignal): Promise<InputPart> {
  if (block.type === 'text') return { type: 'input_text', text: block.text };
  if (block.type !== 'image' || !readImage) {
    const remedy = block.type === 'image' ? 'Give the adapter `readImage`.' : 'Turn it into text.';
    throw new LlmError(`A block of type "${block.type}" cannot be sent. ${remedy}`, 'UNSUPPORTED_CONTENT');
  }
  const { data } = await readImage(block.attachment, signal);
  const image_url = `data:${block.attachment.mediaType};base64,${Buffer.from(data).toString('base64')}`;
  return { type: 'input_image', image_url, detail: 'auto' };
}
