import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import ts from 'typescript';

export const root = resolve(import.meta.dirname, '../..');
export const docs = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md'));
export const pages = ['README.md', ...docs.map((name) => `docs/${name}`)];
export const read = (page) => readFileSync(join(root, page), 'utf8');
export const blocksOf = (page) => [...read(page).matchAll(/^ *```(\w*)\n(.*?)^ *```$/gms)];
export const codeOf = (page) => blocksOf(page).flatMap(([, language, code]) => (language === 'ts' ? [code] : []));
/** The name that a block gives itself in its first line, so that other blocks of its page can import it. */
export const fileNameOf = (code) => /^\/\/ ([\w.-]+\.ts)\n/.exec(code)?.[1];

/** The compiler's complaints about `files` on disk and about `blocks`, which map a made-up path to its code. */
export function complaints(files, blocks) {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile);
  const options = {
    ...ts.parseJsonConfigFileContent(config, ts.sys, root).options,
    moduleDetection: ts.ModuleDetectionKind.Force,
  };
  const host = ts.createCompilerHost(options);
  const { readFile, fileExists } = host;
  host.readFile = (path) => blocks.get(path) ?? readFile(path);
  host.fileExists = (path) => blocks.has(path) || fileExists(path);
  // The folders of made-up paths do not exist, and the compiler would not look inside them.
  host.directoryExists = undefined;
  const paths = [...files, ...blocks.keys()];
  const program = ts.createProgram(paths, options, host);
  return paths.flatMap((path) => {
    const file = program.getSourceFile(path);
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ messageText }) => `${relative(root, path)}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`,
    );
  });
}

/** Whether a block imports a package that only the interop tests install. They compile it. */
export const needsInterop = (code) => /from '@(modelcontextprotocol|ai-sdk)\//.test(code);
