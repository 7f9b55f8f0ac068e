// The shop's own code, which knows nothing of models.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { claim } from './storage.ts';

export const INSTRUCTIONS =
  'You are the support agent of a lamp shop. Look an order up before you refund it. Answer briefly, in plain text.';

export const Order = z.object({ order: z.string().describe('The order number, such as A-17') });

const ORDERS = new Map([
  ['A-17', 'Brass desk lamp, $49.00, delivered on Tuesday'],
  ['B-42', 'Paper lantern, $18.00, arrives on Friday'],
]);

export async function findOrder(order: string, signal: AbortSignal): Promise<string> {
  await sleep(400, undefined, { signal });
  return ORDERS.get(order) ?? 'There is no such order.';
}

export async function refundOrder(order: string, customer: string): Promise<string> {
  if (!ORDERS.has(order)) return 'There is no such order.';
  const isFirst = await claim({ customer, order });
  return isFirst ? 'Refunded to the card that paid for it.' : 'This order was refunded already.';
}
