import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

/** Suites that need extra programs or many minutes. Each has its own npm script. */
const SLOW_SUITES = [
  'browser',
  'chaos',
  'guest',
  'package',
  'pyyaml',
  'remedies',
  'stories',
  'terraform',
  'upgrade',
];

/** Tools that several of a suite's files need. They are installed once, before any of those files starts. */
const INSTALLERS: Record<string, string[]> = { terraform: ['test/terraform/install.ts'] };

const ONE_FILE_AT_A_TIME = [
  // Its files each install a tool on first use, through micromamba's one package cache.
  'guest',
  // `npm pack` builds dist/ again, under any test that runs beside it.
  'package',
  // It compares running times.
  'terraform',
  // Its files each build the release on first use, into one folder.
  'upgrade',
];

/** A suite that runs the built bundles. */
const builtSuite = (name: string, folders: string[], timeout: number) => ({
  test: {
    name,
    include: folders.map((folder) => `test/${folder}/**/*.test.ts`),
    globalSetup: ['test/support/build.ts', ...(INSTALLERS[name] ?? [])],
    testTimeout: timeout,
    hookTimeout: timeout,
    fileParallelism: !ONE_FILE_AT_A_TIME.includes(name),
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
