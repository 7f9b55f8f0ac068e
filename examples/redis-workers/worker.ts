// One worker: it loads a paused thread from Redis and approves what waits. main.ts starts two.
import { once } from 'node:events';
import { ResponsesClient, ResponsesError } from 'responses-client';
import { Thread } from 'responses-client/agent';
import { escapeControls } from 'responses-client/cards';
import { openShop } from './shop.ts';

const [redisSocket = '', baseURL, model = '', threadId] = process.argv.slice(2);
const { redis, options } = await openShop(redisSocket, model);
const thread = Thread.restore(new ResponsesClient({ baseURL }), await redis.get(`thread:${threadId}`), options);

// To force the race, no worker decides until every worker holds the same save.
process.send?.('loaded');
await once(process, 'message');

try {
  const { text } = await thread.decide({ approve: thread.pending.map(({ key }) => key) }).final();
  await redis.set(`thread:${thread.id}`, JSON.stringify(thread));
  console.log(`Worker ${process.pid} won the claim: ${escapeControls(text)}`);
} catch (error) {
  if (error instanceof ResponsesError && error.code === 'already_claimed') {
    // The loser must not save: its copy is older than the winner's.
    console.log(`Worker ${process.pid} lost the claim, and did nothing.`);
  } else {
    // The tool may have run before the failure, and its result is in the thread.
    if (thread.pending.length === 0) await redis.set(`thread:${thread.id}`, JSON.stringify(thread));
    throw error;
  }
} finally {
  await redis.close();
  process.disconnect?.();
}
