import { runInNewContext } from 'node:vm';
import { build } from 'esbuild';
import fc from 'fast-check';
import { escapeControls, renderCard } from 'responses-client/cards';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { callViews, resultViews } from '../support/card-views.ts';

const call = { card: 'generic', title: 'tool' };
const draw = (card, options) => renderCard(card, { color: false, ...options }).split('\n');
const textResult = (text) => ({ card: 'generic', content: [{ type: 'text', text }] });
const diffBody = (oldText, newText, options) =>
  draw({ call, result: { card: 'diff', diffs: [{ path: 'a', oldText, newText }] } }, options)
    .slice(2, -1)
    .map((line) => line.slice(2));
const numbered = (count, word) => Array.from({ length: count }, (_, at) => `${word} ${at}\n`).join('');

test.each([
  ['generic', ['┌ Look up', '│ a.ts:3', '│ {"id":7}', '│ From the index', '└']],
  ['terminal', ['┌ $ npm test', '│ Run the tests', '│ in app', '└']],
  ['diff', ['┌ Edit a.ts', '│ a.ts', '│  one', '│ -two', '│ +2', '└']],
])('draws a %s call', (name, lines) => {
  expect(draw({ call: callViews()[name] })).toEqual(lines);
});

test.each([
  ['generic', call, ['┌ Found', '│ Seven', '└']],
  ['exited', callViews().terminal, ['┌ $ npm test', '│ Run the tests', '│ in app', '│ 1 failed', '└ exit 1']],
  ['killed', { card: 'terminal', title: 'make' }, ['┌ Tests', '│ $ make', '└ killed by SIGTERM']],
  ['diff', call, ['┌ tool', '│ b.ts', '│ +new', '└']],
  ['matches', call, ['┌ tool', '│ a.ts', '│  9  TODO', '│ 10  TODO', '└ 2 of 5 matches']],
  ['paths', call, ['┌ tool', '│ a.ts', '└ 1 file']],
  ['read', call, ['┌ tool', '│ a.ts', '│ 2  code', '│ 3  code', '└ lines 2-3 of 8']],
  [
    'sources',
    call,
    ['┌ tool', '│ Yes', '│ Example', '│ https://example.com (2026-01-02)', '│   A page', '└ more sources not listed'],
  ],
  ['fetched', call, ['┌ tool', '│ https://example.com', '└ HTTP 404, cut short']],
])('draws the %s result', (name, call, lines) => {
  expect(draw({ call, result: resultViews()[name] })).toEqual(lines);
});

test.each([{ card: 'generic' }, { card: 'diff', diffs: [] }])('%j replaces the call with the raw result', (result) => {
  const options = { rawOutput: 'Error: denied', isError: true };
  expect(draw({ call: callViews().diff, result }, options)).toEqual(['┌ Edit a.ts', '│ Error: denied', '└ failed']);
});

describe('diffs', () => {
  test('show three lines around each change', () => {
    const before = numbered(100, 'line');
    const body = diffBody(before, before.replace('line 0\n', '').replace('line 99\n', 'end\n'));
    expect(body).toEqual([
      '-line 0',
      ' line 1',
      ' line 2',
      ' line 3',
      '⋮',
      ' line 96',
      ' line 97',
      ' line 98',
      '-line 99',
      '+end',
    ]);
  });

  test.each([
    ['a\r\n', 'b\r\n', ['-a', '+b']],
    ['a\r\n', 'a\n', ['-a␍', '+a']],
    ['a', 'b', ['-a', '+b']],
    ['a\n', 'a', ['-a', '+a', '\\ No newline at end of file']],
    ['a', 'a', ['(no change)']],
    [null, '', ['(empty)']],
    ['a\n', '', ['-a']],
  ])('from %j to %j show line endings only if they changed', (before, after, body) => {
    expect(diffBody(before, after)).toEqual(body);
  });

  test('find one change in a huge file', () => {
    const before = numbered(200_000, 'line');
    expect(diffBody(before, before.replace('line 150000\n', 'new\n')).slice(3, 5)).toEqual(['-line 150000', '+new']);
  });

  test('give up comparing a huge rewrite, and say so', () => {
    const body = diffBody(numbered(200_000, 'old'), numbered(200_000, 'new'), { maxLines: 3 });
    expect(body).toEqual(['(too many changes to compare line by line)', '-old 0', '… more lines not shown']);
  });
});

describe('size', () => {
  test('a long body is cut, and the outcome stays', () => {
    const result = { card: 'terminal', output: numbered(1000, 'line'), exitCode: 2 };
    expect(draw({ call, result }).slice(40)).toEqual(['│ line 39', '│ … more lines not shown', '└ exit 2']);
  });

  test('a body that just fits is whole', () => {
    expect(draw({ call, result: textResult('a\n\nb\n') }, { maxLines: 3 })).toEqual(['┌ tool', '│ a', '│', '│ b', '└']);
  });

  test('a long line is cut between characters', () => {
    const [, line] = draw({ call, result: textResult(`a${'😀'.repeat(1000)}`) });
    expect(line).toBe(`│ a${'😀'.repeat(249)}… (1502 more characters)`);
  });

  test('a call that has no result is drawn whole, whatever its kind', () => {
    const text = `${numbered(100, 'line')}${' '.repeat(1000)}tail`;
    for (const call of Object.values(callViews(text))) {
      expect(draw({ call })).toEqual(draw({ call }, { maxLines: Infinity }));
      expect(draw({ call }).join('\n')).toMatch(/ {1000}tail/);
      expect(draw({ call }, { maxLines: 40 }).join('\n')).not.toMatch(/ {1000}tail/);
    }
  });

  test('Infinity hides no part of a command', () => {
    const title = `${'true\n'.repeat(100)}${' '.repeat(1000)}tail`;
    expect(
      draw({ call: { card: 'terminal', title }, result: { card: 'generic' } }, { maxLines: Infinity }).at(-2),
    ).toMatch(/ {1000}tail$/);
  });

  test.each([0, -1, Number.NaN])('maxLines %d is refused', (maxLines) => {
    expect(() => draw({ call }, { maxLines })).toThrow(expect.objectContaining({ kind: 'usage' }));
  });
});

