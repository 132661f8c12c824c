import { defineConfig } from 'vitest/config';

/** Each file has a script that installs what it needs, and names it. */
export default defineConfig({
  test: {
    include: ['tests/platforms/*.test.ts'],
    testTimeout: 1_800_000,
    hookTimeout: 1_800_000,
    expect: { poll: { timeout: 600_000, interval: 250 } },
  },
});
