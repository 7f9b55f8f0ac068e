import { createClient } from '@redis/client';
import { defineTool, type ThreadOptions } from 'responses-client/agent';
import { z } from 'zod';

/** What every process shares: one Redis, and the same options for its threads. */
export async function openShop(redisSocket: string, model: string) {
  const redis = await createClient({ socket: { path: redisSocket, tls: false } }).connect();

  const refund = defineTool({
    name: 'refund',
    description: 'Pays an order back to the customer',
    parameters: z.object({ order: z.string() }),
    needsApproval: true,
    async execute({ order }) {
      await redis.rPush('refunds', order);
      return `Order ${order} was refunded.`;
    },
  });

  const options: ThreadOptions = {
    model,
    tools: [refund],
    // NX sets a key only if it is new, so exactly one caller hears "OK". A claim has to outlive every save that holds
    // its call, so it gets no expiry.
    claim: async (key) => (await redis.set(`claim:${key}`, process.pid, { condition: 'NX' })) === 'OK',
  };
  return { redis, options };
}
