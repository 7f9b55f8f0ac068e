import {
  CallId,
  LlmError,
  type ReasoningBlock,
  type StreamChunk,
  type TextBlock,
  type ToolCallBlock,
} from '@deepseek-ai/dsh-llm';
import type { ModelResponse, OutputItem, StreamEvent } from 'responses-client';

type Block = TextBlock | ReasoningBlock | ToolCallBlock;

interface OpenBlock {
  index: number;
  outputIndex: number;
  type: Block['type'];
  /** The deltas so far. */
  sent: string;
}

/** One block for each item that has something to show. */
export function blocksOf(output: readonly OutputItem[]): Block[] {
  return output.flatMap((item): Block[] => {
    if (item.type === 'function_call') {
      return [{ type: 'tool-call', id: CallId(item.call_id), name: item.name, arguments: item.arguments }];
    }
    if (item.type === 'message') {
      const text = item.content.map((part) => {
        if (part.type === 'refusal') return part.refusal;
        return part.type === 'output_text' ? part.text : '';
      });
      return text.some(Boolean) ? [{ type: 'text', text: text.join('') }] : [];
    }
    if (item.type !== 'reasoning') return [];
    const text = item.content?.map((part) => part.text).join('') || item.summary?.map((part) => part.text).join('\n\n');
    return text ? [{ type: 'reasoning', text }] : [];
  });
}

/** Turns the events of one response into block chunks. */
export class BlockWriter {
  readonly #open = new Map<string, OpenBlock>();
  /** By `output_index`, which is no position in `output`: servers skip numbers. */
  readonly #calls = new Map<number, Block>();
  #count = 0;
  #summaryIndexes = new Map<number, number>();

  *write(event: StreamEvent): Generator<StreamChunk> {
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        return yield* this.#append(event.output_index, { type: 'text', text: '' }, event.delta);
      case 'response.reasoning_text.delta':
        return yield* this.#append(event.output_index, { type: 'reasoning', text: '' }, event.delta);
      case 'response.reasoning_summary_text.delta': {
        const previous = this.#summaryIndexes.get(event.output_index) ?? event.summary_index;
        this.#summaryIndexes.set(event.output_index, event.summary_index);
        const delta = previous === event.summary_index ? event.delta : `\n\n${event.delta}`;
        return yield* this.#append(event.output_index, { type: 'reasoning', text: '' }, delta);
      }
      case 'response.output_item.added': {
        const [call] = event.item.type === 'function_call' ? blocksOf([event.item]) : [];
        if (call) this.#calls.set(event.output_index, call);
        return;
      }
      case 'response.function_call_arguments.delta': {
        const call = this.#calls.get(event.output_index);
        if (call) yield* this.#append(event.output_index, call, event.delta);
      }
    }
  }

  /** Blocks stay open until now, because the harness keeps the first value it is given and the server's last wins. */
  *end(response: ModelResponse): Generator<StreamChunk> {
    // The final output can hold items that never streamed, so blocks are matched by type and order, not by index.
    const streamed = [...this.#open.values()].sort((a, b) => a.outputIndex - b.outputIndex);
    for (const block of blocksOf(response.output)) {
      const at = streamed.findIndex(({ type }) => type === block.type);
      const [open] = at === -1 ? [] : streamed.splice(at, 1);
      const { index, sent } = open ?? { index: this.#count++, sent: '' };
      if (!open) yield { type: 'block-start', index, blockType: block.type };
      const whole = block.type === 'tool-call' ? block.arguments : block.text;
      if (whole !== sent && whole.startsWith(sent)) yield deltaOf(block, index, whole.slice(sent.length));
      yield { type: 'block-end', index, block };
    }
    for (const { index, type, sent } of streamed) {
      if (type === 'tool-call') {
        throw new LlmError('The server began a tool call and left it out of its response.', 'MALFORMED_RESPONSE');
      }
      yield { type: 'block-end', index, block: { type, text: sent } };
    }
  }

  *#append(outputIndex: number, block: Block, delta: string): Generator<StreamChunk> {
    if (delta === '') return;
    const key = `${block.type} ${outputIndex}`;
    let open = this.#open.get(key);
    if (!open) {
      open = { index: this.#count++, outputIndex, type: block.type, sent: '' };
      this.#open.set(key, open);
      yield { type: 'block-start', index: open.index, blockType: block.type };
    }
    open.sent += delta;
    yield deltaOf(block, open.index, delta);
  }
}

function deltaOf(block: Block, index: number, text: string): StreamChunk {
  if (block.type !== 'tool-call') return { type: `${block.type}-delta`, index, text };
  return { type: 'tool-call-delta', index, id: block.id, name: block.name, argumentsDelta: text };
}
