import type { ContentBlock, GenerateOptions, Message, ReplayEnvelope } from '@deepseek-ai/dsh-llm';
import type { ModelResponse, OutputItem } from 'responses-client';
import { blocksOf } from './blocks.ts';
import { isCutOff } from './outcome.ts';

const FORMAT = 'responses-client/1';

interface Saved {
  format: typeof FORMAT;
  id: string;
  output: OutputItem[];
}

/** Keeps the output items whole, since blocks have no place for ciphertext, `phase` or unknown items. */
export function replayEnvelope(response: ModelResponse): ReplayEnvelope {
  const { id, output } = response;
  // The harness drops the calls of a response that was cut off, and servers reject reasoning that leads to nothing.
  const usable = isCutOff(response) ? output.filter((item) => item.type !== 'function_call') : output;
  const kept = usable.slice(0, usable.findLastIndex((item) => item.type !== 'reasoning') + 1);
  const saved: Saved = { format: FORMAT, id, output: kept.map(withoutOutputFields) };
  return { response: JSON.parse(JSON.stringify(saved)) };
}

/** The items behind an assistant's message, unless it has been edited since or came from another model. */
export function replayedItems({ source, content }: Message, target: GenerateOptions): OutputItem[] | undefined {
  if (source.kind !== 'model' || source.provider !== target.provider || source.model !== target.model) return undefined;
  try {
    // The state comes from a log. The format tag and the comparison below vouch for it.
    const saved = (source.replayState as { response: Saved }).response;
    return saved.format === FORMAT && gist(blocksOf(saved.output)) === gist(content) ? saved.output : undefined;
  } catch {
    return undefined;
  }
}

function gist(blocks: readonly ContentBlock[]): string {
  const said = blocks.flatMap((block) => {
    if (block.type === 'tool-call') return JSON.stringify([block.id, block.name, block.arguments]);
    return block.type === 'text' ? JSON.stringify(block.text) : [];
  });
  return said.sort().join();
}

/** Leaves out the fields that OpenAI writes but will not read. */
function withoutOutputFields(item: OutputItem): OutputItem {
  return { ...item, created_by: undefined, ...(item.type === 'reasoning' && { status: undefined }) };
}
