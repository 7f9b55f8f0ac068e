import fc from 'fast-check';
import { applyDiff, ToolError } from 'responses-client/agent';
import { describe, expect, test } from 'vitest';
import { usage } from '../setup.ts';

const CLASSES = 'class A\n  def run\n    x\nclass B\n  def stop\n    x\n  def run\n    x\n';

test.each([
  ['creates a file', '', '+a\n+b\n', 'a\nb'],
  ['ends a new file with a line end after a lone +', '', '+a\n+\n', 'a\n'],
  ['creates an empty file', '', '', ''],
  ['adds to an empty file under any header', '', '@@ -0,0 +1 @@\n+a', 'a\n'],
  ['replaces a line', 'a\nb\nc\n', '@@\n a\n-b\n+B\n c', 'a\nB\nc\n'],
  ['needs no header for the first hunk', 'a\nb\n', '-b\n+B\n', 'a\nB\n'],
  ['takes the first match', 'x\nx\n', '@@\n-x\n+y', 'y\nx\n'],
  ['looks below an anchor', 'f\nx\ng\nx\n', '@@ g\n-x\n+y', 'f\nx\ng\ny\n'],
  ['trims an anchor', 'f\nx\n  g\nx\n', '@@ g\n-x\n+y', 'f\nx\n  g\ny\n'],
  ['prefers an exact anchor', ' g\nx\ng\nx\n', '@@ g\n-x\n+y', ' g\nx\ng\ny\n'],
  [
    'looks for a stacked anchor below the one before',
    CLASSES,
    '@@ class B\n@@ def run\n+y',
    CLASSES.replace(/( {4}x\n)$/, 'y\n$1'),
  ],
  ['stays put for an anchor that is behind', 'f\na\nb\nf\nb\n', '@@ f\n-a\n+A\n@@ f\n-b\n+B', 'f\nA\nB\nf\nb\n'],
  ['ignores a missing anchor if the block fits once', 'a\nb\n', '@@ -1,2 +1,2 @@\n-b\n+B', 'a\nB\n'],
  ['counts only the matches after the last hunk', 'x\na\nx\n', '-a\n@@ h\n-x\n+y', 'x\ny\n'],
  ['takes a block that repeats its anchor', 'f\nx\n', '@@ f\n f\n-x\n+y', 'f\ny\n'],
  ['tries the end first', 'x\ny\nx\n', '@@\n-x\n+z\n*** End of File', 'x\ny\nz\n'],
  ['tries elsewhere after the end', 'x\ny\n', '@@\n-x\n+z\n*** End of File\n', 'z\ny\n'],
  ['appends', 'a\n', '@@\n+z\n*** End of File', 'a\nz\n'],
  ['appends to a file without a last line end', 'a\r\nb', '@@\n+z\n*** End of File', 'a\r\nb\r\nz'],
  ['inserts at the top without context', 'a\nb\n', '@@\n+z', 'z\na\nb\n'],
  ['reads an empty line as a kept one', 'a\n\nb\n', '@@\n a\n\n-b\n+B', 'a\n\nB\n'],
  ['takes an empty line after the end of the file', 'a\n', '@@\n a\n+b\n\n', 'a\nb\n'],
  ['prefers an exact match to an earlier loose one', ' x\nx \nx\n', '-x\n+y', ' x\nx \ny\n'],
  ['prefers a match that differs only at its end', ' x\nx \n', '-x\n+y', ' x\ny\n'],
  ["keeps the file's own white space in kept lines", '\ta \nb\n', '   a\n-b\n+B', '\ta \nB\n'],
  ['keeps CRLF', 'a\r\nb\r\n', ' a\n-b\n+B\n+C', 'a\r\nB\r\nC\r\n'],
  ['keeps mixed line ends', 'a\nb\r\nc\nd\r\n', '-b\n+B\n c', 'a\nB\r\nc\nd\r\n'],
  ['reads a diff with CRLF', 'a\nb\n', '@@ a\r\n-b\r\n+B\r\n', 'a\nB\n'],
  ['keeps a byte order mark in front', '\uFEFFa\n', '-a\n+b', '\uFEFFb\n'],
  ['does not double a byte order mark', '\uFEFFa\n', '-\uFEFFa\n+\uFEFFb', '\uFEFFb\n'],
  ['removes every line', 'a\nb\n', '-a\n-b', ''],
  ['takes lines that look like markers', '@@\n*** End Patch\n', ' @@\n-*** End Patch\n+$&', '@@\n$&\n'],
  ["takes Codex's markers", 'a\n', '*** Begin Patch\n*** Update File: f\n@@\n-a\n+b\n@@\n*** End Patch\n', 'b\n'],
  ['keeps an empty last line as context where it fits', 'x\ny\nx\n\nz', '-x\n+X\n\n', 'x\ny\nX\n\nz'],
  ['matches a decomposed accent, and keeps it', 'cafe\u0301\nx\n', ' caf\u00e9\n-x\n+y', 'cafe\u0301\ny\n'],
  ['matches odd and invisible spaces', 'a\u00a0b\nx\u200by\n', ' a b\n-xy\n+z', 'a\u00a0b\nz\n'],
  ['matches typographic quotes and dashes', "“a” – b\nit's\n", ' "a" - b\n-it’s\n+‘c’', '“a” – b\n‘c’\n'],
  ['matches an anchor that looks the same', 'x\n“g”\nx\n', '@@ "g"\n-x\n+y', 'x\n“g”\ny\n'],
  ['matches a repeated anchor that looks the same', '“g”\nx\n', '@@ "g"\n "g"\n-x\n+y', '“g”\ny\n'],
  ['prefers a trimmed match to one that looks the same', 'a–b\n a-b\n', '-a-b\n+y', 'a–b\ny\n'],
  ['prefers it to one at the end too', 'a-b\na–b\n', '-a-b\n+y\n*** End of File', 'y\na–b\n'],
  ['prefers a repeated anchor to one too', 'f\na-b\nf\na–b\n', '@@ f\n f\n-a-b\n+y', 'f\ny\nf\na–b\n'],
  ['keeps the last line end when it adds below it', 'a\nb\n', '@@\n b\n \n+c\n', 'a\nb\n\nc\n'],
  ['keeps it when a later hunk adds below it', 'a\r\n', '-a\n+b\n \n@@\n+c', 'b\r\n\r\nc\r\n'],
  ['does not double it', 'a\n', ' a\n \n+c\n+', 'a\n\nc\n'],
  ['removes the last line end when told to', 'a\n', ' a\n-', 'a'],
  ['reads a diff that begins with a byte order mark', 'a\n', '\uFEFF@@\n-a\n+b\n', 'b\n'],
  ['creates a file from such a diff', '', '\uFEFF+a', 'a'],
  ['adds below the next such anchor without context', 'f\na\nb\nf\nc\n', '-a\n@@ f\n+y', 'f\nb\nf\ny\nc\n'],
  ['adds in place if the anchor is only behind', 'f\na\nb\n', '-a\n@@ f\n+y', 'f\ny\nb\n'],
  ['adds in place right below the anchor', 'f\na\nf\nb\nf\n', '-a\n f\n@@ f\n+y', 'f\nf\ny\nb\nf\n'],
  ['adds in place under the anchor of the hunk before', 'f\na\nb\nf\n', '@@ f\n-a\n@@ f\n+y', 'f\ny\nb\nf\n'],
  ['adds in place if the next anchor matches less well', 'f\na\nb\n f\n', '-a\n@@ f\n+y', 'f\ny\nb\n f\n'],
  ['adds in place if only the inner anchor comes again', 'A\nf\na\nB\nf\n', '-a\n@@ A\n@@ f\n+y', 'A\nf\ny\nB\nf\n'],
  ['looks below an anchor before it looks at it', 'f\nx\n f\n x\n', '@@ f\n f\n-x\n+y', 'f\nx\n f\ny\n'],
  ['changes nothing without a line to add or remove', 'a\nb\n', '@@\n a\n b', 'a\nb\n'],
])('%s', (_, text, diff, expected) => {
  expect(applyDiff(text, diff)).toBe(expected);
});

