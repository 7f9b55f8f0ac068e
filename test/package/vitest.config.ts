import { defineConfig } from 'vitest/config';
import { common } from '../../vitest.config.ts';

export default defineConfig({
  ...common,
  test: {
    ...common.test,
    include: ['test/package/*.test.ts'],
    globalSetup: ['test/package/install-tarball.ts'],
    testTimeout: 180_000,
  },
});
