// Chooses what to launch, and where. It only reads.
import {
  type _InstanceType,
  DescribeImagesCommand,
  DescribeInstanceTypeOfferingsCommand,
  DescribeInstanceTypesCommand,
  DescribeSubnetsCommand,
} from '@aws-sdk/client-ec2';
import { GetParameterCommand } from '@aws-sdk/client-ssm';
import { ec2 } from '../../core/aws/ec2.ts';
import { ssm } from '../../core/aws/ssm.ts';
import type { Config } from '../../core/model/config.ts';
import { errorName, UserError } from '../../core/model/errors.ts';
import type { Scope } from '../../core/model/scope.ts';
import type { Tags } from '../../core/model/tags.ts';
import type { SelftestOptions } from './options.ts';
import { parseTags, tagsToBeIncluded } from './tags.ts';

export const DEFAULT_TYPE = 't3.micro';
const AMAZON_LINUX = '/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-';

export interface LaunchSettings {
  instanceType: _InstanceType;
  imageId: string;
  root: { device: string; gigabytes: number };
  subnetId: string;
  vpcId: string;
  /** From `--tag`, for every resource. */
  tags: Tags;
  /** What the config's `include` asks for. Only instances get these: on a role, a tag can grant rights. */
  includeTags: Tags;
}

async function architectureOf(scope: Scope, type: _InstanceType): Promise<string> {
  const { InstanceTypes: [found] = [] } = await ec2(scope)
    .send(new DescribeInstanceTypesCommand({ InstanceTypes: [type] }))
    .catch((error: unknown) => {
      if (errorName(error).startsWith('InvalidInstanceType')) return { InstanceTypes: [] };
      throw error;
    });
  if (!found) throw new UserError(`${scope.region} has no ${type}. Pass another --instance-type.`);
  if (found.Hypervisor !== 'nitro')
    throw new UserError(
      `Only Nitro types have a live console, and ${type} is not one. Pass another --instance-type.`,
    );
  return found.ProcessorInfo?.SupportedArchitectures?.includes('arm64') ? 'arm64' : 'x86_64';
}

async function currentAmazonLinux(scope: Scope, architecture: string): Promise<string> {
  const { Parameter } = await ssm(scope).send(new GetParameterCommand({ Name: AMAZON_LINUX + architecture }));
  return String(Parameter?.Value);
}

async function chooseImage(scope: Scope, architecture: string, named: string | undefined) {
  const imageId = named ?? (await currentAmazonLinux(scope, architecture));
  const { Images: [image] = [] } = await ec2(scope).send(
    new DescribeImagesCommand({
      Filters: [{ Name: 'image-id', Values: [imageId] }],
      IncludeDeprecated: true,
    }),
  );
  if (!image)
    throw new UserError(`You can launch no ${imageId} in ${scope.region}. Pass an --image that you can.`);
  const root = image.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === image.RootDeviceName);
  if (image.Platform || !root?.DeviceName || !root.Ebs?.VolumeSize)
    throw new UserError(`${imageId} is not a Linux image with an EBS root volume. Pass another --image.`);
  if (image.Architecture !== architecture)
    throw new UserError(
      `${imageId} is for ${image.Architecture}. Pass an --instance-type of that architecture.`,
    );
  return { imageId, root: { device: root.DeviceName, gigabytes: root.Ebs.VolumeSize } };
}

/** Not every Availability Zone offers every type. */
async function chooseSubnet(scope: Scope, type: string, named: string | undefined) {
  const wanted = named
    ? { Name: 'subnet-id', Values: [named] }
    : { Name: 'default-for-az', Values: ['true'] };
  const [{ Subnets = [] }, { InstanceTypeOfferings = [] }] = await Promise.all([
    ec2(scope).send(new DescribeSubnetsCommand({ Filters: [wanted] })),
    ec2(scope).send(
      new DescribeInstanceTypeOfferingsCommand({
        LocationType: 'availability-zone',
        Filters: [{ Name: 'instance-type', Values: [type] }],
      }),
    ),
  ]);
  if (Subnets.length === 0) {
    throw new UserError(
      named
        ? `There is no ${named} in ${scope.region}. Check --subnet.`
        : `${scope.region} has no default VPC. Pass --subnet, with one that can reach Systems Manager and S3.`,
    );
  }
  const zones = InstanceTypeOfferings.map(({ Location }) => Location);
  const { SubnetId, VpcId } = Subnets.find(({ AvailabilityZone }) => zones.includes(AvailabilityZone)) ?? {};
  if (!SubnetId || !VpcId)
    throw new UserError(`The subnet's zone has no ${type}. Pass another --subnet or --instance-type.`);
  return { subnetId: SubnetId, vpcId: VpcId };
}

/** EC2 accepts a launch with a key that it cannot use, and then ends the instance. */
function requireKeyIn({ region }: Scope, arn: string | undefined): void {
  const keyRegion = arn?.split(':')[3] ?? region;
  if (keyRegion !== region)
    throw new UserError(
      `The key is in ${keyRegion}, and the volume would be in ${region}. Pass a --kms-key in ${region}.`,
    );
}

export async function chooseLaunchSettings(
  config: Config,
  scope: Scope,
  options: SelftestOptions,
): Promise<LaunchSettings> {
  const chosen = parseTags(options.tag);
  requireKeyIn(scope, options.kmsKey);
  const instanceType = (options.instanceType ?? DEFAULT_TYPE) as _InstanceType;
  const architecture = await architectureOf(scope, instanceType);
  return {
    instanceType,
    ...(await chooseImage(scope, architecture, options.image)),
    ...(await chooseSubnet(scope, instanceType, options.subnet)),
    tags: chosen,
    includeTags: tagsToBeIncluded(config, chosen),
  };
}