test.each([
  ['a missing anchor and two matches', 'f\nx\ng\nx\n', '@@ h\n-x\n+y', /more than one place.*anchor "h"/],
  ['a missing anchor and no context', 'a\n', '@@ h\n+y', /more than one place/],
  ['a line that the file lacks', 'a\nb\n', '-a\n@@\n b\n-c', /line 2 of the diff.*no line "c"/],
  ['a gap in the context', 'a\nb\nc\n', ' a\n-c', /do not follow one another/],
  ['hunks out of order', 'a\nb\n', '-b\n@@\n-a', /at line 1, .*order of the file/],
  ['an anchor below its block', 'a\nb\n', '@@ b\n-a', /above its anchor/],
  ['a line without a sign', 'a\n', '@@\n-a\nb', /Line 3 .*"b".*Begin each line/],
  ['a new line without +', '', '+a\nb', /Line 2 .*begin every line with \+/],
  ['a unified header', 'a\n', '--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a', /Leave out the ---/],
  ['a second file', 'a\n', '-a\n*** Update File: g\n-b', /separate call for each file/],
  ['lines after the end', 'a\n', '-a\n*** End of File\n+b', /Line 3 .*follows/],
  ['a hunk that never came', 'a\nb\n', '-a\n@@ b\n', /Line 2 .*No lines follow/],
  ['a hunk that has only empty lines', 'a\nb\n', '-a\n@@ b\n\n\n', /Line 2 .*No lines follow/],
  ['the real fault of a hunk that empty lines follow', 'a\nb\nc', '-b\n@@\n-a\n\n', /at line 1, .*order of the file/],
  ['an empty kept line that the file lacks', 'a\nb', '-a\n \n', /no line ""/],
  ['an empty line inside a new file', '', '\n+a\n\n+b', /Line 3 .*begin every line with \+/],
  ['the line that differs, past one that looks the same', 'a\u00a0b\nc\n', ' a b\n-d', /no line "d"/],
  ['an accent that the file lacks', 'cafe\n', '-caf\u00e9', /no line "café"/],
  ['too many lines', '', '+\n'.repeat(1_000_001), /over 1000000 lines/],
  ['too many lines, the one at the limit being empty', '', `${'+\n'.repeat(1_000_000)}\n+a`, /over 1000000 lines/],
])('tells the model about %s', (_, text, diff, message) => {
  expect(() => applyDiff(text, diff)).toThrow(ToolError);
  expect(() => applyDiff(text, diff)).toThrow(message);
});

