import { defineConfig } from 'vitest/config';
import { common } from '../../vitest.config.ts';

export default defineConfig({
  ...common,
  test: {
    ...common.test,
    include: ['test/interop/*.test.ts'],
    globalSetup: ['test/interop/start-servers.ts'],
    fileParallelism: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
