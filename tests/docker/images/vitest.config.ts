import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/docker/images/*.test.ts'],
    testTimeout: 1_800_000,
    expect: { poll: { timeout: 120_000, interval: 250 } },
  },
});
