import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { uniq } from 'es-toolkit';
import { build } from 'esbuild';
import { expect, it } from 'vitest';
import { BUNDLE_OPTIONS } from '../../scripts/bundle-options.mjs';

const FUNCTIONS = readdirSync('dist/lambdas');

function packageOf(file) {
  const folder = dirname(file);
  const path = join(folder, 'package.json');
  const manifest = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
  return manifest.name && manifest.version && folder.endsWith(`node_modules/${manifest.name}`)
    ? { ...manifest, folder }
    : packageOf(folder);
}

/** The packages in a bundle by its source map, which the build's own list does not come from. */
async function bundledPackages(entryPoint) {
  const { outputFiles } = await build({
    ...BUNDLE_OPTIONS,
    entryPoints: [entryPoint],
    splitting: true,
    outdir: '.',
    outbase: '.',
    write: false,
    sourcemap: 'external',
    sourcesContent: false,
    minify: false,
  });
  const files = outputFiles
    .filter(({ path }) => path.endsWith('.map'))
    .flatMap(({ path, text }) => JSON.parse(text).sources.map((source) => resolve(dirname(path), source)))
    .filter((file) => file.includes('node_modules'));
  return uniq(uniq(files).map((file) => packageOf(file).folder)).map((folder) =>
    packageOf(join(folder, '_')),
  );
}

function expectCredit(folder, packages) {
  const sections = readFileSync(join(folder, 'THIRD_PARTY_NOTICES.txt'), 'utf8').split(/^={80}$/m);
  expect(packages.length).toBeGreaterThan(20);
  for (const { name, version, license, folder } of packages) {
    const section = sections.find((text) => text.includes(`\n${name} ${version} (${license})\n`));
    expect(section ?? 'It is not credited', name).toMatch(/permission|redistribution|apache license/i);
    for (const file of readdirSync(folder).filter((file) => /^(license|notice)/i.test(file))) {
      expect(section, name).toContain(readFileSync(join(folder, file), 'utf8').trim());
    }
  }
}

it.each(FUNCTIONS)(
  'credits each package in %s, beside that function and in the whole package',
  async (name) => {
    const packages = await bundledPackages(`lambdas/${name}.ts`);
    expectCredit(`dist/lambdas/${name}`, packages);
    expectCredit('dist', packages);
  },
);

it('credits each package in the CLI and the construct, and those of the WebAssembly files', async () => {
  const copied = ['web-tree-sitter', '@tree-sitter-grammars/tree-sitter-hcl'].map((name) =>
    packageOf(resolve('node_modules', name, 'package.json')),
  );
  expect(readdirSync('dist/cli').filter((file) => file.endsWith('.wasm'))).toHaveLength(copied.length);
  const bundled = [...(await bundledPackages('cli/main.ts')), ...(await bundledPackages('infra/index.ts'))];
  expectCredit('dist', [...bundled, ...copied]);
});
