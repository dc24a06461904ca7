// Builds dist/: one bundle per function, the CLI, the construct, the JSON Schema and the third-party notices.
// --types adds declarations.
// Plain JavaScript, because npm runs it on the user's own Node when installing from git.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { BUNDLE_OPTIONS, FUNCTION_OPTIONS } from './bundle-options.mjs';
import { bundledFiles, writeNotices } from './notices.mjs';
import { oneStartChunk } from './one-start-chunk.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

/** @type {import('esbuild').BuildOptions} */
const construct = {
  ...BUNDLE_OPTIONS,
  target: 'node20',
  entryPoints: ['infra/index.ts'],
  external: [...(BUNDLE_OPTIONS.external ?? []), 'zod'],
  minify: false,
};

/** The HCL parser, which the CLI loads from beside its bundle. */
const WASM_FILES = [
  'node_modules/web-tree-sitter/web-tree-sitter.wasm',
  'node_modules/@tree-sitter-grammars/tree-sitter-hcl/tree-sitter-hcl.wasm',
];

/** Writes bundles, and returns the files that went into each. @param {import('esbuild').BuildOptions} options */
const bundle = async (options) => bundledFiles((await build({ ...options, metafile: true })).metafile);

/** The schema's module is bundled before it is imported, because the user's Node may not run TypeScript. */
async function writeJsonSchema() {
  const outfile = resolve('dist/schema.mjs');
  await build({
    ...BUNDLE_OPTIONS,
    target: 'node20',
    entryPoints: ['infra/config/json-schema.ts'],
    outfile,
  });
  const { jsonSchema } = await import(pathToFileURL(outfile).href);
  rmSync(outfile);
  writeFileSync('dist/schema.json', `${JSON.stringify(jsonSchema(), null, 2)}\n`);
}

function writeDeclarations() {
  const tsc = fileURLToPath(new URL('bin/tsc', import.meta.resolve('typescript/package.json')));
  rmSync('dist/types', { recursive: true, force: true });
  execFileSync(process.execPath, [tsc, '--project', 'infra/tsconfig.types.json'], { stdio: 'inherit' });
}

/** Each function is uploaded without the rest of the package, so it has its own chunks and notices. @param {string} name */
async function bundleFunction(name) {
  const outdir = join('dist/lambdas', name);
  const entryPoint = `lambdas/${name}.ts`;
  const plugins = [...(FUNCTION_OPTIONS.plugins ?? []), oneStartChunk(entryPoint)];
  const chunks = await bundle({ ...FUNCTION_OPTIONS, entryPoints: [entryPoint], plugins, outdir });
  writeNotices(
    outdir,
    chunks.flatMap(([, files]) => files),
  );
  return chunks;
}

async function writeBundles() {
  const functions = readdirSync('lambdas').flatMap((file) =>
    file.endsWith('.ts') ? basename(file, '.ts') : [],
  );
  // Chunk names change with their content. Every other file is overwritten in place.
  for (const folder of ['dist/cli', 'dist/lambdas']) rmSync(folder, { recursive: true, force: true });
  const [lambdas, cli, esm, commonJs] = await Promise.all([
    Promise.all(functions.map(bundleFunction)).then((all) => all.flat()),
    // Split, so that a command loads only what it uses.
    bundle({
      ...BUNDLE_OPTIONS,
      target: 'node20',
      entryPoints: ['cli/main.ts'],
      outdir: 'dist/cli',
      splitting: true,
    }),
    bundle({ ...construct, outfile: 'dist/infra/index.js' }),
    // The apps that `cdk init` writes are CommonJS, and so are their Jest tests.
    bundle({
      ...construct,
      format: 'cjs',
      outfile: 'dist/infra/index.cjs',
      banner: { js: "const __fileUrl = require('node:url').pathToFileURL(__filename).href;" },
      define: { 'import.meta.url': '__fileUrl' },
    }),
    writeJsonSchema(),
  ]);
  for (const script of ['linux.sh', 'windows.ps1']) {
    for (const folder of ['cli', 'infra'])
      copyFileSync(`infra/document/${script}`, `dist/${folder}/${script}`);
  }
  for (const file of WASM_FILES) copyFileSync(file, join('dist/cli', basename(file)));
  mkdirSync('dist/cli/page');
  for (const file of ['lists.js', 'style.css'])
    copyFileSync(`core/report/page/${file}`, `dist/cli/page/${file}`);

  const everything = [...lambdas, ...cli, ...esm, ...commonJs].flatMap(([, files]) => files);
  writeNotices('dist', [...everything, ...WASM_FILES]);
}

/** A hash of every file that the bundles are made from. */
function sourceHash() {
  const hash = createHash('sha256');
  const sources = ['cli', 'core', 'infra', 'lambdas', 'scripts'].flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((file) => /\.(ts|m?js|css|sh|ps1)$/.test(file))
      .map((file) => join(folder, file)),
  );
  for (const file of [...sources.sort(), 'package.json', 'package-lock.json'].filter(existsSync)) {
    hash.update(file).update(readFileSync(file));
  }
  return hash.digest('hex');
}

// The demo and the tests build before each run, and mostly nothing has changed.
const HASH_FILE = 'dist/.built';
const current = sourceHash();
const forRelease = process.argv.includes('--types');
if (forRelease || !existsSync(HASH_FILE) || readFileSync(HASH_FILE, 'utf8') !== current) {
  rmSync(HASH_FILE, { force: true });
  await writeBundles();
  writeFileSync(HASH_FILE, current);
}
if (forRelease) writeDeclarations();
