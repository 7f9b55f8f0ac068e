// 64 workers share 5,000 requests under a rate limit. The scripted server is another process, on loopback.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ResponsesClient } from '../dist/index.js';
import { scriptedServer } from '../dist/testing.js';
import { shown, table } from './report.ts';

const TOTAL = 5000;
const WORKERS = 64;
const PER_SECOND = 100;
const WINDOW_MS = 2000;
const BURST = (PER_SECOND * WINDOW_MS) / 1000;
const OUTPUT_LIMIT = 100;

const RUNS = [
  { title: 'Requests', limits: { requests: BURST } },
  { title: 'Tokens', limits: { tokens: BURST * OUTPUT_LIMIT } },
  { title: 'Requests, with `retry-after` alone', limits: { requests: BURST }, hidesLimits: true },
  { title: 'Requests, with `pace: false`', pace: false, limits: { requests: BURST } },
];

async function serve(limits: object): Promise<void> {
  let count = 0;
  // Answers take 20 to 119 ms, so that replies overtake each other.
  const answer = () => sleep(20 + ((count++ * 37) % 100), 'Done.');
  const server = await scriptedServer(answer, { rateLimits: { ...limits, windowMs: WINDOW_MS } }).listen();
  process.send?.(server.baseURL);
  process.on('disconnect', () => process.exit());
}

async function withoutLimitHeaders(url: string, init: RequestInit): Promise<Response> {
  const { body, status, headers } = await fetch(url, init);
  return new Response(body, { status, headers: [...headers].filter(([name]) => !name.startsWith('x-ratelimit')) });
}

async function measure({ title, pace, limits, hidesLimits }: (typeof RUNS)[number]): Promise<string[]> {
  const server = fork(import.meta.filename, ['serve', JSON.stringify(limits)]);
  const [baseURL] = await once(server, 'message');
  const counts = { started: 0, lost: 0, attempts: 0, rejected: 0 };
  const client = new ResponsesClient({
    baseURL,
    pace,
    fetch: hidesLimits ? withoutLimitHeaders : undefined,
    onReply({ status }) {
      counts.attempts++;
      if (status === 429) counts.rejected++;
    },
  });
  const work = async (): Promise<void> => {
    while (counts.started++ < TOTAL) {
      await client.create({ model: 'm', input: 'Hello', max_output_tokens: OUTPUT_LIMIT }).catch(() => counts.lost++);
    }
  };
  const start = performance.now();
  await Promise.all(Array.from({ length: WORKERS }, work));
  const allowed = BURST + ((performance.now() - start) / 1000) * PER_SECOND;
  server.disconnect();
  const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;
  const shares = [counts.rejected / counts.attempts, (TOTAL - counts.lost) / allowed];
  return [title, shown(counts.lost), ...shares.map(percent)];
}

if (process.argv[2] === 'serve') await serve(JSON.parse(process.argv[3] ?? '{}'));
else {
  const rows = [];
  for (const run of RUNS) rows.push(await measure(run));
  console.log(table(['The limit is on', 'Requests lost', 'Attempts rejected', 'Allowed rate used'], rows));
}
