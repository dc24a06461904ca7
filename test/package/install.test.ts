import { execFile, execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { EC2Client, RunInstancesCommand } from '@aws-sdk/client-ec2';
import { once } from 'es-toolkit';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { ACCOUNT, startMoto } from '../../sandbox/index.ts';
import { micromamba } from '../../scripts/micromamba.mjs';
import { startCloudFormation } from '../support/cloudformation.ts';
import { useSandbox } from '../support/sandbox.ts';

const root = mkdtempSync(join(tmpdir(), 'userdata-drift-package-'));
let moto;
let instanceId;

/** Runs a program with one Node first on its PATH, and gives its exit code and output. */
function exec(node, cwd, [command, ...args], env = {}) {
  const PATH = dirname(node) + delimiter + process.env.PATH;
  return promisify(execFile)(command, args, { cwd, env: { ...process.env, PATH, ...env } }).then(
    (output) => ({ code: 0, ...output }),
    ({ code, stdout, stderr }) => ({ code, stdout, stderr }),
  );
}

async function succeed(...args) {
  const { code, stdout, stderr } = await exec(...args);
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** A Node of this major version: one on the PATH, or else conda-forge's. */
async function findNode(major) {
  const installed = resolve(`.tools/node-${major}`);
  const folders = [dirname(process.execPath), ...process.env.PATH.split(delimiter), join(installed, 'bin')];
  for (const node of folders.map((folder) => join(folder, 'node')).filter(existsSync)) {
    if ((await succeed(node, root, [node, '--version'])).startsWith(`v${major}.`)) return realpathSync(node);
  }
  if (!micromamba(installed, [`nodejs=${major}`]))
    throw new Error(`Put Node ${major} or micromamba on PATH.`);
  return join(installed, 'bin', 'node');
}

const SOURCES = {
  tarball: once(async () => {
    await succeed(process.execPath, '.', ['npm', 'pack', '--pack-destination', root]);
    return join(
      root,
      readdirSync(root).find((file) => file.endsWith('.tgz')),
    );
  }),
  // A repository of its own, so that uncommitted work is tested too.
  git: once(async () => {
    const repository = join(root, 'repository');
    const listed = await succeed(process.execPath, '.', [
      'git',
      'ls-files',
      '-co',
      '--exclude-standard',
      '-z',
    ]);
    for (const file of listed.split('\0').filter(existsSync)) cpSync(file, join(repository, file));
    const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.com'];
    for (const step of [['init'], ['add', '.'], ['commit', '-qm', 'Test']])
      await succeed(process.execPath, repository, [...git, ...step]);
    return `git+file://${repository}`;
  }),
};

beforeAll(async () => {
  moto = await startMoto();
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
  const launch = new RunInstancesCommand({
    ImageId: 'ami-12345678',
    MinCount: 1,
    MaxCount: 1,
    UserData: btoa('#!/bin/sh\necho old\n'),
  });
  const { Instances } = await new EC2Client({ endpoint: moto.url, region: 'us-east-1', credentials }).send(
    launch,
  );
  instanceId = Instances[0].InstanceId;
});
afterAll(async () => {
  await moto?.stop();
  rmSync(root, { recursive: true, force: true });
});

const APP_BODY = `
const app = new App({ outdir: process.argv[2] });
const stack = new Stack(app, 'Platform', { env: { account: '123456789012', region: 'eu-west-1' } });
new UserdataDrift(stack, 'Drift', { mode: 'remediate', regions: ['us-east-1'] });
app.synth();
`;
const ESM_APP = `import { App, Stack } from 'aws-cdk-lib';\nimport { UserdataDrift } from 'userdata-drift';${APP_BODY}`;
const COMMONJS_APP = `const { App, Stack } = require('aws-cdk-lib');\nconst { UserdataDrift } = require('userdata-drift');${APP_BODY}`;

/** The disk space that a project's packages take, in millions of bytes. */
function megabytes(project) {
  const kibibytes = Number.parseInt(execFileSync('du', ['-sk', join(project, 'node_modules')]), 10);
  return Math.ceil((kibibytes * 1024) / 1e6);
}

const install = (node, project, ...args) =>
  succeed(node, project, ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...args]);

describe.each([
  ['tarball', 20],
  ['tarball', 24],
  ['git', 20],
  ['git', 24],
])('installed from %s on Node %i', (source, major) => {
  const project = join(root, `${source}-${major}`);
  const write = (name, text) => writeFileSync(join(project, name), text);
  const read = (name) => readFileSync(join(project, name), 'utf8');
  let node;

  function cli(...args) {
    const aws = {
      AWS_ENDPOINT_URL: moto.url,
      AWS_REGION: 'us-east-1',
      AWS_PROFILE: undefined,
      AWS_ACCESS_KEY_ID: 'test',
      AWS_SECRET_ACCESS_KEY: 'test',
      AWS_EC2_METADATA_DISABLED: 'true',
    };
    return exec(node, project, ['node_modules/.bin/userdata-drift', ...args], aws);
  }

  beforeAll(async () => {
    node = await findNode(major);
    mkdirSync(project);
    write('package.json', '{}');
    write('old.sh', '#!/bin/sh\necho old\n');
    write('new.sh', '#!/bin/sh\necho new\n');
    await install(node, project, await SOURCES[source]());
  });
  afterAll(() => rmSync(project, { recursive: true, force: true }));

  it('credits the packages in its bundles', () => {
    expect(read('node_modules/userdata-drift/dist/THIRD_PARTY_NOTICES.txt')).toContain('\ncommander ');
  });

  it('runs diff and scan', async () => {
    const diff = await cli('diff', 'new.sh', 'old.sh', '--json');
    expect([diff.code, JSON.parse(diff.stdout).verdict]).toEqual([1, 'different']);
    const scan = await cli('scan', '--desired', 'new.sh', instanceId, '--json');
    expect(JSON.parse(scan.stdout).instances).toMatchObject([{ instanceId, status: 'outdated' }]);
  });

  it('writes a config whose schema is where it says, and deploys as far as the bootstrap', async () => {
    expect((await cli('init', '--yes')).code).toBe(0);
    const [, schema] = read('userdata-drift.yaml').match(/\$schema=(\S+)/);
    expect(JSON.parse(read(schema)).properties).toHaveProperty('mode');
    expect((await cli('deploy', '--yes')).stderr).toContain(
      'npx aws-cdk bootstrap aws://123456789012/us-east-1',
    );
    await succeed(node, project, [node, '--input-type=module', '-e', "import '@aws-cdk/toolkit-lib'"]);
  });

  it.each([
    ['app.mjs', ESM_APP, false],
    ['app.cjs', COMMONJS_APP, true],
  ])("synthesizes in a user's %s, with no Docker", async (name, app, hasFlags) => {
    write(name, app);
    // A new CDK app turns every recommended feature flag on.
    const flags = hasFlags ? read('node_modules/aws-cdk-lib/recommended-feature-flags.json') : '{}';
    const out = `${name}.out`;
    await succeed(node, project, [node, name, out], { PATH: '', CDK_CONTEXT_JSON: flags });
    const files = readdirSync(join(project, out), { recursive: true });
    expect(files).toContain('UserdataDriftForwarder-us-east-1.template.json');
    expect(files.filter((file) => /^asset\.\w+.index\.mjs$/.test(file))).toHaveLength(5);
    expect(files.filter((file) => /^asset\.\w+.THIRD_PARTY_NOTICES\.txt$/.test(file))).toHaveLength(5);
    expect(read(`${out}/Platform.template.json`)).toContain('aws:runShellScript');
    expect(
      JSON.parse(read(`${out}/validation-report.json`)).pluginReports.flatMap(({ violations }) => violations),
    ).toEqual([]);
  });

  it('ships types that catch a wrong prop', async () => {
    const app = ESM_APP.replace('process.argv[2]', "'out'");
    write('good.ts', app);
    write('bad.ts', app.replace("'remediate'", "'repair'"));
    const tsc = [
      resolve('node_modules/.bin/tsc'),
      '--noEmit',
      '--strict',
      '--skipLibCheck',
      '--module',
      'nodenext',
    ];
    const { stdout } = await exec(process.execPath, project, [...tsc, 'good.ts', 'bad.ts']);
    expect(stdout.trim().split('\n')).toEqual([expect.stringMatching(/^bad\.ts.*"repair"/)]);
  });
});

const LIST_UNLOADABLE_CHUNKS = `
for (const file of (await import('node:fs')).readdirSync('.')) {
  if (file.endsWith('.js') && file !== 'main.js') await import('./' + file).catch(() => console.log(file));
}`;

describe('the small and the default install, against a deployment', () => {
  const sb = useSandbox({ config: { mode: 'remediate' } });
  const OMIT = ['--omit=optional', '--omit=peer'];
  const node = process.execPath;
  let cloudFormation;

  async function newProject(name, source, flags) {
    const project = join(root, name);
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), '{}');
    await install(node, project, ...flags, await SOURCES[source]());
    const cli = (command) =>
      exec(node, project, ['node_modules/.bin/userdata-drift', ...command.split(' ')], {
        ...sb.env(),
        AWS_PROFILE: undefined,
        AWS_ENDPOINT_URL_CLOUDFORMATION: cloudFormation.url,
        CDK_VALIDATION: 'false',
        CDK_HOME: join(project, 'cdk'),
      });
    return { project, cli };
  }

  async function expectDeployment(cli) {
    const { code, stderr } = await cli('deploy --yes');
    expect(code, stderr).toBe(0);
    expect(cloudFormation.changes.splice(0)).toEqual(['deploy us-east-1/UserdataDrift']);
  }

  beforeAll(async () => {
    cloudFormation = await startCloudFormation(['us-east-1/UserdataDrift']);
    await sb.sources.createBucket(`cdk-hnb659fds-assets-${ACCOUNT}-us-east-1`, { events: false });
    await sb.sources.putParameter('/cdk-bootstrap/hnb659fds/version', '30');
    await sb.sweep();
  });
  afterAll(() => cloudFormation?.stop());

  it('deploys from the default install', async () => {
    const { project, cli } = await newProject('default', 'tarball', []);
    console.log(`The default install takes ${megabytes(project)} MB`);
    expect((await cli('init --yes')).code).toBe(0);
    await expectDeployment(cli);
  });

  it.each(['tarball', 'git'])(
    'takes at most 40 MB from %s without CDK, and says how to add it',
    async (source) => {
      const { project, cli } = await newProject(`small-${source}`, source, OMIT);
      console.log(`The small install from ${source} takes ${megabytes(project)} MB`);
      expect(megabytes(project)).toBeLessThanOrEqual(40);

      // Each command is a chunk that loads on demand, so loading them all shows that none of the rest needs CDK.
      const chunks = join(project, 'node_modules/userdata-drift/dist/cli');
      const unloadable = await succeed(node, chunks, [
        node,
        '--input-type=module',
        '-e',
        LIST_UNLOADABLE_CHUNKS,
      ]);
      expect(unloadable).toMatch(/^toolkit-\w+\.js\n$/);

      writeFileSync(join(project, 'web.sh'), `#!/bin/sh\necho ${source}\n`);
      const commands = [
        'init --yes',
        'doctor',
        'lint web.sh',
        'diff web.sh web.sh',
        'publish web web.sh',
        'status',
      ];
      for (const command of commands) {
        const { code, stdout, stderr } = await cli(command);
        expect(code, `${command}: ${stdout}${stderr}`).toBe(0);
      }

      const refusals = [await cli('deploy --yes'), await cli('deploy --dry-run'), await cli('destroy --yes')];
      const advice = /\n {2}npm install (@aws-cdk\/toolkit-lib@\S+ aws-cdk-lib@\S+ constructs@\S+)\n$/;
      for (const refusal of refusals)
        expect(refusal).toMatchObject({ code: 2, stderr: expect.stringMatching(advice) });
      expect(cloudFormation.changes).toEqual([]);

      // With the same flags, as in a project whose .npmrc holds them.
      await install(node, project, ...OMIT, ...advice.exec(refusals[0].stderr)[1].split(' '));
      await expectDeployment(cli);
    },
  );
});
