import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'tests/**/*.test.ts'],
    exclude: ['tests/real/**', 'tests/package/**', 'tests/docker/images/**'],
    globalSetup: 'tests/harness/program.ts',
    testTimeout: 90_000,
    hookTimeout: 90_000,
    // Tests spend much of their time waiting for timeouts and restarts.
    maxWorkers: 4,
    expect: { poll: { timeout: 45_000, interval: 25 } },
  },
});
