import { eagerImports } from './eager-imports.mjs';

/**
 * What every bundle is built with.
 * @type {import('esbuild').BuildOptions}
 */
export const BUNDLE_OPTIONS = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  mainFields: ['module', 'main'],
  minify: true,
  // The SDK tells errors apart by class name.
  keepNames: true,
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  // yaml's Node build is CommonJS, and has debug switches in the environment that would log unmasked content.
  alias: { yaml: './node_modules/yaml/browser/index.js' },
  external: ['aws-cdk-lib', 'constructs', '@aws-cdk/toolkit-lib'],
  plugins: [eagerImports],
  logLevel: 'warning',
};

/**
 * A function is split, so that a cold start does not compile the parsers and the lint before it needs them.
 * @type {import('esbuild').BuildOptions}
 */
export const FUNCTION_OPTIONS = {
  ...BUNDLE_OPTIONS,
  target: 'node24',
  splitting: true,
  entryNames: 'index',
  outExtension: { '.js': '.mjs' },
};
