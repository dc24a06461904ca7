import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

/** Suites that need extra programs or many minutes. Each has its own npm script. */
const SLOW_SUITES = ['browser', 'chaos', 'guest', 'package', 'pyyaml', 'remedies', 'terraform', 'upgrade'];

/** A suite that runs the built bundles. */
const builtSuite = (name: string, folders: string[], timeout: number) => ({
  test: {
    name,
    include: folders.map((folder) => `test/${folder}/**/*.test.ts`),
    globalSetup: ['test/support/build.ts'],
    testTimeout: timeout,
    hookTimeout: timeout,
    // `npm pack` builds dist/ again, under any test that runs beside it.
    fileParallelism: name !== 'package',
  },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { name: 'unit', include: ['test/*.test.ts', 'test/core/**/*.test.ts'], testTimeout: MINUTE } },
      builtSuite('e2e', ['cli', 'e2e', 'infra', 'sandbox'], 3 * MINUTE),
      ...SLOW_SUITES.map((name) => builtSuite(name, [name], 30 * MINUTE)),
    ],
  },
});
