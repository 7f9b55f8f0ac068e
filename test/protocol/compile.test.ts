import { expect, test, vi } from 'vitest';
import { checkEvent, setCompiler } from '../../src/protocol/check.ts';
import { compileHotSchemas } from '../../src/protocol/compile.ts';

function repeat(times, event) {
  for (let count = 0; count < times; count++) checkEvent(event);
}

test('only a delta that is seen often is compiled, and only once', () => {
  const compiler = vi.fn((schema) => schema);
  setCompiler(compiler);

  repeat(100, { type: 'response.refusal.delta', delta: 'a' });
  repeat(1000, { type: 'response.refusal.done', refusal: 'a' });
  expect(compiler).not.toHaveBeenCalled();

  repeat(1000, { type: 'response.refusal.delta', delta: 'a' });
  expect(compiler).toHaveBeenCalledOnce();
});

test('a compiled check refuses and warns as before', () => {
  compileHotSchemas();
  const delta = { type: 'response.output_text.delta', delta: 'a', logprobs: [] };
  repeat(1000, delta);

  const onWarning = vi.fn();
  checkEvent({ ...delta, item_id: null }, onWarning);
  expect(onWarning).not.toHaveBeenCalled();
  checkEvent({ ...delta, logprobs: [{ token: 1 }] }, onWarning);
  expect(onWarning).toHaveBeenCalledOnce();
  expect(() => checkEvent({ ...delta, delta: 1 })).toThrow('"delta" is not a string');
});
