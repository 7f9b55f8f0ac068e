import { ResponseAccumulator, readStream } from 'responses-client';
import { expect, test, vi } from 'vitest';
import { frames, textEvents } from '../support/wire.ts';

const odd = textEvents(['Hel', 'lo'], { created_at: 'today' });
const HANDLERS = {
  throws() {
    throw new Error('The logger is down.');
  },
  rejects: () => Promise.reject(new Error('The logger is down.')),
};

test.each(Object.entries(HANDLERS))('an onWarning that %s costs no answer without a client', async (_, onWarning) => {
  const logged = vi.spyOn(console, 'warn').mockImplementation(() => {});
  const accumulator = new ResponseAccumulator({ onWarning });
  for (const event of odd) accumulator.add(event);
  expect(accumulator.final().output_text).toBe('Hello');
  expect((await readStream(frames(odd), { onWarning }).final()).output_text).toBe('Hello');
  await vi.waitFor(() => expect(logged).toHaveBeenCalledTimes(2));
  expect(logged).toHaveBeenCalledWith(expect.stringContaining('The logger is down.'));
});
