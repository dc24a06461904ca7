// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Terraform templates
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { lintNewContent } from '../../../cli/terraform/publish-lint.ts';
import { WITHHELD } from '../../../core/checks/sensitive.ts';
import { applyCommand } from '../../../core/terraform/render/advice.ts';
import { installedModules, readConfiguration } from '../../../core/terraform/render/configuration.ts';
import { blocksInUserData, dependenciesOf } from '../../../core/terraform/render/dependencies.ts';
import { loadParser } from '../../../core/terraform/render/hcl.ts';
import { stateLocation } from '../../../core/terraform/render/identity.ts';
import { createMirror } from '../../../core/terraform/render/mirror.ts';
import { probeFiles } from '../../../core/terraform/render/probes.ts';
import { sha256 } from '../../../core/userdata/hash.ts';

function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'render-')));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function read(files, { isOpenTofu = false, root = temporaryFolder() } = {}) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const dataFolder = join(root, '.terraform');
  const installed = installedModules(dataFolder);
  const configuration = readConfiguration(root, installed, isOpenTofu, await loadParser());
  return { root, dataFolder, installed, configuration };
}

const web = (userData) => `resource "aws_instance" "web" {\n  user_data = ${userData}\n}\n`;
const manifest = (Dir) => ({
  '.terraform/modules/modules.json': JSON.stringify({ Modules: [{ Key: 'app', Dir }] }),
});

async function probedUserData(files, options?) {
  const { configuration } = await read(files, options);
  const [probes] = Object.values(probeFiles(configuration.get(''), 'now', 'marker'));
  return (
    probes &&
    JSON.parse(probes).data[0].terraform_remote_state.userdata_drift_aws_instance_web.defaults.user_data
  );
}

test.each([
  [
    'a BOM and CRLF',
    { 'main.tf': `\ufeff${web('<<E\né\nE').replaceAll('\n', '\r\n')}` },
    '${<<E\r\né\r\nE\n}',
  ],
  ['the last override', { 'z.tf': web(1), 'b_override.tf': web(3), 'a_override.tf': web(2) }, '${3\n}'],
  [
    'an override of something else',
    { 'a.tf': web(1), 'override.tf': 'resource "aws_instance" "web" {}' },
    '${1\n}',
  ],
  [
    'an override in JSON',
    { 'a.tf': web(1), 'override.tf.json': '{"resource":[{"aws_instance":{"web":[{"user_data":"a\\\\"}]}}]}' },
    'a\\',
  ],
  [
    'files that Terraform skips',
    { 'a.tf': web(1), 'a.tofu': web(2), '.b.tf': web(3), 'c.tf~': web(4) },
    '${1\n}',
  ],
  ['an override that cannot be read', { 'a.tf': web(1), 'override.tf': 'resource {{' }, undefined],
])('the probe repeats the right text, given %s', async (_, files, expected) => {
  expect(await probedUserData(files)).toBe(expected);
});

test('OpenTofu takes a .tofu file in place of its .tf', async () => {
  const files = { 'a.tf': web(1), 'override.tofu': web(2), 'z_override.tf': web(3), 'z_override.tofu': '' };
  expect(await probedUserData(files, { isOpenTofu: true })).toBe('${2\n}');
});

test.each([
  ['path.cwd', true],
  ['md5(module.app.where)', true],
  ['jsonencode(fileset(path.module, "**"))', true],
  ['templatefile("a", { b = path.cwd })', true],
  ['file("${path.cwd}/a")', false],
  ['basename(abspath(path.root))', false],
  ['module.app.other', false],
])('%s may depend on where the code is: %s', async (userData, expected) => {
  const { configuration } = await read({
    ...manifest('app'),
    'main.tf': `${web(userData)}module "app" { folder = local.here }`,
    'locals.tf.json': '{"locals":{"here":"in ${abspath(path.root)}"}}',
    'app/main.tf': 'output "where" { value = var.folder }\noutput "other" { value = 1 }',
  });
  const declaration = configuration.get('').declarations.get('aws_instance.web');
  expect(dependenciesOf(configuration, '', declaration).usesLocation).toBe(expected);
});

test('the blocks in user data are found through modules, and no others', async () => {
  const { configuration } = await read({
    ...manifest('app'),
    'main.tf': `${web('module.app.ip')}module "app" {}`,
    'app/main.tf': `${web(1)}resource "aws_instance" "db" {}\noutput "ip" { value = aws_instance.db[0].private_ip }`,
  });
  expect([...blocksInUserData(configuration)]).toEqual(['module.app.aws_instance.db']);
});

