import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // That suite installs from the registry, and has a command of its own.
    exclude: process.env.OUTCRY_TEST_PACKAGE ? [] : ['test/package/**'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 50 } },
  },
});
