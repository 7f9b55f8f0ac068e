import { expect, onTestFinished, test, vi } from 'vitest';
import { sseBody } from '../../src/serve/sse-body.ts';

const COMMENT = ': keep-alive\n\n';

test.each([
  [100, [COMMENT, COMMENT, COMMENT]],
  [undefined, []],
])('with keepAliveMs %s, a silent source gives %j', async (keepAliveMs, inSilence) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let give;
  const next = () =>
    new Promise((resolve) => {
      give = resolve;
    });
  const source = { next, cancel() {} };
  const received = [];
  const reading = (async () => {
    for await (const chunk of sseBody(source, keepAliveMs)) received.push(Buffer.from(chunk).toString());
  })();
  await vi.advanceTimersByTimeAsync(250);
  expect(received.splice(0)).toEqual(inSilence);
  for (const text of ['', '', 'data: 1\n\n', undefined]) {
    give(text);
    await vi.advanceTimersByTimeAsync(1);
  }
  await reading;
  expect(received).toEqual(['data: 1\n\n']);
  expect(vi.getTimerCount()).toBe(0);
});
