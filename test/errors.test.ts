import { ResponsesError } from 'responses-client';
import { expect, test, vi } from 'vitest';

test('instanceof holds across two copies of the package', async () => {
  vi.resetModules();
  const { ResponsesError: OtherCopy } = await import('responses-client');
  expect(OtherCopy).not.toBe(ResponsesError);
  expect(new OtherCopy('Slow down.', { kind: 'http' }) instanceof ResponsesError).toBe(true);
  expect(new ResponsesError('Slow down.', { kind: 'http' }) instanceof OtherCopy).toBe(true);
});

test('nothing else passes for one, and a subclass has only its own instances', () => {
  class QuotaError extends ResponsesError {}
  const error = new ResponsesError('Slow down.', { kind: 'http' });
  for (const value of [null, 'http', new Error('x'), { ...error, name: 'ResponsesError' }]) {
    expect(value instanceof ResponsesError).toBe(false);
  }
  expect(error instanceof QuotaError).toBe(false);
  expect(new QuotaError('Spent.', { kind: 'http' })).toBeInstanceOf(QuotaError);
  expect(new QuotaError('Spent.', { kind: 'http' })).toBeInstanceOf(ResponsesError);
});