test.each([
  { isTTY: true, NO_COLOR: undefined, colored: true },
  { isTTY: true, NO_COLOR: '', colored: true },
  { isTTY: true, NO_COLOR: '1', colored: false },
  { isTTY: true, TERM: 'dumb', colored: false },
  { isTTY: false, colored: false },
  { isTTY: false, NO_COLOR: '1', color: true, colored: true },
  { isTTY: true, color: false, colored: false },
])('colour: %j', ({ isTTY, NO_COLOR, TERM = 'xterm', color, colored }) => {
  const original = process.stdout.isTTY;
  onTestFinished(() => void Object.assign(process.stdout, { isTTY: original }));
  process.stdout.isTTY = isTTY;
  vi.stubEnv('NO_COLOR', NO_COLOR);
  vi.stubEnv('TERM', TERM);
  const text = renderCard({ call: callViews().diff }, { color });
  expect([text.includes('\x1b'), text.includes('\x1b[31m-two\x1b[0m')]).toEqual([colored, colored]);
});

describe('control sequences', () => {
  test.each([
    ['\x1b[2J', '␛[2J'],
    ['\x1b]52;c;aGk=\x07', '␛]52;c;aGk=␇'],
    ['\x9b31m\x7f', '<U+009B>31m<U+007F>'],
    ['one\rtwo\b', 'one␍two␈'],
    ['a\u202eb\u2066c\u2028', 'a<U+202E>b<U+2066>c<U+2028>'],
    ['a\r\n\tb\n', 'a\n\tb\n'],
    ['春 שלום 👩‍💻', '春 שלום 👩‍💻'],
  ])('%j is printed as %j', (text, printed) => {
    expect(escapeControls(text)).toBe(printed);
  });

  test("a command's colours are dropped, and its other sequences shown", () => {
    const result = { card: 'terminal', output: '\x1b[1;32mok\x1b[0m\x1b[1A' };
    expect(draw({ call, result })[1]).toBe('│ ok␛[1A');
  });

  test('no field of any card lets one through, or a line out of the frame', () => {
    const unit = fc.constantFrom(...'\x1b[]m1\x07\r\n\b\x9b\x9d\u202e\u2067\u2028\0a');
    fc.assert(
      fc.property(fc.string({ unit }), (text) => {
        for (const call of Object.values(callViews(text))) {
          for (const result of [undefined, ...Object.values(resultViews(text))]) {
            expect(
              draw({ call, result }).filter((line) => !/^[┌│└][^\p{Cc}\p{Bidi_Control}\p{Zl}]*$/u.test(line)),
            ).toEqual([]);
          }
        }
      }),
    );
  });
});

describe('invisible characters', () => {
  const titleOf = (title) => draw({ call: { card: 'generic', title } })[0].slice(2);
  const written = [
    '👩🏽‍💻',
    '❤️‍🔥',
    '🏳️‍🌈',
    '⚠️',
    '1️⃣',
    '🏴\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}',
    'می\u200cخواهم',
    'क्\u200dष',
  ];

  test('every one is drawn as a symbol', () => {
    const all = Array.from({ length: 0xe1000 }, (_, code) => String.fromCodePoint(code));
    const invisible = all.filter((character) => /\p{Default_Ignorable_Code_Point}/u.test(character));
    const symbols = invisible.map((each) => `<U+${each.codePointAt(0).toString(16).toUpperCase().padStart(4, '0')}>`);
    expect(titleOf(invisible.join('a'))).toBe(symbols.join('a'));
    expect(escapeControls(invisible.join('a'))).toBe(symbols.join('a'));
  });

  test.each([
    ['\u200dadmin', '<U+200D>admin'],
    ['😀\ufe0f\ufe0f\ufe01', '😀\ufe0f<U+FE0F><U+FE01>'],
    ['ی\u200c\u200d\u200c', 'ی\u200c<U+200D><U+200C>'],
    ['🏴\u{e0070}\u{e007f}', '🏴<U+E0070><U+E007F>'],
  ])('%j cannot hide beside a character that may have one', (text, drawn) => {
    expect(titleOf(text)).toBe(drawn);
  });

  test.each(written)('%s keeps those that it is written with', (text) => {
    expect(titleOf(text)).toBe(text);
  });

  test.each(written.filter((text) => !text.startsWith('🏴')))('%s keeps them when deltas split it', (text) => {
    const characters = [...text];
    for (const at of characters.keys()) {
      const deltas = [characters.slice(0, at).join(''), characters.slice(at).join('')];
      expect(deltas.map(escapeControls).join('')).toBe(text);
    }
  });
});

test("the entry bundles for a browser and runs without Node's globals", async () => {
  const { outputFiles } = await build({
    entryPoints: ['src/cards/index.ts'],
    bundle: true,
    write: false,
    platform: 'browser',
    globalName: 'cards',
  });
  const item = {
    type: 'apply_patch_call',
    call_id: 'c',
    operation: { type: 'update_file', path: 'a', diff: '-x\n+y' },
  };
  const drawn = runInNewContext(`${outputFiles[0].text}; cards.renderCard(cards.hostedCards([item])[0])`, { item });
  expect(drawn).toBe('┌ Edit a\n│ a\n│ -x\n│ +y\n└');
});
