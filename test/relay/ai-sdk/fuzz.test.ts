import fc from 'fast-check';
import { defineTool } from 'responses-client/agent';
import { chatTurn } from 'responses-client/relay';
import { reply } from 'responses-client/testing';
import { expect, vi } from 'vitest';
import { keysOf, setup } from '../../agent/setup.ts';
import { fuzz } from '../../support/fuzz.ts';

const junk = fc.jsonValue({ maxDepth: 2 });
const mostly = (value) => fc.oneof({ weight: 8, arbitrary: value }, { weight: 1, arbitrary: junk });
const oneOf = (...values) => mostly(fc.constantFrom(...values));

// The keys are known only once there is a thread, so the bodies hold stand-ins for them.
const id = oneOf('first', 'new', 'WAITING', 'WAITING:image', '__proto__');
const part = fc.oneof(
  fc.record({ type: oneOf('text'), text: mostly(fc.string({ unit: 'binary' })) }),
  fc.record({
    type: oneOf('file'),
    url: oneOf('data:image/png;base64,AQ==', 'data:,', 'https://a.invalid/', 'file:///a'),
    filename: oneOf('a'),
  }),
  fc.record({ state: oneOf('approval-responded'), approval: mostly(fc.record({ id, approved: oneOf(true, false) })) }),
);
const message = fc.record({
  id,
  role: oneOf('user', 'user', 'assistant', 'system'),
  parts: mostly(fc.array(mostly(part), { maxLength: 3 })),
});
const body = fc.record(
  {
    messages: mostly(fc.array(mostly(message), { minLength: 1, maxLength: 3 })),
    trigger: oneOf('submit-message', 'regenerate-message'),
    messageId: id,
  },
  { requiredKeys: ['messages'] },
);

fuzz(
  "any body begins a turn that adds only the user's words, or is a usage error that changes nothing",
  fc.asyncProperty(mostly(body), async (posted) => {
    const execute = vi.fn();
    const { thread, server } = setup(() => 'Done', {
      tools: [defineTool({ name: 'pay', needsApproval: true, execute })],
    });
    server.enqueue(reply.functionCall('pay'));
    await thread.send('Pay', { messageKey: 'first' }).final();
    const saved = JSON.stringify(thread);
    const text = JSON.stringify(posted).replaceAll('WAITING', keysOf(thread)[0]);
    let turn;
    try {
      turn = chatTurn(thread, JSON.parse(text));
    } catch (error) {
      expect([error.kind, JSON.stringify(thread)]).toEqual(['usage', saved]);
      return;
    }
    expect((await turn.final()).text).toBe('Done');
    expect(thread.history.flatMap(({ role }) => role ?? []).join()).toMatch(/^user,(user,)?assistant$/);
    expect(JSON.stringify(thread.history)).not.toMatch(/a\.invalid|file:/);
    if (!text.includes('"approved":true')) expect(execute).not.toHaveBeenCalled();
  }),
  150,
);
