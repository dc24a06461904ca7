import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { range } from 'es-toolkit';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { HOUR, MINUTE, type Sandbox, SLACK_CONFIG, startSandbox, textOf } from '../../sandbox/index.ts';
import { type Workspace, workspace } from './tofu.ts';

const ami = 'ami-12c6146b';
let sandbox: Sandbox;

beforeEach(async () => {
  sandbox = await startSandbox({ config: { slack: SLACK_CONFIG }, transitionMs: 0, live: true });
});
afterEach(() => sandbox.stop());

async function example(name: string) {
  const tofu = workspace(sandbox, 'infra/terraform', `examples/${name}`);
  await tofu.run(['get']);
  return tofu;
}

/** The status of each instance once the events have been handled and the grace period is over. */
async function statuses(wait = 10 * MINUTE): Promise<string[]> {
  await sandbox.advance(wait);
  const { instances } = (await sandbox.cli(['status', '--json'])).json();
  return instances.map(({ status }: { status: string }) => status);
}

async function review(plan: string) {
  return (await sandbox.cli(['plan', '--json'], { input: plan })).json();
}

const disturbances = () =>
  sandbox.calls.filter(({ action }) => ['StopInstances', 'TerminateInstances'].includes(action));

function editMain(tofu: Workspace, edit: (hcl: string) => string) {
  const path = join(tofu.folder, 'main.tf');
  writeFileSync(path, edit(readFileSync(path, 'utf8')));
}

describe('a fleet with per-host user data', () => {
  test('under ignore_changes the plan leaves the instances alone, and they are outdated', async () => {
    const tofu = await example('ignore-changes');
    await tofu.apply({ ami });
    await sandbox.sweep();
    expect(await statuses()).toEqual(['in-sync', 'in-sync']);

    const { changes, notes } = await review(await tofu.plan({ ami, release: '2.0' }));
    expect(changes).toEqual([]);
    expect(notes[0]).toMatchObject({
      kind: 'publish',
      diff: expect.stringContaining('web-a runs release 2.0'),
    });

    await tofu.run(['apply', 'tfplan']);
    expect(await statuses()).toEqual(['outdated', 'outdated']);
    expect(disturbances()).toEqual([]);
    expect(textOf(sandbox.slack.posts().at(-1))).toContain('aws_instance.web["a"]');
  });

  test('without ignore_changes the apply restarts the instance, and the script has not run', async () => {
    const tofu = await example('ignore-changes');
    editMain(tofu, (hcl) => hcl.replace(/ignore_changes = .*/, ''));
    const hosts = ['a'];
    await tofu.apply({ ami, hosts });
    await sandbox.sweep();
    expect(await statuses()).toEqual(['in-sync']);

    const { changes } = await review(await tofu.plan({ ami, hosts, release: '2.0' }));
    expect(changes).toMatchObject([
      { address: 'aws_instance.web["a"]', effect: 'restart', causes: ['user_data'] },
    ]);

    await tofu.run(['apply', 'tfplan']);
    expect(disturbances()).toMatchObject([{ action: 'StopInstances' }]);
    expect(await statuses()).toEqual(['not-run']);
  });

  test('adopting running instances changes only their tags', async () => {
    const tofu = await example('ignore-changes');
    const withModule = /merge\((.*), module\.desired\[each\.key\]\.tags\)/;
    let adopted = '';
    editMain(tofu, (hcl) => {
      adopted = hcl;
      return hcl.replace(/^module "desired" \{.*?^\}/ms, '').replace(withModule, '$1');
    });
    await tofu.apply({ ami });

    editMain(tofu, () => adopted);
    const plan = await tofu.plan({ ami });
    const instance = JSON.parse(plan).resource_changes.find(({ type }) => type === 'aws_instance');
    expect(instance.change.after.tags).toEqual({
      Name: 'web-a',
      'userdata-drift:desired': 'web/a',
      'userdata-drift:allow': 'run',
    });
    expect((await review(plan)).changes).toEqual([]);

    sandbox.calls.length = 0;
    await tofu.run(['apply', '-parallelism=1', 'tfplan']);
    const writes = sandbox.calls
      .map(({ action }) => action)
      .filter((action) => /^(PutObject|CreateTags)$/.test(action));
    expect(writes).toEqual(['PutObject', 'PutObject', 'CreateTags', 'CreateTags']);
    expect(disturbances()).toEqual([]);
    expect(await statuses()).toEqual(['in-sync', 'in-sync']);
  });

  test('150 hosts in one release are one Slack message', async () => {
    const tofu = await example('ignore-changes');
    const hosts = range(150).map((index) => `host-${index}`);
    await tofu.apply({ ami, hosts });
    await sandbox.sweep();
    await sandbox.advance(10 * MINUTE);
    const earlier = sandbox.slack.posts().length;

    await tofu.apply({ ami, hosts, release: '2.0' });
    expect(await statuses()).toEqual(hosts.map(() => 'outdated'));
    const posts = sandbox.slack.posts().slice(earlier).map(textOf);
    expect(posts).toHaveLength(1);
    expect(posts[0]).toContain('150 instances');
    expect(posts[0]).toContain('web 2.0');
  });
});

test('with replace_triggered_by the instance is outdated until the generation replaces it', async () => {
  const tofu = await example('replace-triggered-by');
  await tofu.apply({ ami });
  await sandbox.sweep();
  expect(await statuses()).toEqual(['in-sync']);

  await tofu.apply({ ami, release: '2.0' });
  expect(await statuses()).toEqual(['outdated']);
  const published = await sandbox
    .client(S3Client)
    .send(new GetObjectCommand({ Bucket: sandbox.deployment.bucket, Key: 'desired/worker' }));
  expect(String(gunzipSync((await published.Body?.transformToByteArray()) ?? ''))).toContain(
    'content: "2.0"',
  );

  const { changes } = await review(await tofu.plan({ ami, release: '2.0', generation: 2 }));
  expect(changes).toMatchObject([
    { effect: 'replace', causes: ['replace_by_triggers'], createBeforeDestroy: true },
  ]);
  await tofu.run(['apply', 'tfplan']);
  expect(await statuses()).toEqual(['in-sync']);
});

test('with a thin bootstrap a new script makes the instance outdated and leaves it alone', async () => {
  const tofu = await example('thin-bootstrap');
  // The sandbox has none of AWS's managed policies to attach.
  editMain(tofu, (hcl) => hcl.replace(/^resource "aws_iam_role_policy_attachment" .*?^\}/ms, ''));
  writeFileSync(join(tofu.folder, 'loader.sh'), (await sandbox.cli(['thin-bootstrap', 'api'])).stdout);
  await tofu.apply({ ami });
  await sandbox.sweep();
  expect(await statuses()).toEqual(['in-sync']);

  await tofu.apply({ ami, release: '2.0' });
  expect(await statuses()).toEqual(['outdated']);
  expect(disturbances()).toEqual([]);
});

test('a new launch template version leaves the members of a group outdated', async () => {
  const tofu = await example('launch-template');
  await tofu.apply({ ami });
  await sandbox.sweep();
  expect(await statuses()).toEqual(['in-sync', 'in-sync']);

  const { changes } = await review(await tofu.plan({ ami, release: '2.0' }));
  expect(changes).toMatchObject([{ address: 'aws_launch_template.queue', effect: 'new-template-version' }]);
  await tofu.run(['apply', 'tfplan']);
  expect(await statuses(HOUR)).toEqual(['outdated', 'outdated']);
  expect(disturbances()).toEqual([]);
});
