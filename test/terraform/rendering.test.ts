// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Terraform templates
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { AutoScalingClient, DeleteAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { mapValues, range } from 'es-toolkit';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { byAddress, startAccount } from './account.ts';
import { projectPath, providerFolder } from './install.ts';
import { workspace } from './tofu.ts';

let account;
beforeAll(async () => {
  account = await startAccount();
});
afterAll(() => account.stop());

function write(tofu, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(tofu.root, path)), { recursive: true });
    writeFileSync(join(tofu.root, path), text);
  }
  return tofu;
}

const project = (files, subfolder = '') => write(workspace(account, undefined, subfolder), files);

/** Makes `init` install the AWS provider as it does for users, with a lock file, but from a local folder. */
function installFromMirror(tofu) {
  const mirror = join(tofu.env.HOME, 'providers');
  const platform = providerFolder('aws');
  const link = join(mirror, 'registry.opentofu.org/hashicorp/aws', ...platform.split('/').slice(-2));
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(platform, link);
  const settings = `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n}\n`;
  writeFileSync(tofu.env.TF_CLI_CONFIG_FILE, settings);
}

const instance = (name, userData, rest = '') => `resource "aws_instance" "${name}" {
  ami           = "ami-12c6146b"
  instance_type = "t3.micro"
  user_data     = "#!/bin/sh\\necho \${${userData}}\\n"
  ${rest}
  lifecycle { ignore_changes = [user_data] }
}
`;

const scan = (tofu, args: string[] = [], options = {}) =>
  account.cli(tofu, ['scan', '--terraform', '.', '--binary', 'tofu', ...args], options);

test('what cannot be rendered is unknown, with its cause, beside what can', async () => {
  const later = {
    clock: 'timestamp()',
    plan_clock: 'plantimestamp()',
    folder: 'path.cwd',
    hashed_folder: 'local.checkout',
    tainted: '1',
    neighbour: 'aws_instance.tainted.private_ip',
    waiting: 'terraform_data.new.output',
    terminated: '1',
    reads_a_file: 'file(format("%s/one", local.here))',
    lists_files: 'length(fileset(path.module, "**/*.sh"))',
  };
  const names = [...Object.keys(later), 'removed', 'unparsed'];
  const tofu = project({ 'main.tf': names.map((name) => instance(name, '1')).join('') });
  await tofu.apply({});
  await tofu.run(['taint', 'aws_instance.tainted']);
  const { resources } = JSON.parse(readFileSync(join(tofu.folder, 'terraform.tfstate'), 'utf8'));
  await account.ec2.terminate(resources.find(({ name }) => name === 'terminated').instances[0].attributes.id);
  write(tofu, {
    one: '1',
    'scripts/boot/a.sh': '',
    'off.tf': `resource "aws_instance" "off" {
      user_data = var.nothing.name
      ami       = "ami-12c6146b"
      instance_type = "t3.micro"
      lifecycle { enabled = var.nothing != null }
    }`,
    'main.tf': Object.entries(later)
      .map(([name, value]) => instance(name, value))
      .join(''),
    'more.tf': `variable "nothing" {
        type    = object({ name = string })
        default = null
      }
      resource "terraform_data" "new" { input = 1 }
      locals {
        here     = abspath(path.module)
        checkout = md5(local.here)
      }`,
    'odd.tf': instance('unparsed', '1', 'root_block_device { volume_size = 1e2 }'),
  });

  const result = await scan(tofu, ['--json']);
  const { instances, warnings, compared } = result.json();
  const unknown = (cause) => ['unknown', false, expect.stringContaining(cause)];
  expect(byAddress(instances, (each) => [each.status, each.compared, each.reason])).toEqual({
    'aws_instance.clock': unknown('calls timestamp()'),
    'aws_instance.plan_clock': unknown('calls plantimestamp()'),
    'aws_instance.folder': unknown('path.cwd'),
    'aws_instance.hashed_folder': unknown('abspath()'),
    'aws_instance.tainted': unknown('It is tainted'),
    'aws_instance.neighbour': unknown('uses aws_instance.tainted (tainted)'),
    'aws_instance.waiting': unknown('uses terraform_data.new'),
    'aws_instance.removed': unknown('the code does not declare it'),
    'aws_instance.unparsed': unknown('cannot read'),
    'aws_instance.reads_a_file': ['in-sync', true, expect.any(String)],
    'aws_instance.lists_files': ['in-sync', true, expect.any(String)],
  });
  expect(warnings).toEqual([expect.stringMatching(/aws_instance.terminated .* is not live in us-east-1/)]);
  expect({ code: result.code, compared }).toEqual({ code: 2, compared: 2 });
});

