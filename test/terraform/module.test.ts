import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import {
  GetObjectCommand,
  GetObjectTaggingCommand,
  ListObjectVersionsCommand,
  PutBucketEncryptionCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { range } from 'es-toolkit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { DEPLOYMENT_PARAMETER } from '../../core/model/deployment.ts';
import { type Sandbox, startSandbox } from '../../sandbox/index.ts';
import { workspace } from './tofu.ts';

const SCRIPT = '#!/bin/sh\r\necho "héllo ✓"\n';
let sandbox: Sandbox;

beforeAll(async () => {
  sandbox = await startSandbox({ transitionMs: 0 });
});
afterAll(() => sandbox.stop());

/** A configuration with one call of the module for each entry. */
async function calling(calls: Record<string, object>, rest: object = {}) {
  const tofu = workspace(sandbox, 'infra/terraform', 'examples');
  const module = Object.fromEntries(
    Object.entries(calls).map(([name, inputs]) => [name, { source: '../', name, ...inputs }]),
  );
  writeFileSync(join(tofu.folder, 'main.tf.json'), JSON.stringify({ module, ...rest }));
  await tofu.run(['get']);
  return tofu;
}

const expression = (hcl: string) => `\${${hcl}}`;

async function published(name: string) {
  const request = new GetObjectCommand({ Bucket: sandbox.deployment.bucket, Key: `desired/${name}` });
  const { Body, Metadata } = await sandbox.client(S3Client).send(request);
  return { bytes: Buffer.from((await Body?.transformToByteArray()) ?? []), metadata: Metadata ?? {} };
}

async function versionsOf(name: string) {
  const request = new ListObjectVersionsCommand({
    Bucket: sandbox.deployment.bucket,
    Prefix: `desired/${name}`,
  });
  return (await sandbox.client(S3Client).send(request)).Versions ?? [];
}

const actionsIn = (plan: string) => JSON.parse(plan).resource_changes.flatMap(({ change }) => change.actions);

test('publishes the bytes that EC2 would store, whichever way they are given', async () => {
  const gzipped = gzipSync(SCRIPT);
  const largest = '#'.repeat(16_384);
  const tofu = await calling(
    {
      text: { user_data: SCRIPT, release: 'Frühling 2.0+1', address: 'aws_instance.web["a b"]' },
      gzipped: { user_data_base64: gzipped.toString('base64') },
      encoded: { user_data: Buffer.from(SCRIPT).toString('base64') },
      largest: { user_data: largest },
      script: { script: expression(`sensitive("${largest}!")`) },
    },
    { output: { tags: { value: expression('module.script.tags') } } },
  );
  await tofu.apply({});

  expect((await published('text')).bytes).toEqual(Buffer.from(SCRIPT));
  expect((await published('gzipped')).bytes).toEqual(gzipped);
  expect((await published('encoded')).bytes).toEqual(Buffer.from(SCRIPT));
  expect((await published('largest')).bytes).toHaveLength(16_384);
  expect((await published('script')).bytes).toHaveLength(16_385);
  expect((await published('text')).metadata).toMatchObject({
    release: encodeURIComponent('Frühling 2.0+1'),
    'terraform-address': encodeURIComponent('aws_instance.web["a b"]'),
  });
  expect(JSON.parse(await tofu.run(['output', '-json', 'tags']))).toEqual({
    'userdata-drift:script': 'script',
  });
});

test("a colleague's plan shows no change, and their new version carries their name", async () => {
  const tofu = await calling({ shared: { user_data: expression('var.text') } }, { variable: { text: {} } });
  const bob = { as: { user: 'bob' } };
  await tofu.apply({ text: '#!/bin/sh\n' });

  expect(actionsIn(await tofu.plan({ text: '#!/bin/sh\n' }, [], bob))).toEqual(['no-op', 'no-op']);

  await tofu.plan({ text: SCRIPT }, [], bob);
  await tofu.run(['apply', 'tfplan'], bob);
  expect(decodeURIComponent((await published('shared')).metadata['published-by'] ?? '')).toMatch(
    /user\/bob$/,
  );
});

test("a provider's default tags stay off the object, and cause no later plan", async () => {
  const tags = Object.fromEntries(range(11).map((index) => [`tag-${index}`, 'value']));
  const tofu = await calling(
    { untagged: { user_data: expression('var.text') } },
    { variable: { text: {} }, provider: { aws: { default_tags: { tags } } } },
  );
  await tofu.apply({ text: '#!/bin/sh\n' });
  await tofu.apply({ text: SCRIPT });

  expect(actionsIn(await tofu.plan({ text: SCRIPT }))).toEqual(['no-op', 'no-op']);
  const request = new GetObjectTaggingCommand({ Bucket: sandbox.deployment.bucket, Key: 'desired/untagged' });
  expect((await sandbox.client(S3Client).send(request)).TagSet ?? []).toEqual([]);
});

test('a module call that waits for another resource keeps the earlier versions', async () => {
  const tofu = await calling(
    { waiting: { user_data: expression('var.text'), depends_on: ['terraform_data.first'] } },
    { variable: { text: {} }, resource: { terraform_data: { first: { input: expression('var.text') } } } },
  );
  await tofu.apply({ text: '#!/bin/sh\n' });
  await tofu.apply({ text: SCRIPT });
  expect(await versionsOf('waiting')).toHaveLength(2);
});

test('a new deployment stops the plan until the module has been taken out of the state', async () => {
  const tofu = await calling({ moved: { user_data: SCRIPT } });
  const pointAt = (bucket: string) =>
    sandbox.sources.putParameter(DEPLOYMENT_PARAMETER, JSON.stringify({ ...sandbox.deployment, bucket }));
  await sandbox.sources.createBucket('earlier');
  await pointAt('earlier');
  await tofu.apply({}).finally(() => pointAt(sandbox.deployment.bucket));

  await expect(tofu.plan({})).rejects.toThrow(/has a new bucket/);
  await tofu.run(['state', 'rm', 'module.moved']);
  await tofu.apply({});
  expect((await published('moved')).bytes).toEqual(Buffer.from(SCRIPT));
});

test('an apply undoes a version that was published by hand, and the plan says so', async () => {
  const tofu = await calling({ rolled: { user_data: SCRIPT } });
  const alice = { as: { user: 'alice' } };
  await tofu.run(['apply', '-auto-approve'], alice);
  const byHand = await sandbox.cli(['publish', 'rolled', '-'], { ...alice, input: '#!/bin/sh\necho fix\n' });
  expect(byHand.code).toBe(0);

  const input = await tofu.plan({}, [], alice);
  const { notes } = (await sandbox.cli(['plan', '--json'], { input })).json();
  await tofu.run(['apply', 'tfplan'], alice);
  expect((await published('rolled')).bytes).toEqual(Buffer.from(SCRIPT));
  expect(notes).toMatchObject([{ kind: 'publish', summary: expect.stringContaining('outside Terraform') }]);
});

test('the publisher policy is enough to publish, plan and destroy', async () => {
  const [home] = sandbox.stacks;
  const { PolicyDocument } = home
    .all('IAM::ManagedPolicy')
    .find(({ Ref }) => Ref === home.outputs().PublisherPolicyArn);
  const pipeline = { as: { user: 'pipeline', policy: PolicyDocument.Statement } };
  const tofu = await calling({ limited: { user_data: expression('var.text') } }, { variable: { text: {} } });
  for (const text of ['#!/bin/sh\n', SCRIPT]) {
    await tofu.run(['apply', '-auto-approve', `-var=text=${text}`], pipeline);
  }
  expect(await versionsOf('limited')).toHaveLength(2);
  await tofu.run(['destroy', '-auto-approve', '-var=text=x'], pipeline);
  expect(await versionsOf('limited')).toEqual([]);
});

test('a bucket with a customer key needs no call to KMS, which the publisher policy would deny', async () => {
  const encryptWith = (ApplyServerSideEncryptionByDefault) =>
    sandbox.client(S3Client).send(
      new PutBucketEncryptionCommand({
        Bucket: sandbox.deployment.bucket,
        ServerSideEncryptionConfiguration: { Rules: [{ ApplyServerSideEncryptionByDefault }] },
      }),
    );
  const KMSMasterKeyID = `arn:aws:kms:${sandbox.region}:123456789012:key/customer`;
  const tofu = await calling({ encrypted: { user_data: SCRIPT } });
  await encryptWith({ SSEAlgorithm: 'aws:kms', KMSMasterKeyID });
  await tofu.apply({}).finally(() => encryptWith({ SSEAlgorithm: 'AES256' }));

  expect(await tofu.run(['show', '-json'])).toContain(KMSMasterKeyID);
  expect(sandbox.calls.filter(({ service }) => service === 'kms')).toEqual([]);
});

test('the tags are known at plan time even when the content is not', async () => {
  const tofu = await calling(
    { later: { user_data: expression('terraform_data.script.output'), allow: 'restart' } },
    {
      resource: { terraform_data: { script: { input: SCRIPT } } },
      output: { tags: { value: expression('module.later.tags') } },
    },
  );
  const { output_changes } = JSON.parse(await tofu.plan({}));
  expect(output_changes.tags.after).toEqual({
    'userdata-drift:desired': 'later',
    'userdata-drift:allow': 'restart',
  });
});

test('an instance in another Region publishes to the home Region through a provider alias', async () => {
  const tofu = await calling(
    { abroad: { user_data: SCRIPT, providers: { aws: 'aws.home' } } },
    { provider: { aws: [{ region: 'eu-west-1' }, { alias: 'home', region: sandbox.region }] } },
  );
  await tofu.apply({});
  expect((await published('abroad')).bytes).toEqual(Buffer.from(SCRIPT));
});

test.each([
  ['a name with a dot segment', { name: 'web/../db', user_data: SCRIPT }, /Use up to 200 letters/],
  ['a name with an empty segment', { name: 'web/', user_data: SCRIPT }, /Use up to 200 letters/],
  ['an unknown allow level', { user_data: SCRIPT, allow: 'all' }, /Use run, restart or replace/],
  ['empty content', { user_data: '' }, /Set exactly one/],
  ['content that is only a line break', { user_data: '\n' }, /Set exactly one/],
  ['a script over 1 MiB', { script: expression('format("#%01048576d", 0)') }, /at most 1 MiB/],
  ['a release too long for S3', { user_data: SCRIPT, release: 'é'.repeat(400) }, /Shorten release/],
  ['two contents', { user_data: SCRIPT, script: SCRIPT }, /Set exactly one/],
  ['text given as base64', { user_data_base64: SCRIPT }, /is not base64/],
  ['user data over 16 KB', { user_data: 'é'.repeat(8193) }, /at most 16,384 bytes/],
])('refuses %s before anything is applied', async (_, inputs, message) => {
  await expect(calling({ bad: inputs }).then((tofu) => tofu.plan({}))).rejects.toThrow(message);
});
