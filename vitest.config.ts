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

/** These replace modules or globals, or measure the heap, so each needs a process to itself. */
const LONERS = [
  'test/{errors,retention}.test.ts',
  'test/agent/{approvals/approval,tools/safety}.test.ts',
  'test/testing/recording-save.test.ts',
  'test/transport/node/mocks.test.ts',
];
const OTHER_SUITES = 'test/{interop,shared,package}/**';

export default defineConfig({
  test: {
    // Many tests wait for sockets and timers, so no core is kept free.
    maxWorkers: '100%',
    projects: [
      {
        ...common,
        test: {
          ...common.test,
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [OTHER_SUITES, ...LONERS],
          // Loading the source again for each file would take longer than the tests do.
          isolate: false,
          unstubGlobals: true,
          typecheck: {
            enabled: true,
            include: ['test/**/*.test-d.ts'],
            exclude: ['test/interop/**'],
            tsconfig: 'test/tsconfig.json',
          },
        },
      },
      { ...common, test: { ...common.test, name: 'isolated', include: LONERS } },
    ],
  },
});