test('an initialized folder is read with the program that initialized it, while another holds the lock', async () => {
  const s3 = account.world.client(S3Client);
  await s3.send(new CreateBucketCommand({ Bucket: 'state' }));
  const code = (release) => `${instance('web', release)}
    terraform {
      backend "s3" {
        bucket         = "state"
        key            = "web"
        use_path_style = true
        use_lockfile   = true
      }
    }`;
  const tofu = project({ 'main.tf': code('1') });
  installFromMirror(tofu);

  const uninitialized = await scan(tofu);
  expect(uninitialized).toMatchObject({ code: 2, stderr: expect.stringContaining('Run "tofu init" in .') });
  await tofu.run(['init']);
  await tofu.apply({});
  write(tofu, { 'main.tf': code('2') });
  await s3.send(new PutObjectCommand({ Bucket: 'state', Key: 'web.tflock', Body: '{"ID":"another"}' }));

  account.world.gateway.calls.length = 0;
  const misspelt = await scan(tofu, [], { env: { TF_WORKSPACE: 'prd' } });
  expect(misspelt).toMatchObject({ code: 2, stderr: expect.stringContaining('has no workspace "prd"') });
  const { code: exitCode, stdout, stderr } = await account.cli(tofu, ['scan', '--terraform', '.', '--diff']);
  expect(stderr).toContain('with OpenTofu');
  expect(stdout).toMatch(/^aws_instance\.web \(i-\w+\)\n.*-echo 1\n\+echo 2\n/s);
  expect(stdout).toContain('Compared 1 of 1 instance with the code in . (workspace default).');
  expect(stdout).toContain('  tofu apply -replace=aws_instance.web\n');
  expect(exitCode).toBe(1);
  expect(account.world.gateway.calls.filter(({ action }) => /^(Put|Delete|Create)/.test(action))).toEqual([]);
});

test("a plan's -replace is no clean bill for an instance whose user data names the replaced one", async () => {
  const tofu = project({ 'main.tf': instance('db', '1') + instance('web', 'aws_instance.db.private_ip') });
  await tofu.apply({});
  const input = await tofu.plan({}, ['-replace=aws_instance.db']);
  const args = ['plan', '--terraform', '.', '--binary', 'tofu', '--fail-on', 'outdated', '--json'];
  const result = await account.cli(tofu, args, { input });
  expect(result.json().notes).toMatchObject([
    {
      address: 'aws_instance.web',
      kind: 'unknown',
      summary: expect.stringContaining('uses aws_instance.db'),
    },
  ]);
  expect(result.code).toBe(2);
});

test('a group that is not live is no clean fleet, and an empty one is', async () => {
  const tofu = project({
    'main.tf': `resource "aws_launch_template" "idle" {
        image_id      = "ami-12c6146b"
        instance_type = "t3.micro"
      }
      resource "aws_autoscaling_group" "idle" {
        name               = "idle"
        availability_zones = ["us-east-1a"]
        min_size           = 0
        max_size           = 1
        launch_template { id = aws_launch_template.idle.id }
      }`,
  });
  await tofu.apply({});
  expect(await scan(tofu)).toMatchObject({ code: 0 });
  await account.world
    .client(AutoScalingClient)
    .send(new DeleteAutoScalingGroupCommand({ AutoScalingGroupName: 'idle' }));
  expect(await scan(tofu)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('aws_autoscaling_group.idle (idle) is in the state, but is not live'),
  });
});

