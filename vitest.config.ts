import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: [process.env.OUTCRY_TEST_SLOW ? 'test/**/*.slow.test.ts' : 'test/**/*.test.ts'],
    // These have commands of their own: one installs from the registry, and the others are long runs.
    exclude: [
      ...(process.env.OUTCRY_TEST_PACKAGE ? [] : ['test/package/**']),
      ...(process.env.OUTCRY_TEST_SLOW ? [] : ['**/*.slow.test.ts']),
    ],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 50 } },
  },
});
