import { expect, it } from 'vitest';
import { EVERYTHING, synthesize } from './synthesize.ts';

const [home, ...forwarders] = synthesize(EVERYTHING).stacks.map(({ template }) => template.Resources);

const ofType = (resources, type) =>
  Object.entries(resources).filter(([, { Type }]) => Type === `AWS::${type}`);

/** The logical id of the one policy of this type whose `property` refers to the resource `target`. */
function policyOf(resources, type, property, target) {
  const policies = ofType(resources, type).filter(([, { Properties }]) =>
    Properties[property].some(({ Ref }) => Ref === target),
  );
  expect(policies).toHaveLength(1);
  return policies[0][0];
}

it('creates each rule, the schedule included, after the policy that lets it reach its target', () => {
  for (const resources of [home, ...forwarders]) {
    const rules = ofType(resources, 'Events::Rule');
    expect(rules.length).toBeGreaterThan(5);
    for (const [id, { Properties, DependsOn = [] }] of rules) {
      for (const { Arn, RoleArn } of Properties.Targets) {
        const policy = RoleArn
          ? policyOf(resources, 'IAM::Policy', 'Roles', RoleArn['Fn::GetAtt'][0])
          : policyOf(resources, 'SQS::QueuePolicy', 'Queues', Arn['Fn::GetAtt'][0]);
        expect(DependsOn, id).toContain(policy);
      }
    }
  }
});

it('creates each alarm after the policy that lets it publish', () => {
  const alarms = ofType(home, 'CloudWatch::Alarm');
  expect(alarms.length).toBeGreaterThan(0);
  for (const [id, { Properties, DependsOn = [] }] of alarms) {
    expect(DependsOn, id).toContain(
      policyOf(home, 'SNS::TopicPolicy', 'Topics', Properties.AlarmActions[0].Ref),
    );
  }
});

it("names a rule in its queue's policy by the ARN that EventBridge gives it", () => {
  const policies = JSON.stringify(ofType(home, 'SQS::QueuePolicy'));
  for (const [, { Properties }] of ofType(home, 'Events::Rule')) {
    const bus = Properties.EventBusName ? 'userdata-drift/' : '';
    expect(policies).toContain(`:events:eu-west-1:123456789012:rule/${bus}${Properties.Name}"`);
  }
});