test('files saved with a BOM and CRLF render the bytes that were applied', async () => {
  const files = {
    'main.tf': `variable "a" {}\nvariable "b" {}\n${instance('native', '<<-E\n  é ${var.a}\n  E\n')}`,
    'more.tf.json': JSON.stringify(
      {
        resource: {
          aws_instance: { json: { ami: 'ami-12c6146b', instance_type: 't3.micro', user_data: '#!${var.b}' } },
        },
      },
      null,
      2,
    ),
    'a.auto.tfvars': 'a = <<E\none\nE\n',
    'b.tfvars': 'b = "/bin/sh"\n',
  };
  // Terraform refuses a BOM in JSON.
  const saved = (text, name) => (name.endsWith('.json') ? '' : '\ufeff') + text.replaceAll('\n', '\r\n');
  const tofu = project(mapValues(files, saved));
  await tofu.apply({}, '-var-file=b.tfvars');
  const { instances } = (await scan(tofu, ['--var-file', 'b.tfvars', '--json'])).json();
  expect(instances.map(({ hashes }) => hashes.desired === hashes.stored)).toEqual([true, true]);
});

test('under "terragrunt exec" a unit is rendered with its inputs', async () => {
  const unit = (release) => `terraform { source = "../code" }
    inputs = { release = ${release} }
    remote_state {
      backend  = "local"
      generate = { path = "backend.tf", if_exists = "overwrite" }
      config   = { path = "\${get_terragrunt_dir()}/terraform.tfstate" }
    }`;
  const code = `variable "release" { default = 1 }\n${instance('web', 'var.release')}`;
  const tofu = project({ 'code/main.tf': code, 'unit/terragrunt.hcl': unit(1) }, 'unit');
  installFromMirror(tofu);
  const options = { cwd: tofu.folder, env: { ...account.env(), ...tofu.env } };
  const terragrunt = (...args) => promisify(execFile)('terragrunt', args, options).catch((error) => error);
  expect(await terragrunt('apply', '-auto-approve')).not.toBeInstanceOf(Error);
  write(tofu, { 'unit/terragrunt.hcl': unit(2) });

  const cli = [process.execPath, projectPath('dist/cli/main.js')];
  const { stdout, code: exitCode } = await terragrunt(
    'exec',
    '--in-download-dir',
    '--',
    ...cli,
    'scan',
    '--terraform',
    '.',
    '--binary',
    'tofu',
    '--json',
  );
  expect(JSON.parse(stdout).instances).toMatchObject([
    { status: 'outdated', advice: { code: 'terragrunt apply -replace=aws_instance.web' } },
  ]);
  expect(exitCode).toBe(1);
});

describe('the scratch copy', () => {
  /** Starts a scan of a large repository, whose plan waits for ever on a data source. */
  async function stuckScan() {
    const server = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, 'listening');
    const slow = `data "terraform_remote_state" "slow" {
      backend = "http"
      config  = { address = "http://127.0.0.1:${server.address().port}" }
    }`;
    const others = Object.fromEntries(range(500).map((index) => [`app/${index}/file`, '']));
    const tofu = project({ 'infra/main.tf': slow, 'infra/large': '', ...others }, 'infra');
    truncateSync(join(tofu.folder, 'large'), 2 ** 32);
    const env = { ...account.env(), ...tofu.env, TMPDIR: account.temporary };
    const args = [projectPath('dist/cli/main.js'), 'scan', '--terraform', tofu.folder];
    const child = spawn(process.execPath, args, { env, stdio: 'ignore' });
    const [request] = await once(server, 'request');
    return { tofu, child, request, scratch: join(account.temporary, readdirSync(account.temporary)[0]) };
  }

  test.each(['SIGINT', 'SIGTERM'])('is private and small, and goes with the plan on %s', async (signal) => {
    const { tofu, child, request, scratch } = await stuckScan();
    expect(statSync(scratch).mode & 0o777).toBe(0o700);
    const copied = execFileSync('find', [scratch, '-type', 'f', '-size', '+1k', '-o', '-path', '*/app/*']);
    expect(String(copied)).toBe('');

    const planEnded = new Promise((resolve) => request.socket.on('close', resolve));
    child.kill(signal);
    expect(await once(child, 'exit')).toEqual([null, signal]);
    await planEnded;
    expect(readdirSync(account.temporary)).toEqual([]);
    expect(readdirSync(tofu.folder)).toEqual(['large', 'main.tf']);
  });

  test('is removed by the next run after a kill, but not while its own run lives', async () => {
    const { child, scratch } = await stuckScan();
    const other = project({ 'main.tf': '' });
    await scan(other);
    expect(existsSync(scratch)).toBe(true);

    child.kill('SIGKILL');
    await once(child, 'exit');
    await scan(other);
    expect(readdirSync(account.temporary)).toEqual([]);
  });
});

