// The server's use of responses-client.
import { defineTool, Thread, type ToolContext } from 'responses-client/agent';
import type { TurnName } from 'responses-client/relay';
import type { Action } from './action.ts';
import { client, model } from './model.ts';
import { findOrder, INSTRUCTIONS, Order, refundOrder } from './shop.ts';
import { claim, get, put } from './storage.ts';

const find = defineTool({
  name: 'find_order',
  parameters: Order,
  execute: ({ order }, { signal }) => findOrder(order, signal),
  presentCall: ({ order }) => ({ card: 'generic', title: `Look up order ${order}` }),
});

const refund = defineTool({
  name: 'refund_order',
  parameters: Order,
  needsApproval: true,
  execute: ({ order }, { context }: ToolContext<TurnName>) => refundOrder(order, context.owner),
  presentCall: ({ order }) => ({ card: 'generic', title: `Refund order ${order}` }),
});

/** The tools whose results a page may see. */
export const results = ['find_order', 'refund_order'];

const settings = { model, instructions: INSTRUCTIONS, tools: [find, refund], claim };

export async function load(name: TurnName) {
  const onCheckpoint = (thread: Thread<TurnName>) => put(name, JSON.stringify(thread));
  const options = { ...settings, context: name, onCheckpoint };
  const saved = await get(name);
  return saved ? Thread.restore(client, saved, options) : new Thread(client, options);
}

export function act(thread: Thread<TurnName>, action: Action) {
  if (action.type === 'retry') return thread.send(thread.rewind(action.key));
  if (action.type !== 'send') return thread.decide({ [action.type]: [action.key] });
  const { text, image } = action;
  return thread.send(image ? [text, { type: 'input_image', image_url: image, detail: 'auto' }] : text);
}
