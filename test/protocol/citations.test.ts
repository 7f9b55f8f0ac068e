import fc from 'fast-check';
import { citations, citedText, outputFiles } from 'responses-client';
import { describe, expect, test } from 'vitest';
import { safeFilename } from '../../src/protocol/file-names.ts';
import { outputText } from '../../src/protocol/output.ts';

const part = (text, ...annotations) => ({ type: 'output_text', text, annotations });
const message = (...content) => ({ type: 'message', role: 'assistant', content });
const saying = (text, ...annotations) => ({ output: [message(part(text, ...annotations))] });
const page = (url, start_index, end_index, title = 'A page') => ({
  type: 'url_citation',
  url,
  title,
  start_index,
  end_index,
});
const over = (text, span, fields) => ({
  ...fields,
  start_index: text.indexOf(span),
  end_index: text.indexOf(span) + span.length,
});
const found = (file_id, index) => ({ type: 'file_citation', file_id, filename: `${file_id}.pdf`, index });
const made = (file_id, filename) => ({
  type: 'container_file_citation',
  container_id: 'c',
  file_id,
  filename,
  start_index: 0,
  end_index: 0,
});
const spans = ({ output }) => citations({ output }).map(({ start, end }) => outputText(output).slice(start, end));
const URL_A = 'https://a.test/';

describe('citations()', () => {
  test('counts across messages and parts, commentary included, in any script', () => {
    const words = fc.string({ unit: fc.constantFrom('a', ' ', '春', '😀'), maxLength: 5 });
    const messages = fc.array(fc.array(fc.tuple(words, words, words), { maxLength: 3 }), { maxLength: 3 });
    fc.assert(
      fc.property(messages, (all) => {
        const cite = ([a, b, c]) => part(a + b + c, page(URL_A, [...a].length, [...(a + b)].length));
        const output = all.map((parts, index) => ({
          ...message(...parts.map(cite)),
          phase: index ? null : 'commentary',
        }));
        expect(spans({ output })).toEqual(all.flat().map(([, span]) => span));
      }),
    );
  });

  test('notices a server that counts as JavaScript does', () => {
    for (const tail of ['', ' and more']) {
      const text = `😀😀 See [a](${URL_A})${tail}`;
      expect(spans(saying(text, over(text, `[a](${URL_A})`, page(URL_A))))).toEqual([`[a](${URL_A})`]);
    }
  });

  test('keeps every place inside its part, and annotations of any type whole', () => {
    const odd = [page(URL_A, 2, 99), page(URL_A, 3, 1), page(URL_A), found('f', 1), { type: 'acme:note', n: 1 }, null];
    const all = citations({ output: [message(part('Hi. ')), message(part('abcd', ...odd), part('more'))] });
    expect(all.map(({ start, end }) => `${start}-${end}`)).toEqual(['6-8', '7-7', '8-8', '5-5', '8-8']);
    expect(all.at(-1)).toEqual({ type: 'acme:note', n: 1, start: 8, end: 8 });
  });
});

