import { DescribeLaunchTemplateVersionsCommand, type LaunchTemplateVersion } from '@aws-sdk/client-ec2';
import { once } from 'es-toolkit';
import { ec2 } from '../aws/ec2.ts';
import { nameFromArn } from '../aws/identity.ts';
import { UserError } from '../model/errors.ts';
import type { Scope } from '../model/scope.ts';
import type { TemplateSource } from './source.ts';
import type { PastVersion, Version } from './version.ts';

const VERSIONS_REMEMBERED = 50;

const bytesOf = ({ LaunchTemplateData }: LaunchTemplateVersion): Uint8Array =>
  Buffer.from(LaunchTemplateData?.UserData ?? '', 'base64');

async function templateHistory(scope: Scope, templateId: string, newest: number): Promise<PastVersion[]> {
  const { LaunchTemplateVersions = [] } = await ec2(scope).send(
    new DescribeLaunchTemplateVersionsCommand({
      LaunchTemplateId: templateId,
      MinVersion: String(Math.max(1, newest - VERSIONS_REMEMBERED)),
      MaxVersion: String(newest),
      MaxResults: 200,
    }),
  );
  return LaunchTemplateVersions.toSorted((a, b) => (b.VersionNumber ?? 0) - (a.VersionNumber ?? 0)).map(
    (past) => ({
      at: past.CreateTime?.getTime() ?? 0,
      load: async () => bytesOf(past),
    }),
  );
}

export async function readTemplate(scope: Scope, { templateId, version }: TemplateSource): Promise<Version> {
  const { LaunchTemplateVersions = [] } = await ec2(scope).send(
    new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId: templateId, Versions: [version] }),
  );
  const [found] = LaunchTemplateVersions;
  if (found?.VersionNumber === undefined) throw new UserError('The launch template has no such version.');
  const number = found.VersionNumber;
  return {
    bytes: bytesOf(found),
    imageId: found.LaunchTemplateData?.ImageId,
    facts: {
      version: String(number),
      templateId,
      publishedAt: found.CreateTime?.getTime(),
      publishedBy: found.CreatedBy && nameFromArn(found.CreatedBy),
    },
    history: once(() => templateHistory(scope, templateId, number)),
  };
}
