// The model that the environment names or, without one, a script that stands in for it.
import { reply } from 'responses-client/testing';
import { connect } from '../support/connect.ts';

const STORY = Array.from(
  { length: 20 },
  (_, night) => `On night ${night + 1} the keeper climbed the stairs, lit the lamp, and watched the ships go by.`,
).join(' ');

export const { client, model } = await connect(
  ({ history }) => {
    const asked = history.findLastIndex(({ role }) => role === 'user');
    const { content } = history[asked] ?? {};
    const parts = Array.isArray(content) ? content : [{ text: content }];
    const said = parts.map(({ text = '' }) => text).join('');
    const [found, refunded] = history.slice(asked).flatMap(({ output }) => (output ? [String(output)] : []));
    const order = /\b[A-Z]-\d+\b/i.exec(said)?.[0].toUpperCase();

    if (/\bstory\b/i.test(said)) return `${STORY} The end.`;
    if (/\bfail\b/i.test(said)) return reply.fail('Let me look that', { message: 'Worker gpu-7 ran out of memory.' });
    if (!order)
      return `You said: ${said}\n${parts.length > 1 ? 'Thank you for the photo. ' : ''}Which order is it about?`;
    if (!found) return reply.functionCall('find_order', { order });
    if (!/\brefund\b/i.test(said) || !found.includes('$')) return `This is what I found for ${order}: ${found}`;
    if (!refunded)
      return ['I am sorry about that. I can refund it in full.', reply.functionCall('refund_order', { order })];
    return /refunded/i.test(refunded) ? 'Your money is on its way back.' : 'All right, I have left the order as it is.';
  },
  { delayMs: 30 },
);
