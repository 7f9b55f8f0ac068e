import { inspect } from 'node:util';
import { ResponsesError } from 'responses-client';
import { describe, expect, test, vi } from 'vitest';
import { amendError } from '../src/errors.ts';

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

describe('what can quote the prompt', () => {
  const partial = { instructions: 'The door code is 4711.' };
  const body = { error: { message: 'Too long.', input: 'The door code is 4711.' } };
  const error = new ResponsesError('Too long.', { kind: 'http', contextOverflow: true, partial, body });

  test('is in no log', () => {
    expect(inspect(error, { depth: null }) + JSON.stringify(error)).not.toContain('4711');
  });

  test('is still there after an outer layer has added to the error', () => {
    const amended = amendError(error, { status: 400 });
    expect([amended.partial, amended.body, amended.contextOverflow]).toEqual([partial, body, true]);
  });
});
