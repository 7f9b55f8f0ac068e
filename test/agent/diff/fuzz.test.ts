import fc from 'fast-check';
import { applyDiff, ToolError } from 'responses-client/agent';
import { expect } from 'vitest';
import { fuzz } from '../../support/fuzz.ts';

const content = fc.constantFrom('a', 'a', 'b', ' a', 'a ', '', '\t', '\r', '\uFEFF', '\ud83d', '__proto__', '@@');
const marker = fc.constantFrom(
  ...['@@', '@@', '*** End of File', '*** Begin Patch', '*** End Patch', '*** Update File: f', '***', '\\ No newline'],
  '\\ No newline at end of file',
);
const signed = fc.tuple(fc.constantFrom(' ', '-', '+', '+', '@@ '), content).map((parts) => parts.join(''));

/** Lines with either line end, some of them repeated many times. */
const textOf = (line, maxLength) =>
  fc
    .array(fc.tuple(line, fc.constantFrom('\n', '\n', '\r\n'), fc.constantFrom(1, 1, 1, 1, 1, 1, 2, 2000)), {
      maxLength,
    })
    .chain((runs) => {
      const text = runs.map(([each, end, times]) => (each + end).repeat(times)).join('');
      return fc.constantFrom(text, text.slice(0, -1));
    });

const count = (text, pattern) => text.match(pattern)?.length ?? 0;

fuzz(
  'any diff gives a short ToolError, or adds and removes exactly the lines that it says',
  fc.property(
    textOf(content, 20),
    textOf(fc.oneof({ arbitrary: signed, weight: 8 }, { arbitrary: marker, weight: 1 }), 6),
    (text, diff) => {
      let changed;
      try {
        changed = applyDiff(text, diff);
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        return void expect(error.message.length).toBeLessThan(600);
      }
      const isNew = text === '' && !/^(\*\*\*.*\r?\n|[^\S\n]*\n)*@@/.test(diff);
      const before = isNew ? 0 : count(text, /\n/g) + 1;
      const after = before + count(diff, /(^|\n)\+/g) - count(diff, /(^|\n)-/g);
      const surplus = count(changed, /\n/g) + 1 - Math.max(1, after);
      // Git's note can add the last line end, or remove it.
      if (diff.includes('at end of file')) return void expect(Math.abs(surplus)).toBeLessThanOrEqual(1);
      // Lines that are added below the file's last line end get one of their own.
      expect(text.endsWith('\n') && changed.endsWith('\n') ? [0, 1] : [0]).toContain(surplus);
    },
  ),
  1000,
);
