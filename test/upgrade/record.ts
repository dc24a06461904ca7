// Records test/fixtures/format-1 with the release's own sandbox, functions and CLI.
// Usage: node test/upgrade/record.ts CHECKOUT, after `node scripts/setup.mjs node scripts/build.mjs` there.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CloudTrailClient, paginateLookupEvents } from '@aws-sdk/client-cloudtrail';
import { DescribeInstancesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { GetObjectCommand, ListObjectVersionsCommand, S3Client } from '@aws-sdk/client-s3';
import { omit, sortBy } from 'es-toolkit';
import { RELEASE, writeRecording } from './recording.ts';
import { CONFIG, playScenario } from './scenario.ts';

async function objectVersions(sb) {
  const s3 = sb.client(S3Client);
  const Bucket = sb.deployment.bucket;
  const { Versions = [], IsTruncated } = await s3.send(new ListObjectVersionsCommand({ Bucket }));
  assert(!IsTruncated);
  const versions = [];
  // Payloads for guests are left out: they are deleted once a run ends, and nothing reads them back.
  for (const { Key, VersionId, LastModified } of Versions.filter(
    ({ Key }) => !Key.startsWith('runs/'),
  ).reverse()) {
    const { Body, Metadata } = await s3.send(new GetObjectCommand({ Bucket, Key, VersionId }));
    const body = await Body.transformToString();
    versions.push({ key: Key, versionId: VersionId, at: LastModified.getTime(), metadata: Metadata, body });
  }
  return sortBy(versions, ['key', 'at']);
}

async function instances(sb) {
  const { Reservations } = await sb.client(EC2Client).send(new DescribeInstancesCommand({}));
  const existing = Reservations.flatMap(({ Instances }) => Instances).filter(
    ({ State }) => State.Name !== 'terminated',
  );
  return Promise.all(
    existing.map(async (instance) => ({
      id: instance.InstanceId,
      tags: Object.fromEntries(instance.Tags.map(({ Key, Value }) => [Key, Value])),
      state: instance.State.Name,
      stateReason: instance.StateTransitionReason,
      userData: String(await sb.ec2.userData(instance.InstanceId)),
      launchedAt: instance.LaunchTime.getTime(),
      firstLaunchedAt: instance.NetworkInterfaces[0].Attachment.AttachTime.getTime(),
      rootVolumeId: instance.BlockDeviceMappings[0].Ebs.VolumeId,
      profileArn: instance.IamInstanceProfile?.Arn,
      runs: sb.guests.read(instance.InstanceId, 'runs'),
    })),
  );
}

async function trail(sb) {
  const events = [];
  for await (const { Events } of paginateLookupEvents({ client: sb.client(CloudTrailClient) }, {}))
    events.push(...Events.map((event) => ({ ...event, EventTime: event.EventTime.getTime() / 1000 })));
  return events.reverse();
}

const checkout = resolve(process.argv[2] ?? '.');
const head = execFileSync('git', ['-C', checkout, 'rev-parse', 'HEAD'], { encoding: 'utf8' });
assert(head.startsWith(RELEASE), `Pass a checkout of ${RELEASE}.`);
const { startSandbox } = await import(pathToFileURL(`${checkout}/sandbox/index.ts`).href);

const sb = await startSandbox({ config: CONFIG });
try {
  await playScenario(sb);
  assert.deepEqual([sb.denials, await sb.deadLetters()], [[], []]);
  const queued = { hints: await sb.queued('hints'), wake: await sb.queued('wake') };
  writeRecording({
    table: sortBy(await sb.items(), ['pk', 'sk']).map(({ pk, sk, ...fields }) => ({ pk, sk, ...fields })),
    bucket: await objectVersions(sb),
    instances: await instances(sb),
    slack: sb.slack.messages.map((message) => omit(message, ['edits'])),
    cloudtrail: await trail(sb),
    commands: sb.commands,
    status: (await sb.cli(['status', '--all', '--json'])).json(),
    history: (await sb.cli(['history', '--json'])).json(),
    deployment: { recordedAt: sb.now(), config: CONFIG, queued },
  });
} finally {
  await sb.stop();
}
