import { readFileSync } from 'node:fs';
import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { describe, expect, it } from 'vitest';
import { configSchema } from '../../core/model/config.ts';
import { UserdataDrift } from '../../infra/index.ts';
import { allows } from '../../sandbox/gateway/policy.ts';
import { matchesPattern } from '../../sandbox/services/pattern.ts';
import { rolePolicy } from '../../sandbox/stack/roles.ts';
import { resolveStack } from '../../sandbox/stack/template.ts';
import { ENV, EVERYTHING, KEY, synthesize } from './synthesize.ts';

const resolved = (stack) => resolveStack(stack, { gateway: 'http://queues', functionUrl: 'http://function' });
const bare = synthesize({});
const full = synthesize({ ...EVERYTHING, lint: { failOn: 'error' } });
const detect = resolved(bare.stacks[0]);
const [home, ...forwarders] = full.stacks.map(resolved);

const functionsOf = (stack) =>
  stack.all('Lambda::Function').map(({ FunctionName }) => FunctionName.replace('userdata-drift-', ''));
const policyOf = (stack, name) =>
  rolePolicy(
    stack,
    stack.all('Lambda::Function').find(({ FunctionName }) => FunctionName.endsWith(name)).Role,
  );
const may = (name, action, resource, context = {}) =>
  allows(policyOf(home, name), {
    action,
    resource,
    context: { 'aws:RequestedRegion': ENV.region, ...context },
  });
const arn = (service, resource, region = ENV.region) =>
  `arn:aws:${service}:${region}:${ENV.account}:${resource}`;

