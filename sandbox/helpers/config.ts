import { GetParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import type { ConfigInput } from '../../core/model/config.ts';
import { CONFIG_PARAMETER } from '../../core/model/deployment.ts';
import type { World } from '../world.ts';

/**
 * Changes the stored config and restarts the functions: a deploy, as far as they can tell.
 * Roles and EventBridge rules stay as they were.
 */
export async function reconfigure(world: World, edit: (config: ConfigInput) => void) {
  const ssm = world.client(SSMClient);
  const { Parameter } = await ssm.send(new GetParameterCommand({ Name: CONFIG_PARAMETER }));
  const config = JSON.parse(String(Parameter?.Value));
  edit(config);
  await ssm.send(
    new PutParameterCommand({ Name: CONFIG_PARAMETER, Value: JSON.stringify(config), Overwrite: true }),
  );
  await Promise.all(world.functions.map(({ reset }) => reset()));
}
