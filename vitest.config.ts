import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const source = (path: string) => fileURLToPath(new URL(`src/${path}`, import.meta.url));

/** What the unit, shared-data and interop suites have in common. */
export const common = {
  root: fileURLToPath(new URL('.', import.meta.url)),
  resolve: {
    alias: [
      { find: '#function-tool', replacement: source('answer/function-tool.ts') },
      { find: '#platform', replacement: source('transport/node/platform.ts') },
      { find: /^responses-client$/, replacement: source('index.ts') },
      { find: /^responses-client\/(\w+)$/, replacement: source('$1/index.ts') },
    ],
  },
  test: { setupFiles: ['test/support/setup.ts'], unstubEnvs: true, restoreMocks: true, testTimeout: 30_000 },
};

export default defineConfig({
  ...common,
  test: {
    ...common.test,
    include: ['test/**/*.test.ts'],
    exclude: ['test/{interop,shared,package}/**'],
    typecheck: {
      enabled: true,
      include: ['test/**/*.test-d.ts'],
      exclude: ['test/interop/**'],
      tsconfig: 'test/tsconfig.json',
    },
  },
});
