import { Stack, Stage, Token } from 'aws-cdk-lib';
import { CfnRule } from 'aws-cdk-lib/aws-events';
import { Grant, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { FORWARDED_BUS, FORWARDER_STACK } from '../../core/model/deployment.ts';
import { addDocument } from '../resources/document.ts';
import type { Settings } from '../settings.ts';
import { ruleName } from './names.ts';
import { regionalRules } from './patterns.ts';

function addForwarder(scope: Construct, { stack: home, config }: Settings, region: string): Stack {
  const stack = new Stack(scope, `${FORWARDER_STACK}-${region}`, {
    stackName: FORWARDER_STACK,
    env: { region, account: Token.isUnresolved(home.account) ? undefined : home.account },
    description: `userdata-drift: forwards this Region's events to ${home.region}`,
  });
  stack.addStackDependency(home, 'It sends to a bus of the home stack');
  const arn = stack.formatArn({
    service: 'events',
    region: home.region,
    resource: 'event-bus',
    resourceName: FORWARDED_BUS,
  });
  const role = new Role(stack, 'Role', { assumedBy: new ServicePrincipal('events.amazonaws.com') });
  const grant = Grant.addToPrincipal({ grantee: role, actions: ['events:PutEvents'], resourceArns: [arn] });
  for (const [id, { description, pattern }] of Object.entries(regionalRules(config))) {
    const rule = new CfnRule(stack, `${id}Rule`, {
      name: ruleName(id, 'forward'),
      description,
      eventPattern: pattern,
      targets: [{ id: 'home', arn, roleArn: role.roleArn }],
    });
    // The role's policy is a resource of its own, which the reference to the role does not wait for.
    grant.applyBefore(rule);
  }
  if (config.mode === 'remediate') addDocument(stack);
  return stack;
}

/** One stack for each watched Region but home, beside the home stack in its app or stage. */
export function addForwarders(scope: Construct, settings: Settings): Stack[] {
  const stage = Stage.of(scope) ?? scope;
  return settings.regions.slice(1).map((region) => addForwarder(stage, settings, region));
}