describe('citedText()', () => {
  test('numbers each source once, in reading order, and leaves commentary out', () => {
    const output = [
      { ...message(part('Looking.', found('x', 3))), phase: 'commentary' },
      message(part('One. Two.', made('c1', 'my_plot.png'), found('b', 8), found('a', 3), found('a', 3), found('b', 3))),
      message(part('Three(3).', found('a', 5))),
    ];
    expect(citedText({ output })).toBe(
      'One [1][2]. Two [2].\n\nThree [1] (3).\n\nSources:\n\n1. a.pdf\n2. b.pdf\n3. my_plot.png',
    );
  });

  // Each ^ is the place of a citation, and each | the end of a part.
  test.each([
    ['Run:\n```sh\nnpm i\n```^\nDone.', 'Run:\n```sh\nnpm i\n```\n[1]\nDone.'],
    ['```s^h\nnpm^ i\n`^``', '```sh\nnpm i\n```\n[1]'],
    ['~~~\r\na\r\n~~~^\r\nDone^.', '~~~\r\na\r\n~~~\n[1]\r\nDone [1].'],
    ['````\n```^\n````\nDone.', '````\n```\n````\n[1]\nDone.'],
    ['1. ```\n   a\n   ```^\n2. b', '1. ```\n   a\n   ```\n   [1]\n2. b'],
    ['> ```\n> a\n> ```^', '> ```\n> a\n> ```\n> [1]'],
    ['Run:\n\n^```\na\n```', 'Run: [1]\n\n```\na\n```'],
    ['```\na\n```\n^```\nb\n```', '```\na\n```\n[1]\n```\nb\n```'],
    ['```\n|a^|\n```\nDone.', '```\na\n```\n[1]\nDone.'],
    ['```a```^ and\n```b```', '```a``` [1] and\n```b```'],
  ])('keeps marks out of the code block in %j', (marked, expected) => {
    const parts = marked.split('|').map((each) => {
      const places = [...each.matchAll(/\^/g)].map(({ index }, before) => found('f', index - before));
      return part(each.replaceAll('^', ''), ...places);
    });
    expect(citedText({ output: [message(...parts)] })).toBe(`${expected}\n\nSources:\n\n1. f.pdf`);
  });

  test('is the plain answer when nothing is cited', () => {
    expect(citedText(saying('Hello.'))).toBe('Hello.');
  });

  test.each([
    [`([a.test](${URL_A}))`, 'Yes [1].'],
    [`[[7]](${URL_A})`, 'Yes [1].'],
    [`[says A](${URL_A})`, 'Yes says A [1].'],
    ['(in prose)', 'Yes (in prose) [1].'],
  ])('puts a mark for %s', (span, expected) => {
    const text = `Yes ${span}.`;
    expect(citedText(saying(text, over(text, span, page(URL_A))))).toBe(
      `${expected}\n\nSources:\n\n1. [A page](${URL_A})`,
    );
  });

  test('keeps the words of a link into the sandbox, and drops its address', () => {
    const text = 'Get [the sums](sandbox:/mnt/data/s.csv) now.';
    const response = saying(text, over(text, 'sandbox:/mnt/data/s.csv', made('f', 's.csv')));
    expect(citedText(response)).toBe('Get the sums [1] now.\n\nSources:\n\n1. s.csv');
  });

  test.each([
    [URL_A, 'a](javascript:x) <b>\n# *c* `d`', `[a\\](javascript:x) \\<b\\> # \\*c\\* \\\`d\\\`](${URL_A})`],
    [`${URL_A}a b)(?q=\\`, 'T', `[T](${URL_A}a%20b%29%28?q=%5C)`],
    [URL_A, '1', `[${URL_A}](${URL_A})`],
    ['javascript:alert(1)', '# T', '\\# T'],
    ['data:text/html,<i>', '', 'data:text/html,\\<i\\>'],
  ])('writes the source %s as text, or as a web link', (url, title, line) => {
    expect(citedText(saying('Hi', page(url, 0, 2, title)))).toBe(`Hi [1]\n\nSources:\n\n1. ${line}`);
  });
});

describe('outputFiles()', () => {
  const image = (id, result, output_format) => ({ type: 'image_generation_call', id, result, output_format });
  const plots = (...data) => ({
    type: 'code_interpreter_call',
    id: 'ci',
    container_id: 'c',
    outputs: [
      { type: 'logs', logs: '' },
      ...data.map((each) => ({ type: 'image', url: `data:image/png;base64,${each}` })),
    ],
  });
  const names = (...output) => outputFiles({ output }).map((file) => file.filename);

  test('lists what was made once, and not what was only searched or has failed', () => {
    const cited = part('x', made('f1', 'a.csv'), made('f1', 'a.csv'), found('f2', 0), {
      type: 'file_path',
      file_id: 'f3',
    });
    expect(
      outputFiles({ output: [image('i1', 'AAAA', 'webp'), image('i2', null), image('i3', '/9j/'), message(cited)] }),
    ).toEqual([
      { filename: 'i1.webp', base64: 'AAAA' },
      { filename: 'i3.jpeg', base64: '/9j/' },
      { filename: 'a.csv', file_id: 'f1', container_id: 'c' },
      { filename: 'f3', file_id: 'f3' },
    ]);
  });

  test('lists a chart once, whether it is inline, cited or both', () => {
    const cited = message(part('x', made('cfile_1', 'cfile_1.png')));
    expect(names(plots('AAAA'))).toEqual(['ci-2.png']);
    expect(names(plots(), cited)).toEqual(['cfile_1.png']);
    expect(names(plots('AAAA'), cited)).toEqual(['cfile_1.png']);
    expect(names(plots('AAAA', 'BBBB'), cited)).toEqual(['ci-2.png', 'ci-3.png']);
  });

  test('gives no two files the same name', () => {
    const cited = ['a/p.png', 'p-2.png', 'b/P.png', 'p.png'].map((name, index) => made(`f${index}`, name));
    expect(names(message(part('x', ...cited)))).toEqual(['p.png', 'p-2.png', 'P-3.png', 'p-4.png']);
  });

  test.each([
    ['../../up.txt', 'up.txt'],
    ['C:\\data\\a.txt', 'a.txt'],
    ['..', 'file'],
    ['.env', 'env'],
    ['-rf', 'rf'],
    ['NUL.txt', '_NUL.txt'],
    ['a:b\0\u202e.txt. ', 'a_b__.txt'],
    ['報告 2026.pdf', '報告 2026.pdf'],
    [`${'春'.repeat(300)}.csv`, `${'春'.repeat(66)}.csv`],
  ])('makes a safe name of %j', (given, safe) => {
    expect(names(message(part('x', made('f', given))))).toEqual([safe]);
    expect(safeFilename(safe)).toBe(safe);
  });
});
