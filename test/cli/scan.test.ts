import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import {
  EC2Client,
  RunInstancesCommand,
  StopInstancesCommand,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startMoto } from '../../sandbox/index.ts';
import { script } from '../e2e/rows.ts';

const [A, B] = ['a', 'b'].map(script);
const folder = mkdtempSync(join(tmpdir(), 'scan-'));
const ids = {};
let moto;

const options = (region = 'us-east-1') => ({
  region,
  endpoint: moto.url,
  credentials: { accessKeyId: 'x', secretAccessKey: 'x' },
});

function scan(args, env = { AWS_ACCESS_KEY_ID: 'x', AWS_SECRET_ACCESS_KEY: 'x' }) {
  const base = {
    HOME: folder,
    AWS_ENDPOINT_URL: moto.url,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_REGION: 'us-east-1',
  };
  return new Promise((resolve) => {
    execFile(
      process.execPath,
      ['dist/cli/main.js', 'scan', ...args],
      { env: { ...base, ...env } },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

async function launch(name, userData, source, region) {
  const Tags = [
    { Key: 'Name', Value: name },
    ...(source ? [{ Key: 'userdata-drift:desired', Value: source }] : []),
  ];
  const { Instances } = await new EC2Client(options(region)).send(
    new RunInstancesCommand({
      ImageId: 'ami-12345678',
      MinCount: 1,
      MaxCount: 1,
      UserData: userData && Buffer.from(userData).toString('base64'),
      TagSpecifications: [{ ResourceType: 'instance', Tags }],
    }),
  );
  ids[name] = Instances[0].InstanceId;
}

beforeAll(async () => {
  moto = await startMoto();
  const s3 = new S3Client(options());
  await s3.send(new CreateBucketCommand({ Bucket: 'scripts' }));
  await s3.send(new PutObjectCommand({ Bucket: 'scripts', Key: 'web.sh', Body: A }));
  await new SSMClient(options()).send(new PutParameterCommand({ Name: '/web', Value: B, Type: 'String' }));
  await launch('same', A, 's3://scripts/web.sh');
  await launch('gzipped', gzipSync(A), 's3://scripts/web.sh');
  await launch('behind', A, 'ssm:/web');
  await launch('empty', undefined, 'ssm:/web');
  await launch('missing', A, 's3://scripts/gone.sh');
  await launch('untagged\u202e', A);
  await launch('away', B, 's3://scripts/web.sh', 'eu-west-1');
  // Only an instance that has been stopped is looked up in CloudTrail.
  await new EC2Client(options()).send(new StopInstancesCommand({ InstanceIds: [ids.behind] }));
  await launch('gone', B, 's3://scripts/web.sh');
  await new EC2Client(options()).send(new TerminateInstancesCommand({ InstanceIds: [ids.gone] }));
});
afterAll(async () => {
  await moto.stop();
  rmSync(folder, { recursive: true });
});

it('judges several Regions of an unmodified moto, with no deployment and one warning about CloudTrail', async () => {
  const { code, stdout, stderr } = await scan(['--json', '--region', 'us-east-1,eu-west-1']);
  expect(Object.fromEntries(JSON.parse(stdout).instances.map(({ name, status }) => [name, status]))).toEqual({
    same: 'in-sync',
    gzipped: 'in-sync',
    behind: 'outdated',
    empty: 'outdated',
    missing: 'unknown',
    'untagged\u202e': 'unmanaged',
    away: 'outdated',
  });
  expect(stderr.match(/^warning: cloudtrail/gm)).toHaveLength(1);
  expect(code).toBe(1);
});

it('compares with a file, and keeps a tag from driving the terminal', async () => {
  writeFileSync(join(folder, 'a.sh'), A);
  const { code, stdout } = await scan([ids['untagged\u202e'], ids.behind, '--desired', join(folder, 'a.sh')]);
  expect(stdout).toContain('2 instances: 2 in-sync.');
  expect(stdout).not.toContain('\u202e');
  expect(code).toBe(0);
});

it.each([
  ['', /desired file is empty/],
  [`\ufeff${A}`, /desired file: A byte order mark/],
  [Buffer.from(`\ufeff${A}`, 'utf16le'), /desired file: The text is UTF-16/],
  [A, /^(?!.*desired file)/s],
])('says what is wrong with a desired file as it was saved (%#)', async (content, warning) => {
  writeFileSync(join(folder, 'saved.sh'), content);
  expect((await scan([ids.behind, '--desired', join(folder, 'saved.sh')])).stderr).toMatch(warning);
});

it('shows a shared difference once, and says how many instances were compared', async () => {
  writeFileSync(join(folder, 'b.sh'), B);
  const shared = await scan([ids.same, ids.behind, '--desired', join(folder, 'b.sh'), '--diff']);
  expect(shared.stdout.match(/^\+\+\+ desired/gm)).toHaveLength(1);
  expect((await scan([])).stdout).toContain(
    'Compared 4 of 6 instances with a desired version; 2 not compared',
  );
});

it.each([
  [['--var', 'a=1'], /need --terraform DIR/],
  [['--terraform', '.', '--desired', 'a.sh'], /--terraform or --desired, not both/],
  [['--terraform', join(folder, 'missing')], /is not a folder/],
  [['--terraform', 'infra/terraform'], /Neither terraform nor tofu/],
])('refuses %j', async (args, message) => {
  expect(await scan(args, { PATH: folder })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});

it('exits 2 when it could not tell', async () => {
  expect((await scan([ids.missing])).code).toBe(2);
  expect(await scan([ids.same, 'i-0123456789abcdef0'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('No live instance'),
  });
});

it('explains missing credentials in one line', async () => {
  expect(await scan([], {})).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/^error: No usable AWS credentials.*--profile.*\n$/),
  });
});
