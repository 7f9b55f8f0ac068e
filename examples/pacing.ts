// Many requests at once under a rate limit, with and without pacing. Run: npx tsx examples/pacing.ts
import { ResponsesClient } from 'responses-client';
import { scriptedServer } from 'responses-client/testing';

const TOTAL = 200;
const WORKERS = 32;

for (const pace of [false, true]) {
  const server = scriptedServer(() => 'Done.', { rateLimits: { requests: 50, windowMs: 1000 } });
  const client = new ResponsesClient({ ...server.clientOptions, pace });
  let started = 0;
  let answered = 0;
  const work = async (): Promise<void> => {
    while (started < TOTAL) {
      const [outcome] = await Promise.allSettled([client.create({ model: 'scripted', input: `Job ${++started}` })]);
      if (outcome.status === 'fulfilled') answered++;
    }
  };
  await Promise.all(Array.from({ length: WORKERS }, work));
  const rejected = server.requests.length - answered;
  console.log(
    `${pace ? 'by default ' : 'pace: false'}  ${answered} of ${TOTAL} answered, ${rejected} attempts rejected`,
  );
}
