// A run in the caller's own subnet, from their image, and under their key.
import { CreateSubnetCommand, CreateVpcCommand, DescribeImagesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { expect, it } from 'vitest';
import { leftBySelftests } from '../../sandbox/demo/selftest-leftovers.ts';
import { finishFirstSweep } from '../../sandbox/demo/stage.ts';
import { ACCOUNT, SLACK_CONFIG } from '../../sandbox/index.ts';
import { useSandbox } from '../support/sandbox.ts';
import { selftest } from '../support/selftest.ts';

const sandbox = useSandbox({ config: { mode: 'remediate', slack: SLACK_CONFIG, bootDeadlineMinutes: 3 } });
const KEY = `arn:aws:kms:us-east-1:${ACCOUNT}:key/1234abcd-12ab-34cd-56ef-1234567890ab`;

const sent = (wanted: string) => sandbox.calls.find(({ action }) => action === wanted).params;

it('launches with --subnet, --image and --kms-key, and keeps all three out of its JSON', async () => {
  await finishFirstSweep(sandbox);
  const ec2 = sandbox.client(EC2Client);
  const { VpcId } = (await ec2.send(new CreateVpcCommand({ CidrBlock: '10.9.0.0/16' }))).Vpc;
  const { Subnet } = await ec2.send(
    new CreateSubnetCommand({ VpcId, CidrBlock: '10.9.0.0/24', AvailabilityZone: 'us-east-1a' }),
  );
  const { Images } = await ec2.send(new DescribeImagesCommand());
  const { ImageId } = Images.find(
    ({ Name, Architecture }) => /ubuntu/.test(Name) && Architecture === 'x86_64',
  );
  const own = { '--subnet': Subnet.SubnetId, '--image': ImageId, '--kms-key': KEY };

  const { code, failed, notTried, results, stdout, stderr } = await selftest(sandbox, [
    ...Object.entries(own).flat(),
    ...['--group', '--only', 'image,restart,group'],
  ]);
  expect({ code, failed, notTried }, stdout).toEqual({ code: 0, failed: [], notTried: [] });
  expect(results.restart.evidence).toContain('under your key');
  expect(sent('CreateSecurityGroup')).toMatchObject({ VpcId });
  expect(sent('RunInstances')).toMatchObject({
    ImageId,
    SubnetId: Subnet.SubnetId,
    'BlockDeviceMapping.1.Ebs.KmsKeyId': KEY,
  });
  expect(sent('CreateLaunchTemplate')).toMatchObject({ 'LaunchTemplateData.ImageId': ImageId });
  expect(sent('CreateAutoScalingGroup')).toMatchObject({ VPCZoneIdentifier: Subnet.SubnetId });
  for (const value of Object.values(own)) {
    expect(stderr).toContain(value);
    expect(stdout).not.toContain(value);
  }
  expect(await leftBySelftests(sandbox)).toEqual([]);
});
