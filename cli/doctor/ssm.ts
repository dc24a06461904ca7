import { DescribeDocumentCommand } from '@aws-sdk/client-ssm';
import { onlineAgents } from '../../core/aws/run-command.ts';
import { ssm } from '../../core/aws/ssm.ts';
import { errorName } from '../../core/model/errors.ts';
import { counted, firstFew } from '../../core/model/plural.ts';
import type { Row } from '../../core/model/row.ts';
import type { Scope } from '../../core/model/scope.ts';
import { isSameScope } from '../../core/model/scope.ts';
import { allows, TAGS } from '../../core/model/tags.ts';
import { DOCUMENT_NAME } from '../../core/remedies/run/payload/protocol.ts';
import { consoleLink, type Diagnosis, failed, ok, REDEPLOY_FIX } from './result.ts';

/** Whether `run` could reach each running instance that allows it. */
export async function checkSsm(scope: Scope, rows: Row[]): Promise<Diagnosis> {
  try {
    await ssm(scope).send(new DescribeDocumentCommand({ Name: DOCUMENT_NAME }));
  } catch (error) {
    if (errorName(error) !== 'InvalidDocument') throw error;
    return failed(`There is no document ${DOCUMENT_NAME}.`, REDEPLOY_FIX);
  }
  const tagged = rows
    .map(({ instance }) => instance)
    .filter(
      (instance) =>
        isSameScope(instance, scope) && instance.state === 'running' && allows(instance.tags, 'run'),
    )
    .map(({ instanceId }) => instanceId);
  if (tagged.length === 0) return ok(`No running instance has the tag ${TAGS.allow} yet.`);
  const online = await onlineAgents(scope, tagged);
  const offline = tagged.filter((instanceId) => !online.has(instanceId));
  if (offline.length === 0) return ok(`The agent is online on ${counted(tagged.length, 'tagged instance')}.`);
  return failed(
    `The agent is not online on ${firstFew(offline)}.`,
    'An instance needs a running SSM agent, AmazonSSMManagedInstanceCore in its role, and a route to the ssm and ssmmessages endpoints.',
    consoleLink(scope, 'systems-manager'),
  );
}
