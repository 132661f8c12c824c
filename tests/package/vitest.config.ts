import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['tests/package/*.test.ts'], testTimeout: 15 * 60_000, hookTimeout: 120_000 },
});
