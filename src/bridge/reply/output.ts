import type { JsonObject } from '../../core/json.ts';
import { limitError } from '../../core/limits.ts';
import type { ResponseEmitter } from '../../emit/emitter.ts';
import type { ItemWriter } from '../../emit/item-writer.ts';
import { packState, type ReasoningState } from '../reasoning-state.ts';
import type { Conversion } from '../request/convert-request.ts';
import type { ToolIdentity } from '../tool-names.ts';
import { type CallItem, openCallItem } from './call-item.ts';
import { citeSources } from './citations.ts';
import { newId } from './new-id.ts';

interface OpenMessage {
  writer: ItemWriter;
  /** The `output_text` part that is being written. */
  part?: ReturnType<ItemWriter['beginText']>;
}

/** Chat has no items, only fields that grow. This begins an item whenever the kind of output changes. */
export class Output {
  /** The URLs that the text cites by number. */
  sources: unknown[] = [];
  readonly #emitter: ResponseEmitter;
  readonly #maxItems: number;
  readonly #reasoningAs: Conversion['reasoningAs'];
  #itemCount = 0;
  #annotations: JsonObject[] = [];
  #message: OpenMessage | undefined;
  #reasoning: { writer: ItemWriter; state: ReasoningState } | undefined;

  constructor(emitter: ResponseEmitter, maxItems: number, reasoningAs: Conversion['reasoningAs']) {
    this.#emitter = emitter;
    this.#maxItems = maxItems;
    this.#reasoningAs = reasoningAs;
  }

  get isEmpty(): boolean {
    return this.#itemCount === 0;
  }

  addText(delta: string, logprobs: unknown[]): void {
    const message = this.#openMessage();
    if (!message.part) this.countItem();
    message.part ??= message.writer.beginText('output_text');
    message.writer.append('output_text', delta, logprobs);
  }

  addRefusal(delta: string): void {
    const { writer } = this.#openMessage();
    this.#endText();
    writer.append('refusal', delta);
  }

  addAnnotation(annotation: JsonObject): void {
    this.#annotations.push(annotation);
  }

  addReasoning(delta: string, field?: ReasoningState['field']): void {
    const { writer, state } = this.#openReasoning();
    if (!state.text) state.field = field;
    state.text = (state.text ?? '') + delta;
    writer.append(this.#reasoningAs, delta);
  }

  /** Details are streamed in pieces, and wanted back whole. */
  addReasoningDetail(piece: JsonObject): void {
    const { state } = this.#openReasoning();
    state.details ??= [];
    // Nothing but objects is ever pushed.
    const last = state.details.at(-1) as JsonObject | undefined;
    const field = piece.type === 'reasoning.summary' ? 'summary' : 'text';
    const [before, added] = [last?.[field], piece[field] ?? ''];
    const continues = last?.type === piece.type && last?.index === piece.index && !last?.signature;
    if (!continues || typeof before !== 'string' || typeof added !== 'string') state.details.push(piece);
    else state.details[state.details.length - 1] = { ...last, ...piece, [field]: before + added };
  }

  addCallExtra(callId: string, extra: unknown): void {
    const { state } = this.#openReasoning();
    state.callExtras = { ...state.callExtras, [callId]: extra };
  }

  openCall(tool: ToolIdentity, callId: string): CallItem {
    this.endItem();
    return openCallItem(this.#emitter, tool, callId);
  }

  /** Ends the open message or reasoning item. */
  endItem(status: 'completed' | 'incomplete' = 'completed'): void {
    this.#endText();
    this.#message?.writer.close({ status });
    const encrypted_content = this.#reasoning && packState(this.#reasoning.state);
    this.#reasoning?.writer.close(encrypted_content ? { encrypted_content } : undefined);
    this.#message = undefined;
    this.#reasoning = undefined;
  }

  countItem(): void {
    if (++this.#itemCount > this.#maxItems) throw limitError('The number of items', 'maxItems', this.#maxItems);
  }

  #openMessage(): OpenMessage {
    if (!this.#message) {
      this.endItem();
      this.countItem();
      this.#message = { writer: this.#emitter.openMessage(newId('msg')) };
    }
    return this.#message;
  }

  #openReasoning(): { writer: ItemWriter; state: ReasoningState } {
    if (!this.#reasoning) {
      this.endItem();
      this.countItem();
      this.#reasoning = { writer: this.#emitter.openReasoning(newId('rs')), state: {} };
    }
    return this.#reasoning;
  }

  #endText(): void {
    if (!this.#message?.part) return;
    const { writer, part } = this.#message;
    const { text, logprobs, position } = part;
    const annotations = this.#annotations.length > 0 ? this.#annotations : citeSources(text, this.sources);
    annotations.forEach((annotation, annotation_index) => {
      writer.send('output_text.annotation.added', { ...position, annotation_index, annotation });
    });
    writer.endText({ type: 'output_text', text, annotations, logprobs });
    this.#message.part = undefined;
    this.#annotations = [];
  }
}
