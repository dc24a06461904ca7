import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { range, uniq } from 'es-toolkit';
import { build } from 'esbuild';
import { BUNDLE_OPTIONS, FUNCTION_OPTIONS } from '../../scripts/bundle-options.mjs';
import { percentile, type Result, times } from './result.ts';

const RUNS = 21;

/** The medians of two measurements taken in turn, so that a busy moment falls on both. */
function compare(ours: () => number, floor: () => number) {
  const pairs = range(RUNS).map(() => ({ ours: ours(), floor: floor() }));
  const median = (side: 'ours' | 'floor') =>
    percentile(
      pairs.map((pair) => pair[side]),
      0.5,
    );
  const [ms, floorMs] = [median('ours'), median('floor')];
  return {
    ratio: ms / floorMs,
    measured: `${ms.toFixed(0)} ms against ${floorMs.toFixed(0)} ms, ${times(ms / floorMs)}`,
  };
}

function importTime(file: string): number {
  const program =
    'const t = performance.now(); await import(process.argv[1]); console.log(performance.now() - t)';
  const env = { AWS_REGION: 'us-east-1', AWS_EC2_METADATA_DISABLED: 'true' };
  return Number(execFileSync(process.execPath, ['--input-type=module', '--eval', program, file], { env }));
}

/** A bundle that holds the AWS clients that a function's bundle holds, and nothing else. It is split as theirs are. */
async function bundleClients(name: string, outdir: string): Promise<void> {
  const { metafile } = await build({
    ...BUNDLE_OPTIONS,
    entryPoints: [`lambdas/${name}.ts`],
    metafile: true,
    write: false,
  });
  const kept = Object.values(metafile.outputs).flatMap(({ inputs }) =>
    Object.entries(inputs).filter(([, input]) => input.bytesInOutput > 0),
  );
  const exports = kept.flatMap(([path]) => {
    const [, module, client] = /(@aws-sdk\/client-[\w-]+)\/dist-es\/(\w+Client)\.js$/.exec(path) ?? [];
    return module ? [`export { ${client} } from '${module}';`] : [];
  });
  await build({
    ...FUNCTION_OPTIONS,
    stdin: { contents: uniq(exports).join('\n'), resolveDir: process.cwd() },
    outdir,
  });
}

async function coldImport(name: string, folder: string): Promise<Result> {
  const clients = join(folder, name);
  await bundleClients(name, clients);
  const { ratio, measured } = compare(
    () => importTime(resolve('dist/lambdas', name, 'index.mjs')),
    () => importTime(join(clients, 'index.mjs')),
  );
  return {
    measure: `Cold import of \`${name}\``,
    target: 'at most 1.5× its AWS clients alone',
    measured,
    met: ratio <= 1.5,
  };
}

function processTime(args: string[], expectedExit: number): number {
  const started = performance.now();
  const { status } = spawnSync(process.execPath, args);
  if (status !== expectedExit) throw new Error(`node ${args.join(' ')} exited with ${status}`);
  return performance.now() - started;
}

const FORMATS = { scripts: ['#!/bin/bash\n', ''], 'cloud-configs': ['#cloud-config\nruncmd:\n', '  - '] };

function diff([kind, [header, indent]]: [string, string[]], folder: string): Result {
  const files = ['old', 'new'].map((side) => {
    const lines = range(400).map(
      (n) => `${indent}install-step --number ${n} --with ${n % 40 === 0 ? side : 'all'} --quiet\n`,
    );
    const file = join(folder, `${kind}-${side}`);
    writeFileSync(file, `${(header + lines.join('')).slice(0, 16_383)}\n`);
    return file;
  });
  const { ratio, measured } = compare(
    () => processTime(['dist/cli/main.js', 'diff', ...files], 1),
    () => processTime(['-e', '0'], 0),
  );
  return {
    measure: `\`diff\` of two 16 KB ${kind}, whole process`,
    target: 'at most 4× `node -e 0`',
    measured,
    met: ratio <= 4,
  };
}

export async function startup(): Promise<Result[]> {
  const folder = mkdtempSync(join(tmpdir(), 'userdata-drift-bench-'));
  try {
    const results: Result[] = [];
    for (const name of readdirSync('dist/lambdas')) results.push(await coldImport(name, folder));
    return [...results, ...Object.entries(FORMATS).map((format) => diff(format, folder))];
  } finally {
    rmSync(folder, { recursive: true });
  }
}
