import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { defineConfig } from 'tsup';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const subpaths = Object.keys(manifest.exports)
  .filter((path) => path !== '.' && path !== './package.json')
  .map((path) => path.slice('./'.length));

const publicEntries: Record<string, string> = {
  index: 'src/index.ts',
  ...Object.fromEntries(subpaths.map((name) => [name, `src/${name}/index.ts`])),
};

/**
 * esbuild makes a chunk for each set of entries that shares some code, and Node takes as long to find and link a chunk
 * as to compile 15 KB. So each of these entries is made to import more than it uses, which keeps that code in one piece.
 */
const KEPT_TOGETHER = [
  {
    // These are only ever loaded beside the root entry.
    entries: [
      ...subpaths.filter((name) => !['stream', 'cards', 'page'].includes(name)).map((name) => publicEntries[name]),
      'src/cli/main.ts',
      'src/client/parse/parse-attempt.ts',
    ],
    imports: [publicEntries.index],
  },
  {
    // The root entry loads these, so they take only what lies beneath it.
    entries: [
      'src/transport/node/platform.ts',
      'src/transport/platform-web.ts',
      'src/answer/function-tool.ts',
      'src/schema/prepare.ts',
    ],
    imports: [
      publicEntries.stream,
      'src/transport/connection-error.ts',
      'src/schema/partial/partial-reader.ts',
      'src/protocol/calls.ts',
    ],
  },
  { entries: [publicEntries.cards], imports: ['src/core/abort.ts', 'src/core/queue.ts'] },
];

/**
 * `npm ci` in a clone builds too, and the declarations take most of that time. Only the package's users need them, and
 * they get them from `npm run build`, `npm pack` or their own install.
 */
const isOwnInstall = process.env.npm_command === 'ci' && process.env.INIT_CWD === process.cwd();

export default defineConfig({
  entry: {
    ...publicEntries,
    cli: 'src/cli/main.ts',
    'function-tool': 'src/answer/function-tool.ts',
    'platform-node': 'src/transport/node/platform.ts',
    'platform-web': 'src/transport/platform-web.ts',
  },
  dts: isOwnInstall ? false : { entry: publicEntries },
  format: ['esm', 'cjs'],
  target: 'node20',
  // Shared chunks give every entry the same error class.
  splitting: true,
  clean: true,
  esbuildPlugins: [
    {
      name: 'keep-chunks-together',
      setup(build) {
        build.onLoad({ filter: /\.ts$/ }, ({ path }) => {
          const group = KEPT_TOGETHER.find(({ entries }) => entries.some((entry) => resolve(entry) === path));
          const added = group?.imports.map((each) => `\nexport {} from ${JSON.stringify(resolve(each))};`);
          return added && { contents: readFileSync(path, 'utf8') + added.join(''), loader: 'ts' };
        });
      },
    },
  ],
  plugins: [
    {
      // esbuild imports some chunks only for their effects. They have none, as "sideEffects" in package.json says,
      // and a user's bundler warns of each such import.
      name: 'drop-bare-chunk-imports',
      renderChunk: (code) => ({ code: code.replace(/^import "\.\/chunk-\w+\.c?js";\n/gm, '') }),
    },
    {
      // esbuild renames a class that mentions itself, and Node would then log "_ResponsesError".
      name: 'restore-class-names',
      renderChunk(code) {
        const names = [...code.matchAll(/\b(\w+) = class _\1\b/g)].map(([, name]) => name);
        return { code: names.reduce((text, name) => text.replace(new RegExp(`\\b_${name}\\b`, 'g'), name), code) };
      },
    },
  ],
  async onSuccess() {
    copyFileSync('src/transport/node/undici.cjs', 'dist/undici.cjs');
    copyFileSync('src/answer/function-tool-on-demand.cjs', 'dist/function-tool-on-demand.cjs');
    // Without it, a bundler that reads dist/ in a checkout would follow our tsconfig's "paths" back into src/.
    writeFileSync('dist/tsconfig.json', '{}\n');
  },
  removeNodeProtocol: false,
  // The first two are left for the user's runtime or bundler to resolve, through "imports" in package.json. The last
  // must stay CommonJS in both builds.
  external: ['#platform', '#function-tool', './undici.cjs'],
  // The few parts of zod that we use load in a fraction of the time that the whole package takes.
  noExternal: ['zod'],
});