describe('the stack', () => {
  it('only detects when given no config', () => {
    expect(detect.outputs().Mode).toBe('detect');
    expect(functionsOf(detect)).toEqual(['check', 'sweep', 'dispatch', 'slack']);
    expect(detect.all('SSM::Document')).toEqual([]);
  });

  it.each([bare, full])(
    'keeps its table and bucket, under logical ids that never change',
    ({ stacks: [{ template }] }) => {
      const kept = { DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' };
      expect(template.Resources.TableCD117FA1).toMatchObject({ Type: 'AWS::DynamoDB::Table', ...kept });
      expect(template.Resources.Bucket83908E77).toMatchObject({ Type: 'AWS::S3::Bucket', ...kept });
      // A change to any of these would replace the resource too.
      const { TableName, KeySchema } = template.Resources.TableCD117FA1.Properties;
      expect([TableName, template.Resources.Bucket83908E77.Properties.BucketName]).toEqual([
        undefined,
        undefined,
      ]);
      expect(KeySchema.map(({ AttributeName }) => AttributeName)).toEqual(['pk', 'sk']);
    },
  );

  it('has no circular references, which CloudFormation would refuse', () => {
    for (const { template } of [...bare.stacks, ...full.stacks])
      expect(() => Template.fromJSON(template)).not.toThrow();
  });

  it("passes cdk-nag's AwsSolutions pack in both modes, which still sees what a user adds", () => {
    expect([bare.objections, full.objections]).toEqual([[], []]);
    const careless = synthesize(
      { slack: { webhook: true } },
      ENV,
      (drift) => new Bucket(Stack.of(drift), 'Careless'),
    );
    expect(careless.objections).toContain('AwsSolutions-S1');
    expect(functionsOf(resolved(careless.stacks[0])), 'a webhook needs no public function').not.toContain(
      'slack',
    );
  });

  it('expires copies for guests and old manifests, but never a published version', () => {
    const rules = detect.all('S3::Bucket')[0].LifecycleConfiguration.Rules;
    const expiring = rules.filter((rule) => rule.ExpirationInDays || rule.NoncurrentVersionExpiration);
    expect(expiring.map((rule) => [rule.Prefix, rule.ExpirationInDays])).toEqual([
      ['runs/', 1],
      ['manifests/', 120],
    ]);
  });

  it('puts the table and the bucket under a customer key, with recovery and log retention', () => {
    const [table] = home.all('DynamoDB::Table');
    expect(table.SSESpecification.KMSMasterKeyId).toBe(KEY);
    expect(table.PointInTimeRecoverySpecification.PointInTimeRecoveryEnabled).toBe(true);
    expect(JSON.stringify(home.all('S3::Bucket')[0].BucketEncryption)).toContain(KEY);
    expect(home.all('Logs::LogGroup').map((group) => group.RetentionInDays)).toEqual([90, 90, 90, 90, 90]);
  });

  it('stores a config that Parameter Store accepts and that reads back the same, less its lint section', () => {
    const { Value } = home.all('SSM::Parameter').find(({ Name }) => Name.endsWith('/config'));
    expect(Value).not.toMatch(/\{\{|[^ -~]/);
    expect(configSchema.parse(JSON.parse(Value))).toEqual(configSchema.parse(EVERYTHING));
  });

  it('lets functions that wait through their own queue go on past sixteen rounds', () => {
    const looping = home.all('Lambda::Function').filter(({ RecursiveLoop }) => RecursiveLoop === 'Allow');
    expect(looping.map(({ FunctionName }) => FunctionName.split('-').at(-1))).toEqual([
      'check',
      'sweep',
      'remediate',
      'dispatch',
    ]);
  });

  it('gives the durable function JSON logs, the only kind that Lambda accepts for one', () => {
    const durable = home.all('Lambda::Function').filter(({ DurableConfig }) => DurableConfig);
    expect(durable.map(({ LoggingConfig }) => LoggingConfig.LogFormat)).toEqual(['JSON']);
  });

  it("keeps each policy within IAM's size limit", () => {
    const longest = (type) =>
      Math.max(...home.all(type).map(({ PolicyDocument }) => JSON.stringify(PolicyDocument).length));
    expect(longest('IAM::ManagedPolicy')).toBeLessThan(6144);
    expect(longest('IAM::Policy')).toBeLessThan(10_240);
  });

  it.each([
    [
      { teams: Array.from({ length: 200 }, (_, n) => ({ name: `team-${n}`, tags: { Team: `team-${n}` } })) },
      /holds 8192.*user groups/,
    ],
    [{ homeRegion: 'us-east-1' }, /homeRegion is us-east-1, but the stack is in eu-west-1/],
    [{ kmsKeyArn: KEY.replace('eu-west-1', 'us-east-1') }, /kmsKeyArn: use one in the home Region/],
    [{ sources: { buckets: [new Stack().stackId] } }, /sources.buckets.0 is not known until deployment/],
    [
      { notify: { eventBus: arn('events', 'event-bus/alerts', 'us-east-1') } },
      /notify.eventBus: use one in the home Region/,
    ],
    [
      { sources: { parameterPaths: Array.from({ length: 40 }, (_, n) => `/platform/user-data/team-${n}`) } },
      /EventBridge takes 2048. List parent paths/,
    ],
    [{ sweepMinute: 5 }, /did you mean sweepMinutes/],
  ])('refuses props that cannot work, naming the fix (%#)', (props, message) => {
    expect(() => new UserdataDrift(new Stack(new App(), 'Mine', { env: ENV }), 'Drift', props)).toThrow(
      message,
    );
  });
});

describe('the roles', () => {
  const instance = arn('ec2', 'instance/i-0123456789abcdef0');
  const table = home.all('DynamoDB::Table')[0].Arn;
  const bucket = home.all('S3::Bucket')[0].Arn;
  const taggedAs = (level) =>
    Object.fromEntries(
      ['ec2', 'ssm', 'autoscaling'].map((service) => [`${service}:ResourceTag/userdata-drift:allow`, level]),
    );

  it('can only read EC2, Auto Scaling and SSM in detect mode', () => {
    const actions = functionsOf(detect).flatMap((name) =>
      policyOf(detect, name).flatMap(({ Action }) => Action),
    );
    expect(actions).toContain('ec2:DescribeInstanceAttribute');
    expect(
      actions.filter((action) => /^(ec2|ssm|autoscaling|iam|lambda):(?!Describe|Get)/.test(action)),
    ).toEqual([]);
  });

  it.each([
    ['ssm:SendCommand', instance, ['run', 'restart', 'replace']],
    ['ec2:ModifyInstanceAttribute', instance, ['run', 'restart', 'replace']],
    ['ec2:StopInstances', instance, ['restart', 'replace']],
    ['ec2:StartInstances', instance, ['restart', 'replace']],
    [
      'autoscaling:StartInstanceRefresh',
      arn('autoscaling', 'autoScalingGroup:id:autoScalingGroupName/web'),
      ['replace'],
    ],
    ['ec2:CreateTags', instance, []],
    ['ec2:TerminateInstances', instance, []],
    ['ec2:StopInstances', arn('ec2', 'instance/i-0123456789abcdef0', 'sa-east-1'), []],
  ])('allow %s on %s only to the remediator, at the tag levels %j', (action, resource, levels) => {
    const tried = [undefined, 'true', 'run', 'restart', 'replace'];
    const context = (level) => ({ ...taggedAs(level), 'ec2:Attribute': 'userData' });
    expect(tried.filter((level) => may('remediate', action, resource, context(level)))).toEqual(levels);
    for (const name of ['check', 'dispatch', 'slack'])
      expect(may(name, action, resource, context('replace'))).toBe(false);
  });

  it('let the remediator send only our document, and write no attribute but user data', () => {
    expect(may('remediate', 'ssm:SendCommand', arn('ssm', 'document/userdata-drift-run', 'us-east-1'))).toBe(
      true,
    );
    expect(
      may(
        'remediate',
        'ssm:SendCommand',
        'arn:aws:ssm:eu-west-1::document/AWS-RunShellScript',
        taggedAs('run'),
      ),
    ).toBe(false);
    const mayWrite = (keys) =>
      may('remediate', 'ec2:ModifyInstanceAttribute', instance, { ...taggedAs('run'), ...keys });
    const userData = [{ 'ec2:Attribute': 'UserData' }, { 'ec2:Attribute/UserData': 'IyEvYmluL3No' }];
    const others = [{ 'ec2:Attribute': 'instanceType' }, { 'ec2:Attribute/InstanceType': 't3.large' }, {}];
    expect([...userData, ...others].filter(mayWrite)).toEqual(userData);
  });

  it('let the public function record an approval, but not forge a row or a manifest, or read user data', () => {
    const mayPut = (partition) =>
      may('slack', 'dynamodb:PutItem', table, { 'dynamodb:LeadingKeys': [partition] });
    expect(
      ['APPROVALS', 'INSTANCES#eu-west-1', 'GROUPS', 'HISTORY#i-1', 'REMEDY#CONTROL'].filter(mayPut),
    ).toEqual(['APPROVALS']);
    expect(may('slack', 's3:PutObject', `${bucket}/manifests/a`)).toBe(false);
    expect(may('slack', 's3:GetObject', `${bucket}/content/a`)).toBe(false);
    expect(may('slack', 'ec2:DescribeInstanceAttribute', instance)).toBe(false);
    expect(may('slack', 'ec2:GetConsoleOutput', instance)).toBe(false);
    expect(may('dispatch', 'ec2:GetConsoleOutput', instance)).toBe(false);
  });

  it("name all of a table action's partitions in one statement, as do the people's policies", () => {
    const people = home.all('IAM::ManagedPolicy').map(({ PolicyDocument }) => PolicyDocument.Statement);
    for (const policy of [...functionsOf(home).map((name) => policyOf(home, name)), ...people]) {
      const actions = policy.filter(({ Resource }) => Resource === table).flatMap(({ Action }) => Action);
      expect(actions).toEqual([...new Set(actions)]);
    }
    expect(
      may('check', 'dynamodb:PutItem', table, { 'dynamodb:LeadingKeys': ['GROUPS', 'HISTORY#i-1'] }),
    ).toBe(true);
  });

  it('let no function publish a desired version, or alter history', () => {
    for (const name of functionsOf(home)) {
      expect(may(name, 's3:PutObject', `${bucket}/desired/web`)).toBe(false);
      for (const action of ['dynamodb:UpdateItem', 'dynamodb:DeleteItem']) {
        expect(may(name, action, table, { 'dynamodb:LeadingKeys': ['HISTORY#i-1'] })).toBe(false);
      }
    }
  });

  it('read only the listed sources', () => {
    const parameters = ['/user-data', '/user-data/web', '/user-data-2/web', '/prod/password'];
    expect(
      parameters.filter((name) => may('check', 'ssm:GetParameter', arn('ssm', `parameter${name}`))),
    ).toEqual(parameters.slice(0, 2));
    const buckets = ['team-scripts', 'team-scripts-2'];
    expect(buckets.filter((name) => may('check', 's3:GetObject', `arn:aws:s3:::${name}/web.sh`))).toEqual([
      'team-scripts',
    ]);
  });
});

describe('the rules', () => {
  const rulesOn = (stack, bus) =>
    stack.all('Events::Rule').filter((rule) => rule.EventPattern && rule.EventBusName === bus);
  const call = (eventName, requestParameters, rest = {}) => ({
    source: 'aws.ec2',
    'detail-type': 'AWS API Call via CloudTrail',
    detail: { eventName, requestParameters, ...rest },
  });
  const state = (name) => ({
    source: 'aws.ec2',
    'detail-type': 'EC2 Instance State-change Notification',
    detail: { state: name },
  });
  const tags = (key) => ({
    source: 'aws.tag',
    'detail-type': 'Tag Change on Resource',
    detail: { service: 'ec2', 'resource-type': 'instance', 'changed-tag-keys': ['Name', key] },
  });
  const parameter = (name) => ({
    source: 'aws.ssm',
    'detail-type': 'Parameter Store Change',
    detail: { name },
  });
  const object = (name, key) => ({
    source: 'aws.s3',
    'detail-type': 'Object Created',
    detail: { bucket: { name }, object: { key } },
  });

  it.each([
    [true, state('stopped')],
    [false, state('pending')],
    [true, call('ModifyInstanceAttribute', { userData: '<sensitiveDataRemoved>' })],
    [true, call('ModifyInstanceAttribute', { attribute: 'userData', value: 'c2VjcmV0' })],
    [false, call('ModifyInstanceAttribute', { instanceType: { value: 't3.large' } })],
    [
      false,
      call(
        'ModifyInstanceAttribute',
        { userData: '<sensitiveDataRemoved>' },
        { errorCode: 'Client.UnauthorizedOperation' },
      ),
    ],
    [true, call('DeleteTags', { tagSet: { items: [{ key: 'Name' }, { key: 'userdata-drift:desired' }] } })],
    [false, call('CreateTags', { tagSet: { items: [{ key: 'Name' }] } })],
    [true, tags('Team')],
    [true, tags('Env')],
    [false, tags('CostCentre')],
    [true, parameter('/user-data/web')],
    [false, parameter('/user-data-2/web')],
    [true, object('team-scripts', 'web.sh')],
    [false, object(home.all('S3::Bucket')[0].Ref, 'content/abc')],
  ])('pass it on once (%s), from home and from another Region: %j', (wanted, event) => {
    for (const rules of [rulesOn(home), rulesOn(forwarders[0]), rulesOn(home, 'userdata-drift')]) {
      expect(rules.filter(({ EventPattern }) => matchesPattern(EventPattern, event))).toHaveLength(
        wanted ? 1 : 0,
      );
    }
  });

  it('never copy a request that may hold user data to the queue', () => {
    const rules = home.all('Events::Rule').filter(({ Name }) => /-(user-data|template)$/.test(Name));
    expect(rules).toHaveLength(4);
    const paths = rules.flatMap(({ Targets: [target] }) =>
      Object.values(target.InputTransformer.InputPathsMap),
    );
    expect(
      paths.filter((path) => /^\$(\.detail(\.requestParameters(\.value|\.userData)?)?)?$/.test(path)),
    ).toEqual([]);
  });

  it('forward from each other Region, after the home stack, with the document beside them', () => {
    expect(forwarders.map(({ name, region }) => `${name} ${region}`).sort()).toEqual([
      'UserdataDriftForwarder ap-southeast-2',
      'UserdataDriftForwarder us-east-1',
    ]);
    for (const { after } of full.stacks.slice(1)) expect(after).toContain('UserdataDrift');
    for (const stack of [home, ...forwarders])
      expect(stack.all('SSM::Document').map(({ Name }) => Name)).toEqual(['userdata-drift-run']);
  });
});

describe('the alarms', () => {
  const alarms = home.all('CloudWatch::Alarm');

  it('each notify the topic and link to an entry that the runbook has', () => {
    const headings = readFileSync('docs/runbook.md', 'utf8').match(/^## .*/gm);
    const anchors = headings.map((heading) => heading.slice(3).toLowerCase().replaceAll(' ', '-'));
    expect(alarms).toHaveLength(4);
    for (const { AlarmActions, AlarmDescription } of alarms) {
      expect(AlarmActions).toEqual([home.outputs().AlarmTopicArn]);
      expect(anchors).toContain(AlarmDescription.split('https://wiki.example.com/runbook#')[1]);
    }
  });

  it('take silence for failure', () => {
    expect(alarms.find(({ MetricName }) => MetricName === 'SweepCompleted')).toMatchObject({
      ComparisonOperator: 'LessThanThreshold',
      TreatMissingData: 'breaching',
      Dimensions: [{ Name: 'service', Value: 'userdata-drift' }],
    });
  });

  it('are let into the topic', () => {
    const [{ PolicyDocument }] = home.all('SNS::TopicPolicy');
    expect(PolicyDocument.Statement).toContainEqual(
      expect.objectContaining({
        Effect: 'Allow',
        Action: 'sns:Publish',
        Principal: { Service: 'cloudwatch.amazonaws.com' },
      }),
    );
  });
});