describe.each(['\n', '\n\n', '\n\n\n', '\r\n\r\n'])('%j changes nothing', (gap) => {
  test.each([
    ['after a hunk', 'a\nb\nc\n', '@@\n a\n-b\n+B¶', 'a\nB\nc\n'],
    ['after a hunk at the end of the file', 'a\nb', '@@\n-b\n+B¶', 'a\nB'],
    ['around hunks', 'a\nb\nc\nd\n', '¶@@\n-a\n+A¶@@\n-c\n+C¶@@¶', 'A\nb\nC\nd\n'],
    ['around markers', 'a\nb\n', '¶*** Begin Patch¶*** Update File: f¶@@\n-a\n+A¶*** End Patch¶  ', 'A\nb\n'],
    ['around the end of the file', 'x\ny\nx', '-x\n+z¶*** End of File¶  ', 'x\ny\nz'],
    ['around a new file', '', '¶+a\n+b¶', 'a\nb'],
    ['around the markers of a new file', '', '*** Add File: f¶+a\n+¶*** End of File¶*** End Patch¶', 'a\n'],
  ])('%s', (_, text, diff, expected) => {
    expect(applyDiff(text, diff.replaceAll('¶', gap))).toBe(expected);
  });
});

test.each([
  ['on both sides', 'b\nb', '-b¶\n+B¶\n', 'b\nB'],
  ['on a kept line', 'a\nb', '-a\n+A\n b¶', 'A\nb'],
  ['on the old side, which adds the line end', 'a\r\nb', '-b¶\n+b', 'a\r\nb\r\n'],
  ['on the new side, which removes it', 'a\r\nb\r\n', '-b\n+b¶\n\n', 'a\r\nb'],
  ['on a last line that is removed', 'a\nb', ' a\n-b¶', 'a\n'],
  ['on the only line', 'a', '-a¶', ''],
  ['in a new file', '', '+a¶\n', 'a'],
  ['in an empty file', '', '@@ -0,0 +1 @@\n+a¶', 'a'],
  ['in the middle of a file, where it means nothing', 'a\nb\n', '-a\n+A¶', 'A\nb\n'],
])("takes git's note of a missing line end %s", (_, text, diff, expected) => {
  expect(applyDiff(text, diff.replaceAll('¶', '\n\\ No newline at end of file'))).toBe(expected);
});

test("bytes or a missing diff are the caller's mistake", () => {
  expect(() => applyDiff(Buffer.from('a'), '-a')).toThrow(usage(/two strings/));
  expect(() => applyDiff('a', undefined)).toThrow(usage(/two strings/));
});

