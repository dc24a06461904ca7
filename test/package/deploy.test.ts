import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GetObjectCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { DeleteParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { ACCOUNT, SLACK_CONFIG, startSandbox } from '../../sandbox/index.ts';
import { startCloudFormation } from '../support/cloudformation.ts';

const CONFIG = { mode: 'remediate', regions: ['eu-west-1'], slack: SLACK_CONFIG };
const assetBucket = (region) => `cdk-hnb659fds-assets-${ACCOUNT}-${region}`;
let sb;
let cloudFormation;

beforeAll(async () => {
  sb = await startSandbox({ config: CONFIG });
  for (const region of ['us-east-1', 'eu-west-1', 'us-west-2']) {
    await sb.sources.createBucket(assetBucket(region), { region, events: false });
    await sb.sources.putParameter('/cdk-bootstrap/hnb659fds/version', '30', { region });
  }
});
afterAll(() => sb.stop());
beforeEach(async () => {
  cloudFormation = await startCloudFormation(['us-east-1/UserdataDrift', 'eu-west-1/UserdataDriftForwarder']);
});
afterEach(() => cloudFormation.stop());

function run(command, config = {}, validates = false) {
  writeFileSync(join(sb.folder, 'userdata-drift.yaml'), stringify({ ...CONFIG, ...config }));
  const env = {
    AWS_ENDPOINT_URL_CLOUDFORMATION: cloudFormation.url,
    CDK_VALIDATION: String(validates),
    CDK_HOME: join(sb.folder, 'cdk'),
  };
  return sb.cli(Array.isArray(command) ? command : command.split(' '), { env });
}

async function expectRefusal(running, message) {
  expect(await running).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(cloudFormation.changes).toEqual([]);
}

describe('deploy', () => {
  it('uploads the bundles, deploys home first, removes a dropped Region, and says what is left to do', async () => {
    const { code, stdout, stderr } = await run('deploy --yes', { regions: ['us-west-2'] });
    expect(code, stderr).toBe(0);
    expect(cloudFormation.changes).toEqual([
      'deploy us-east-1/UserdataDrift',
      'deploy us-west-2/UserdataDriftForwarder',
      'delete eu-west-1/UserdataDriftForwarder',
    ]);
    const s3 = sb.client(S3Client);
    const Bucket = assetBucket('us-east-1');
    const Key = cloudFormation.templateUrls.get('us-east-1/UserdataDrift').split('/').at(-1);
    const template = await (await s3.send(new GetObjectCommand({ Bucket, Key }))).Body.transformToString();
    const bundles = template.match(/[0-9a-f]{64}\.zip/g);
    const { Contents } = await s3.send(new ListObjectsV2Command({ Bucket }));
    expect(bundles).toHaveLength(5);
    expect(Contents.map((object) => object.Key)).toEqual(expect.arrayContaining(bundles));

    expect(await sb.queued('sweep')).toEqual(['{"kind":"start"}']);
    expect(stdout).toContain('Paste slack-manifest.json');
    expect(readFileSync(join(sb.folder, 'slack-manifest.json'), 'utf8')).toContain(sb.deployment.requestUrl);
  });

  it("writes a hub's member template beside the config, and prints commands that a shell reads back whole", async () => {
    const folder = "team's $(config)";
    const organization = { id: 'o-a1b2c3d4e5', units: ['ou-ab12-workloads'] };
    mkdirSync(join(sb.folder, folder));
    writeFileSync(join(sb.folder, folder, 'hub.yaml'), stringify({ ...CONFIG, organization }));
    const { code, stdout, stderr } = await run(['deploy', '--yes', '--config', `${folder}/hub.yaml`]);
    expect(code, stderr).toBe(0);
    expect(cloudFormation.changes).toEqual([
      'deploy us-east-1/UserdataDrift',
      'deploy eu-west-1/UserdataDriftForwarder',
    ]);
    const path = `${folder}/userdata-drift-member.json`;
    expect(JSON.parse(readFileSync(join(sb.folder, path), 'utf8')).Description).toContain(ACCOUNT);
    const commands = stdout.split('\n').filter((line) => line.startsWith('  aws '));
    const [create, instances, ...rest] = commands.map((line) =>
      execFileSync('sh', ['-c', `printf '%s\\n' ${line}`], { encoding: 'utf8' })
        .trimEnd()
        .split('\n'),
    );
    expect(create).toEqual(expect.arrayContaining(['create-stack-set', `file://${path}`, 'SERVICE_MANAGED']));
    expect(instances).toEqual(
      expect.arrayContaining(['{"OrganizationalUnitIds":["ou-ab12-workloads"]}', 'us-east-1', 'eu-west-1']),
    );
    expect(rest.map((words) => words[2])).toEqual([
      'update-stack-set',
      'update-stack-instances',
      'deploy',
      'deploy',
    ]);
  });

  it('shows the changes and makes none with --dry-run, even before bootstrap', async () => {
    const { code, stdout, stderr } = await run('deploy --dry-run', { regions: ['sa-east-1'] });
    expect(code, stderr).toBe(0);
    expect(stdout + stderr).toContain('AWS::DynamoDB::Table');
    expect([cloudFormation.changes, cloudFormation.templateUrls.size]).toEqual([[], 0]);
  });

  it('gives the bootstrap command for just the Regions that lack it', () =>
    expectRefusal(
      run('deploy --yes', { regions: ['eu-west-1', 'sa-east-1', 'ca-central-1'] }),
      `npx aws-cdk bootstrap aws://${ACCOUNT}/sa-east-1 aws://${ACCOUNT}/ca-central-1\n`,
    ));

  it('widens no permission unasked', () => expectRefusal(run('deploy'), 'then pass --yes'));

  it('makes no second deployment in a watched account', () =>
    expectRefusal(
      run('deploy --yes', { homeRegion: 'us-west-2', regions: ['us-east-1'] }),
      'already deployed in us-east-1',
    ));

  it('refuses a --region that the config contradicts', () =>
    expectRefusal(
      run('deploy --yes --region eu-west-1', { homeRegion: 'us-east-1' }),
      'homeRegion is us-east-1',
    ));
});

describe('destroy', () => {
  it('needs a yes', () => expectRefusal(run('destroy'), '--yes'));

  it('deletes the forwarders, then home, and names what is kept', async () => {
    const { code, stdout, stderr } = await run('destroy --yes', {}, true);
    expect(code, stderr).toBe(0);
    expect(stderr).not.toContain('Template validation');
    expect(cloudFormation.changes).toEqual([
      'delete eu-west-1/UserdataDriftForwarder',
      'delete us-east-1/UserdataDrift',
    ]);
    expect(stdout).toContain(sb.deployment.table);
    expect(stdout).toContain(sb.deployment.bucket);
  });

  it('warns of what a selftest has left, which is in no stack', async () => {
    const record = {
      id: '0123456789ab',
      region: 'us-east-1',
      resources: ['instance'],
      members: [],
      approvals: [],
    };
    const Name = `/userdata-drift-selftest/${record.id}`;
    await sb.sources.putParameter(Name, JSON.stringify(record));
    const { stderr } = await run('destroy');
    await sb.client(SSMClient).send(new DeleteParameterCommand({ Name }));
    expect(stderr).toContain(`selftest --cleanup ${record.id} --region us-east-1`);
  });

  it("says what stays in a hub's members, and how to remove it", async () => {
    const store = (config) => sb.sources.putParameter('/userdata-drift/config', JSON.stringify(config));
    await store({ ...CONFIG, organization: { accounts: [ACCOUNT, '222222222222'] } });
    const { code, stdout, stderr } = await run('destroy --yes').finally(() => store(CONFIG));
    expect(code, stderr).toBe(0);
    expect(stdout).toContain(`Their roles still trust account ${ACCOUNT}`);
    expect(stdout).toMatch(
      /delete-stack-instances .* --accounts 222222222222 --regions us-east-1 eu-west-1 /,
    );
  });

  it('names the cause when CloudFormation is the sandbox, which deletes nothing', async () => {
    const env = { CDK_VALIDATION: 'false', CDK_HOME: join(sb.folder, 'cdk') };
    const { code, stdout, stderr } = await sb.cli(['destroy', '--yes'], { env });
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr).toMatch(/^error: .*UserdataDriftForwarder in eu-west-1 has no id.*AWS_ENDPOINT_URL.*\n$/);
  });

  it('refuses during a remedy, as does a deploy that would take the remedy away', async () => {
    await sb.publish('web', '#!/bin/sh\necho new\n');
    const tags = { 'userdata-drift:desired': 'web', 'userdata-drift:allow': 'run' };
    const id = await sb.ec2.launch({ userData: '#!/bin/sh\necho old\n', tags });
    await sb.sweep();
    const approved = await sb.cli(['approve', id, '--remedy', 'run', '--yes']);
    expect(approved.code, approved.stderr).toBe(0);
    await expectRefusal(run('destroy --yes'), 'Cannot destroy during a remedy');
    await expectRefusal(run('deploy --yes', { mode: 'detect' }), 'userdata-drift cancel ');
    const organization = { accounts: ['222222222222'] };
    await expectRefusal(run('deploy --yes', { organization }), 'Cannot add or remove organization during');
  });

  it("leaves alone a deployment that belongs to the user's own app", async () => {
    await sb.sources.putParameter(
      '/userdata-drift/deployment',
      JSON.stringify({ ...sb.deployment, stack: 'Platform' }),
    );
    await expectRefusal(run('destroy --yes'), 'part of the stack Platform');
    await expectRefusal(run('deploy --yes'), 'part of the stack Platform');
  });
});
