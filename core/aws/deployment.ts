import { GetParametersCommand } from '@aws-sdk/client-ssm';
import { type Config, configSchema } from '../model/config.ts';
import {
  CONFIG_PARAMETER,
  DEPLOYMENT_PARAMETER,
  type Deployment,
  deploymentSchema,
} from '../model/deployment.ts';
import { UserError } from '../model/errors.ts';
import type { Scope } from '../model/scope.ts';
import { ssm } from './ssm.ts';

export async function readDeployment(scope: Scope): Promise<{ deployment: Deployment; config: Config }> {
  const { Parameters = [] } = await ssm(scope).send(
    new GetParametersCommand({ Names: [DEPLOYMENT_PARAMETER, CONFIG_PARAMETER] }),
  );
  const read = (name: string): unknown => {
    const value = Parameters.find((parameter) => parameter.Name === name)?.Value;
    if (value === undefined) {
      throw new UserError(
        `userdata-drift is not deployed in ${scope.region}. Pass its home Region with --region, or run "userdata-drift deploy".`,
      );
    }
    return JSON.parse(value);
  };
  const deployment = deploymentSchema.safeParse(read(DEPLOYMENT_PARAMETER));
  const config = configSchema.safeParse(read(CONFIG_PARAMETER));
  // The config's schema is strict: ignoring a newer release's key could drop a limit that someone relies on.
  if (!deployment.success || !config.success) {
    const [issue] = (deployment.error ?? config.error)?.issues ?? [];
    const key = [
      ...(issue?.path ?? []),
      ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : []),
    ];
    throw new UserError(
      `The deployment in ${scope.region} was made by a newer userdata-drift. Upgrade this one, which does not understand its ${key.join('.')}.`,
    );
  }
  return { deployment: deployment.data, config: config.data };
}