describe('properties', () => {
  test('a diff between two files turns one into the other, whatever their line ends', () => {
    const edit = fc.record({ sign: fc.constantFrom(' ', ' ', ' ', '-', '+'), text: fc.string({ maxLength: 4 }) });
    const shape = fc.record({ eol: fc.constantFrom('\n', '\r\n'), closed: fc.boolean(), context: fc.nat(2) });
    fc.assert(
      fc.property(fc.array(edit, { maxLength: 40, size: 'max' }), shape, (given, { eol, closed, context }) => {
        const kept = { sign: ' ', text: '' };
        const edits = [kept, kept, ...given].map(({ sign, text }, index) => ({ sign, text: `${text}#${index}` }));
        const without = (sign) =>
          edits.flatMap((each) => (each.sign === sign ? [] : each.text)).join(eol) + (closed ? eol : '');
        const isShown = (index) =>
          edits.slice(Math.max(0, index - context), index + context + 1).some(({ sign }) => sign !== ' ');
        const diff = edits.flatMap(({ sign, text }, index) => {
          if (!isShown(index)) return [];
          if (index === 0) return [sign + text];
          return isShown(index - 1) ? [sign + text] : [`@@ ${edits[index - 1].text}`, sign + text];
        });
        expect(applyDiff(without('+'), diff.join('\n'))).toBe(without('-'));
      }),
      { numRuns: 500 },
    );
  });

  /** The rules as the manual gives them, with no thought for speed. */
  function slowly(lines, hunks) {
    const result = [];
    let cursor = 0;
    for (const [index, { block, lost }] of hunks.entries()) {
      const matches = [(line) => line, (line) => line.trimEnd(), (line) => line.trim()]
        .map((plain) =>
          [...lines.keys()].filter(
            (at) => at >= cursor && block.every((line, offset) => plain(lines[at + offset] ?? '?') === plain(line)),
          ),
        )
        .find((found) => found.length > 0);
      if (!matches) return /does not fit/;
      if (lost && matches.length > 1) return /more than one place/;
      result.push(...lines.slice(cursor, matches[0]), `hunk ${index}`);
      cursor = matches[0] + block.length;
    }
    return [...result, ...lines.slice(cursor)].join('\n');
  }

  test('among lines that repeat, each hunk lands where a plain search puts it', () => {
    const line = fc.constantFrom('a', 'a', 'a', 'b', 'b', 'a ', ' b');
    const hunk = fc.record({ block: fc.array(line, { minLength: 1, maxLength: 5 }), lost: fc.boolean() });
    const file = fc.array(line, { minLength: 1, maxLength: 60, size: 'max' });
    fc.assert(
      fc.property(file, fc.array(hunk, { maxLength: 4 }), (lines, hunks) => {
        const diff = hunks.flatMap(({ block, lost }, index) => [
          lost ? '@@ nowhere' : '@@',
          ...block.map((each) => `-${each}`),
          `+hunk ${index}`,
        ]);
        const apply = () => applyDiff(lines.join('\n'), diff.join('\n'));
        const expected = slowly(lines, hunks);
        if (expected instanceof RegExp) expect(apply).toThrow(expected);
        else expect(apply()).toBe(expected);
      }),
      { numRuns: 2000 },
    );
  });
});

// A search that went back over the file for each line or hunk would need billions of steps for these.
describe('large inputs', () => {
  const count = 50_000;
  const each = (line) => Array.from({ length: count }, (_, index) => line(index)).join('');

  test('a long block that almost matches everywhere', () => {
    const text = `${'a\n'.repeat(count * 3)}b\n`;
    expect(applyDiff(text, `${' a\n'.repeat(count)}-b`) === 'a\n'.repeat(count * 3)).toBe(true);
  });

  test('a line of accents that are out of order', () => {
    const text = `a${'\u0301'.repeat(count * 6)}${'\u0323'.repeat(count * 6)}\n`;
    expect(applyDiff(`${text}“b”\n`, '-"b"') === text).toBe(true);
  });

  test('many hunks that match only loosely, under anchors that are missing', () => {
    const changed = applyDiff(
      each((index) => `  old ${index}\n`),
      each((index) => `@@ nowhere ${index}\n-old ${index}\n+new ${index}\n`),
    );
    expect(changed === each((index) => `new ${index}\n`)).toBe(true);
  });
});
