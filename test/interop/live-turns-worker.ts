// A worker for live-turns-redis.test.ts to kill or freeze. It starts a turn that waits in a tool, and reports its hooks.
import { createClient } from '@redis/client';
import { LiveTurns } from 'responses-client/relay';
import { NAME, outcomeOf, pausedTurn } from '../relay/live/setup.ts';

const [url, leaseMs] = process.argv.slice(2);
const redis = await createClient({ url }).connect();
const { begin, inTool, finish } = pausedTurn({ onCheckpoint: () => process.send('saved') });
const own = await new LiveTurns({ redis, leaseMs: Number(leaseMs) }).start(NAME, begin, {
  onEnd: () => process.send('saved'),
  onError: ({ code }) => process.send(`onError ${code}`),
});
process.once('message', finish);
await inTool;
process.send('waiting');
const { code, status } = await outcomeOf(own);
process.send(`page ${code ?? status}`);
await redis.close();
