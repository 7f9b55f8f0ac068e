import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const root = resolve(import.meta.dirname, '../..');
const manifest = JSON.parse(readFileSync(resolve(root, 'package.json'), 'utf8'));
const entries = Object.entries(manifest.exports)
  .filter(([, target]) => target.import)
  .map(([subpath, target]) => [manifest.name + subpath.slice(1), resolve(root, target.import.types)]);

const program = ts.createProgram(
  entries.map(([, path]) => path),
  { module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2022, types: [] },
);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });
const original = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const exportsOf = (path) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)));

/** `symbols`, and every declaration of ours that they mention: a user depends on those too. */
function withMentioned(symbols) {
  const found = new Set(symbols);
  const visit = (node) => {
    const symbol = ts.isIdentifier(node) ? checker.getSymbolAtLocation(node) : undefined;
    const declaration = symbol && original(symbol).declarations?.[0];
    const isOurs = declaration?.getSourceFile().fileName.startsWith(`${root}/dist/`);
    if (isOurs && (ts.isSourceFile(declaration.parent) || ts.isVariableDeclaration(declaration)))
      found.add(original(symbol));
    ts.forEachChild(node, visit);
  };
  for (const symbol of found) symbol.declarations.forEach(visit);
  return [...found];
}

const byName = (a, b) => (a.name < b.name ? -1 : 1);
const print = (node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile());

test('the public API is the one in api-report.md (to change it: npm run test:package -- api-report -u)', async () => {
  const lists = entries.map(([name, path]) => {
    const names = exportsOf(path)
      .sort(byName)
      .map((symbol) => `- ${symbol.name}${original(symbol).flags & ts.SymbolFlags.Value ? '' : ' (type)'}`);
    return `## ${name}\n\n${names.join('\n')}\n`;
  });
  const declared = withMentioned(entries.flatMap(([, path]) => exportsOf(path).map(original)));
  const declarations = declared.sort(byName).flatMap((symbol) => symbol.declarations.map(print));
  const report = [
    '# Public API\n\nGenerated from the built declarations.\n',
    ...lists,
    '## Declarations\n\n```ts',
    ...declarations,
    '```\n',
  ];
  await expect(report.join('\n')).toMatchFileSnapshot('api-report.md');
});

test('every export has a doc comment', () => {
  const bare = entries.flatMap(([, path]) =>
    exportsOf(path).filter((symbol) => original(symbol).getDocumentationComment(checker).length === 0),
  );
  expect(bare.map((symbol) => symbol.name)).toEqual([]);
});

test.each(entries)('every value that %s declares exists when it runs', async (_, path) => {
  const declared = exportsOf(path).filter((symbol) => original(symbol).flags & ts.SymbolFlags.Value);
  const module = await import(path.replace('.d.ts', '.js'));
  expect(Object.keys(module).sort()).toEqual(declared.map((symbol) => symbol.name).sort());
});