test.each([
  ['a folder with no code', { notes: '' }, [], /has no \.tf files/],
  ['an empty state', { 'main.tf': '' }, [], /\(workspace default\) has no instance/],
  [
    'a module that is not installed',
    { 'main.tf': 'module "a" { source = "./a" }', 'a/a.tf': '' },
    [],
    /Run "tofu init"/,
  ],
  [
    'a mistake in the code',
    { 'main.tf': '\nlocals { a = var.b }' },
    [],
    /main\.tf:2: Reference to undeclared/,
  ],
  ['a variable with no value', { 'main.tf': 'variable "a" {}' }, [], /Pass the --var and --var-file/],
  ['a --var with no name', { 'main.tf': '' }, ['--var', 'a'], /--var takes NAME=VALUE/],
  ['a missing --var-file', { 'main.tf': '' }, ['--var-file', 'a'], /--var-file a is in neither/],
  ['a program that is not there', { 'main.tf': '' }, ['--binary', './tf'], /Pass terraform, tofu or a path/],
  ['a cloud block', { 'main.tf': 'terraform {\ncloud {}\n}' }, [], /uses remote runs/],
  ['the remote backend', { 'a.tf.json': '{"terraform":{"backend":{"remote":{}}}}' }, [], /uses remote runs/],
  ['a Terragrunt unit', { 'terragrunt.hcl': '' }, [], /terragrunt exec --in-download-dir/],
  [
    'code without its Terragrunt inputs',
    { 'terragrunt.hcl': 'inputs = { a = 2 }', 'main.tf': 'variable "a" { default = 1 }' },
    [],
    /terragrunt exec/,
  ],
])('%s exits 2 with the fix', async (_, files, args, message) => {
  expect(await scan(project(files), args)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
  expect(readdirSync(account.temporary)).toEqual([]);
});

test("an errored plan exits 2, and the provider's error gives away no sensitive value", async () => {
  const tofu = project({
    'terraform.tfvars': 'zone = "correct-horse"',
    'main.tf': `variable "zone" { sensitive = true }
      ${instance('long', 'format("%s%020000d", base64encode(var.zone), 0)', 'private_ip = var.zone')}`,
  });
  const { code, stderr } = await scan(tofu);
  expect(stderr).toContain('expected length of user_data');
  expect(stderr).not.toMatch(new RegExp(`correct-horse|${btoa('correct-horse').slice(0, 12)}`));
  expect(code).toBe(2);
});

test('an error masks a sensitive value that was saved with its accents apart', async () => {
  const tofu = project({
    'terraform.tfvars': 'word = "cafe\u0301 au lait"',
    'main.tf': `variable "word" { sensitive = true }
      ${instance('web', 'tonumber(nonsensitive(var.word))')}`,
  });
  const { stderr } = await scan(tofu);
  expect(stderr).toContain('cannot convert "[masked]" to number');
});
