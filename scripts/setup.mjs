// Usage: node scripts/setup.mjs [--no-moto] COMMAND [ARGUMENT...]
// Installs what is missing into .tools and node_modules, then runs the command with those tools.
// Plain JavaScript with no imports from npm: it runs first, on whatever Node the host has.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { micromamba } from './micromamba.mjs';
import { ensureInstalled, pipInstall, ROOT, succeeds, TOOLS } from './tools.mjs';

const MOTO_VERSION = '5.1.22';
const MOTO_EXTRAS = ['flask', 'flask-cors', 'time-machine'];

function ensureNode() {
  // From 22.18 on, Node runs TypeScript as it is.
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major > 22 || (major === 22 && minor >= 18)) return;
  const folder = join(TOOLS, 'node');
  ensureInstalled({
    what: 'Node 24',
    folder,
    version: '24',
    routes: [() => micromamba(folder, ['nodejs=24'])],
    advice: `This is Node ${process.versions.node}: install Node 24 or micromamba, then try again.`,
  });
  process.env.PATH = join(folder, 'bin') + delimiter + process.env.PATH;
}

function ensurePackages() {
  ensureInstalled({
    what: 'the npm packages',
    folder: join(ROOT, 'node_modules'),
    version: createHash('sha256')
      .update(readFileSync(join(ROOT, 'package-lock.json')))
      .digest('hex'),
    routes: [
      () =>
        succeeds('npm', [
          'ci',
          '--ignore-scripts',
          '--include=dev',
          '--include=optional',
          '--include=peer',
          '--no-audit',
          '--no-fund',
        ]),
    ],
    advice: 'Fix what npm reported above, then try again.',
  });
  process.env.PATH = join(ROOT, 'node_modules', '.bin') + delimiter + process.env.PATH;
}

function ensureMoto() {
  const folder = join(TOOLS, 'moto');
  const requirements = ['--no-compile', `moto[dynamodb,events,s3,ssm]==${MOTO_VERSION}`, ...MOTO_EXTRAS];
  ensureInstalled({
    what: 'moto, the local AWS',
    folder,
    version: [MOTO_VERSION, ...MOTO_EXTRAS].join(' '),
    routes: [
      () => pipInstall('python3', folder, requirements),
      () => micromamba(folder, ['python=3.12', `moto=${MOTO_VERSION}`, 'jsonpath-ng', ...MOTO_EXTRAS]),
    ],
    advice:
      'Install Python 3.10 or later with venv (on Debian: python3-venv), or micromamba, then try again.',
  });
}

const args = process.argv.slice(2);
const needsMoto = args[0] !== '--no-moto';
const [command = 'true', ...commandArgs] = needsMoto ? args : args.slice(1);

try {
  ensureNode();
  ensurePackages();
  if (needsMoto) ensureMoto();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(2);
}
process.exit(spawnSync(command, commandArgs, { cwd: ROOT, stdio: 'inherit' }).status ?? 1);
