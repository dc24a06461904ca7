import { noop } from 'es-toolkit';
import { FORWARDER_STACK, HOME_STACK, SLACK_SECRET } from '../../core/model/deployment.ts';
import { UserError } from '../../core/model/errors.ts';
import { counted } from '../../core/model/plural.ts';
import { listPendingStores } from '../../core/store/pending-stores.ts';
import { regionsOf } from '../../core/store/service.ts';
import { requireCdkPackages } from '../deploy/cdk-packages.ts';
import { refuseDuringRemedy, refuseForeignStack } from '../deploy/existing.ts';
import { memberRemains } from '../deploy/members.ts';
import { warnOfAbandoned } from '../selftest/abandoned.ts';
import { type AwsOptions, openService, warn } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { agrees } from '../support/prompts.ts';

interface DestroyOptions extends AwsOptions {
  yes?: boolean;
}

/** Deletes the stacks. The table, the bucket and the Slack secret stay. */
export async function destroy(options: DestroyOptions): Promise<ExitCode> {
  requireCdkPackages('destroy');
  const service = await openService(options);
  const { accountId: account, region, table, bucket } = service.deployment;
  refuseForeignStack(service);
  await refuseDuringRemedy(service, 'destroy');
  const pending = await listPendingStores(service.table);
  if (pending.length > 0) warn(`${counted(pending.length, 'pending store')} will never be written`);
  // A selftest's instance is in no stack, and would go on costing money. Not every caller may look for one.
  await warnOfAbandoned({ region }).catch(noop);
  const question = `Remove userdata-drift from account ${account} (${regionsOf(service).join(', ')})?`;
  if (!options.yes && !(await agrees(question))) throw new UserError('Cancelled.');

  const { destroyStack } = await import('../deploy/toolkit.ts');
  // The home stack is deleted last: its config lists the forwarders, so an interrupted run can be repeated.
  for (const other of regionsOf(service).slice(1))
    await destroyStack(FORWARDER_STACK, { account, region: other });
  // Someone may have approved a remedy in the meantime.
  await refuseDuringRemedy(service, 'destroy');
  await destroyStack(HOME_STACK, { account, region });

  console.log(`Removed. These are kept in ${region}, for you to delete when you no longer need them:`);
  console.log(`  table   ${table}\n  bucket  ${bucket}\n  secret  ${SLACK_SECRET}, if you stored one`);
  if (service.config.createTrail) console.log("  the bucket of the trail's logs");
  for (const line of memberRemains(service)) console.log(line);
  return EXIT.ok;
}