test("a write in the mirror never reaches a linked module, an archive or the backend's settings", async () => {
  const [root, linked] = [temporaryFolder(), temporaryFolder()];
  symlinkSync(linked, join(root, 'app'));
  const written = ['app/main.tf', 'app/build/code.zip', '.terraform/terraform.tfstate'];
  const archive = 'data "archive_file" "code" { output_path = "${path.module}/build/${var.name}.zip" }';
  const files = Object.fromEntries(written.map((path) => [path, archive]));
  const project = await read({ ...files, ...manifest('app'), 'main.tf': 'module "app" {}' }, { root });
  const mirror = createMirror(temporaryFolder(), project);

  mirror.write(join(root, written[0]), 'changed');
  for (const path of written) writeFileSync(mirror.pathOf(join(root, path)), 'changed');
  expect(written.map((path) => readFileSync(join(root, path), 'utf8'))).toEqual([archive, archive, archive]);
});

test.each([
  ['local.zip', 'app/out/code.zip'],
  ['"${local.build}/${each.key}.jar"', 'app/out/a.jar'],
  ['"${abspath(path.root)}/${var.folder}/code.zip"', 'out/code.zip'],
])('an archive at %s is written in the mirror', async (path, written) => {
  const project = await read({
    ...manifest('app'),
    [written]: 'old',
    'main.tf': 'module "app" {}',
    'app/main.tf': `data "archive_file" "code" { output_path = ${path} }
      variable "folder" { default = "out" }
      locals {
        build = "\${path.module}/\${var.folder}"
        zip   = "\${local.build}/code.zip"
      }`,
  });
  writeFileSync(createMirror(temporaryFolder(), project).pathOf(join(project.root, written)), 'new');
  expect(readFileSync(join(project.root, written), 'utf8')).toBe('old');
});

test('a state is located alike from any checkout and by any caller, and apart from one that was split off it', () => {
  function locate(folder, backend?) {
    const checkout = temporaryFolder();
    const [root, dataFolder] = [join(checkout, folder), join(checkout, folder, '.terraform')];
    for (const path of [join(checkout, '.git'), dataFolder]) mkdirSync(path, { recursive: true });
    if (backend) writeFileSync(join(dataFolder, 'terraform.tfstate'), JSON.stringify({ backend }));
    return stateLocation({ root, dataFolder });
  }
  const s3 = (config) => ({ type: 's3', config: { bucket: 'state', key: 'web', ...config } });
  const http = (address) => ({ type: 'http', config: { address } });

  expect(locate('web')).toEqual(
    locate('web/.terragrunt-cache/a/b', { type: 'local', config: { path: '/a' } }),
  );
  expect(locate('web')).not.toEqual(locate('db'));
  expect(locate('web', s3({ profile: 'me' }))).toEqual(locate('renamed', s3({ profile: null })));
  expect(locate('web', s3({}))).not.toEqual(locate('web', s3({ key: 'db' })));
  expect(locate('web', http('https://a:b@example.com/web'))).toEqual(
    locate('web', http('https://example.com/web')),
  );
  expect(locate('web', http('https://example.com/web'))).not.toEqual(
    locate('web', http('https://example.com/db')),
  );
});

test("a Terragrunt unit's apply names its folder", () => {
  const unit = { folder: 'live/my web', root: '/', workspace: 'default', variables: [], isTerragrunt: true };
  expect(applyCommand(unit)).toBe("terragrunt apply --working-dir='live/my web'");
});

test('where workspaces are in use, an apply names even the default', () => {
  const project = { folder: '.', workspace: 'default', variables: [], program: { command: 'tofu' } };
  expect(applyCommand({ ...project, usesWorkspaces: true })).toBe('TF_WORKSPACE=default tofu apply');
  expect(applyCommand({ ...project, usesWorkspaces: false })).toBe('tofu apply');
});

test('user data that is bound already is not linted again, so --force is needed only once', async () => {
  const bytes = Buffer.from('\n#!/bin/sh\n');
  const instances = ['i-1', 'i-2', 'i-3'].map((id) => ({
    id,
    address: id,
    wanted: { bytes, sensitive: false },
  }));
  const sets = [{ body: { bindings: { 'i-1': { hash: sha256(bytes) }, 'i-2': { hash: 'another' } } } }];
  expect(await lintNewContent(instances, { sets })).toMatchObject([
    { severity: 'error', addresses: ['i-2', 'i-3'] },
  ]);
});

test('the lint quotes nothing of a new instance at an address that was sensitive', async () => {
  const wanted = { bytes: Buffer.from('#cloud-config\nhush: 1\n'), sensitive: false };
  const sets = [{ body: { bindings: { 'i-old': { address: 'aws_instance.db', sensitive: true } } } }];
  const said = async (address) =>
    JSON.stringify(await lintNewContent([{ id: 'i-new', address, wanted }], { sets }));
  expect(await said('aws_instance.web')).not.toContain(WITHHELD);
  expect(await said('aws_instance.db')).toContain(WITHHELD);
});
