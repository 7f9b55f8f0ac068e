import { defineConfig } from 'vitest/config';
import { common } from '../../vitest.config.ts';

// These tests read the OpenAPI file and the recordings in ../shared, which are not ours to ship.
export default defineConfig({ ...common, test: { ...common.test, include: ['test/shared/**/*.test.ts'] } });
