import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { blocksOf, complaints, docs, fileNameOf, needsInterop, pages, read, root } from '../support/manual.ts';

test('every code block and every example compiles', { timeout: 180_000 }, () => {
  const blocks = new Map();
  for (const page of pages) {
    for (const [index, [, language, code]] of blocksOf(page).entries()) {
      expect(['ts', 'json', 'sh', 'text', 'toml'], `the language of block ${index + 1} in ${page}`).toContain(language);
      if (language === 'json') JSON.parse(code);
      const path = join(root, `${page}.blocks`, fileNameOf(code) ?? `${index + 1}.ts`);
      if (language === 'ts' && !needsInterop(code)) blocks.set(path, code);
    }
  }
  // An example with packages of its own is compiled by the interop tests, which install them.
  const examples = ts.sys
    .readDirectory(join(root, 'examples'), ['.ts'], ['**/node_modules'])
    .filter((path) => !existsSync(join(root, ...relative(root, path).split(sep).slice(0, 2), 'package.json')));
  blocks.set(join(root, 'canary.ts'), "import { NoSuchExport } from 'responses-client';");
  expect(complaints(examples, blocks)).toEqual([expect.stringMatching(/^canary\.ts/)]);
});

test('no code block leans on a `declare` line, since a reader could not run it', () => {
  const leans = (page) => blocksOf(page).some(([, , code]) => /^\s*(export )?declare /m.test(code));
  expect(pages.filter(leans)).toEqual([]);
});

test.each(pages)('the links in %s lead somewhere', (page) => {
  const anchorsOf = (target) =>
    [...read(target).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const prose = read(page).replace(/```.*?```/gs, '');
  const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README lists every page', () => {
  expect(docs.filter((name) => !read('README.md').includes(`(docs/${name})`))).toEqual([]);
});
