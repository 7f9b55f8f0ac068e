import { reply, scriptedServer } from 'responses-client/testing';

const STORY = 'The keeper climbed the stairs, lit the lamp, and watched the ships go by. '.repeat(100);

/** Stands in for a model, with one answer to stop and one that fails. */
export const scriptedModel = scriptedServer(
  ({ history }) => {
    const said = String(history.at(-1)?.content);
    if (/\bstory\b/i.test(said)) return STORY;
    if (/\bfail\b/i.test(said)) return reply.fail('Let me look that', { message: 'Worker gpu-7 ran out of memory.' });
    return `You said: ${said}\nAsk for a story to try the Stop button, or say "fail" to see an error.`;
  },
  { delayMs: 30 },
);
