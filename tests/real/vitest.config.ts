import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/real/*.test.ts'],
    globalSetup: 'tests/harness/program.ts',
    reporters: 'verbose',
    fileParallelism: false,
    testTimeout: 600_000,
    hookTimeout: 180_000,
  },
});
