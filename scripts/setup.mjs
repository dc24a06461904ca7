// Usage: node scripts/setup.mjs [--no-moto] COMMAND [ARGUMENT...]
// Installs what is missing into .tools and node_modules, then runs the command with those tools.
// Plain JavaScript with no imports from npm: it runs first, on whatever Node the host has.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { micromamba } from './micromamba.mjs';

const MOTO_VERSION = '5.1.22';
const MOTO_EXTRAS = ['flask', 'flask-cors', 'time-machine'];

const root = fileURLToPath(new URL('..', import.meta.url));
const tools = join(root, '.tools');

/** @param {string} command @param {string[]} args */
const succeeds = (command, args) =>
  spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2] }).status === 0;

/**
 * Tries each route in turn. The stamp is written last, so an interrupted install starts again.
 * @param {{ what: string, folder: string, version: string, routes: (() => boolean)[], advice: string }} tool
 */
function ensure({ what, folder, version, routes, advice }) {
  const stamp = join(folder, '.installed');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === version) return;
  console.error(`Installing ${what} (first run only)`);
  mkdirSync(tools, { recursive: true });
  for (const install of routes) {
    rmSync(folder, { recursive: true, force: true });
    if (install()) return writeFileSync(stamp, version);
  }
  console.error(`Could not install ${what}. ${advice}`);
  process.exit(2);
}

function ensureNode() {
  // From 22.18 on, Node runs TypeScript as it is.
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major > 22 || (major === 22 && minor >= 18)) return;
  const folder = join(tools, 'node');
  ensure({
    what: 'Node 24',
    folder,
    version: '24',
    routes: [() => micromamba(folder, ['nodejs=24'])],
    advice: `This is Node ${process.versions.node}: install Node 24 or micromamba, then try again.`,
  });
  process.env.PATH = join(folder, 'bin') + delimiter + process.env.PATH;
}

function ensurePackages() {
  ensure({
    what: 'the npm packages',
    folder: join(root, 'node_modules'),
    version: createHash('sha256')
      .update(readFileSync(join(root, 'package-lock.json')))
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
  process.env.PATH = join(root, 'node_modules', '.bin') + delimiter + process.env.PATH;
}

function ensureMoto() {
  const folder = join(tools, 'moto');
  const pip = ['install', '--quiet', '--no-compile', '--disable-pip-version-check'];
  ensure({
    what: 'moto, the local AWS',
    folder,
    version: [MOTO_VERSION, ...MOTO_EXTRAS].join(' '),
    routes: [
      () =>
        succeeds('python3', ['-m', 'venv', folder]) &&
        succeeds(join(folder, 'bin', 'pip'), [
          ...pip,
          `moto[dynamodb,events,s3,ssm]==${MOTO_VERSION}`,
          ...MOTO_EXTRAS,
        ]),
      () => micromamba(folder, ['python=3.12', `moto=${MOTO_VERSION}`, 'jsonpath-ng', ...MOTO_EXTRAS]),
    ],
    advice:
      'Install Python 3.10 or later with venv (on Debian: python3-venv), or micromamba, then try again.',
  });
}

const args = process.argv.slice(2);
const needsMoto = args[0] !== '--no-moto';
const [command = 'true', ...commandArgs] = needsMoto ? args : args.slice(1);

ensureNode();
ensurePackages();
if (needsMoto) ensureMoto();
process.exit(spawnSync(command, commandArgs, { cwd: root, stdio: 'inherit' }).status ?? 1);
