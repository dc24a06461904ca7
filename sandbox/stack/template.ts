import { isPlainObject, mapValues } from 'es-toolkit';
import { ACCOUNT } from '../moto/client.ts';

export interface Resource {
  Type: string;
  Properties: Record<string, unknown>;
}

export interface Stack {
  name: string;
  region: string;
  template: { Resources: Record<string, Resource>; Outputs?: Record<string, { Value: unknown }> };
}

/** A resource with its references resolved: its properties, and what `Ref` and `GetAtt` give for it. */
export type Resolved<Properties> = Properties & { region: string; Ref: string; Arn: string };

export interface Endpoints {
  gateway: string;
  functionUrl: string;
}

/** Resolves a stack's references as CloudFormation would. A resource without a name gets its logical id. */
export function resolveStack({ name: stackName, region, template }: Stack, endpoints: Endpoints) {
  const arn = (service: string, resource: string) => `arn:aws:${service}:${region}:${ACCOUNT}:${resource}`;
  const pseudoParameters: Record<string, string> = {
    'AWS::AccountId': ACCOUNT,
    'AWS::Partition': 'aws',
    'AWS::Region': region,
    'AWS::StackId': arn('cloudformation', `stack/${stackName}/00000000-0000-0000-0000-000000000000`),
    'AWS::StackName': stackName,
    'AWS::URLSuffix': 'amazonaws.com',
  };

  function attributesOf(id: string): Record<string, string> {
    const resource = template.Resources[id];
    if (!resource) throw new Error(`The template has no resource ${id}`);
    const [, service = '', kind = ''] = resource.Type.split('::');
    const property = (key: string) => resolve(resource.Properties?.[key]) as string | undefined;
    const name = property(`${kind}Name`) ?? property('Name') ?? id;
    const functionArn = () => arn('lambda', `function:${property('FunctionName')}`);
    switch (kind) {
      case 'Table':
        return {
          Ref: name,
          Arn: arn('dynamodb', `table/${name}`),
          StreamArn: arn('dynamodb', `table/${name}/stream/1`),
        };
      case 'Bucket':
        return { Ref: name.toLowerCase(), Arn: `arn:aws:s3:::${name.toLowerCase()}` };
      case 'Queue':
        return { Ref: `${endpoints.gateway}/${ACCOUNT}/${name}`, Arn: arn('sqs', name), QueueName: name };
      case 'Topic':
        return { Ref: arn('sns', name), Arn: arn('sns', name), TopicName: name };
      case 'Role':
        return { Ref: name, Arn: `arn:aws:iam::${ACCOUNT}:role/${name}` };
      case 'ManagedPolicy':
        return { Ref: `arn:aws:iam::${ACCOUNT}:policy/${name}` };
      case 'Function':
        return { Ref: name, Arn: arn('lambda', `function:${name}`) };
      case 'Version':
        return { Ref: `${functionArn()}:1`, FunctionArn: `${functionArn()}:1`, Version: '1' };
      case 'Alias':
        return { Ref: `${functionArn()}:${name}`, AliasArn: `${functionArn()}:${name}` };
      case 'Url':
        return {
          Ref: id,
          FunctionArn: String(property('TargetFunctionArn')),
          FunctionUrl: `${endpoints.functionUrl}/`,
        };
      case 'Rule': {
        const path = ['rule', property('EventBusName'), name].filter(Boolean).join('/');
        return { Ref: name, Arn: arn('events', path) };
      }
      case 'Secret':
        return { Ref: arn('secretsmanager', `secret:${name}-AbCdEf`) };
      default:
        return { Ref: name, Arn: arn(service.toLowerCase(), `${kind.toLowerCase()}/${name}`) };
    }
  }

  function attribute(id: string, name = 'Ref') {
    const value = pseudoParameters[id] ?? attributesOf(id)[name];
    if (value === undefined) throw new Error(`The sandbox does not know the attribute ${name} of ${id}`);
    return value;
  }

  function resolve(node: unknown): unknown {
    if (Array.isArray(node)) return node.map(resolve);
    if (!isPlainObject(node)) return node;
    const resolved = mapValues(node as Record<string, unknown>, resolve);
    const [key = '', argument] = Object.entries(resolved)[0] ?? [];
    if (key === 'Ref') return attribute(String(argument));
    if (!key.startsWith('Fn::')) return resolved;
    const [first, second] = argument as [string, string & string[]];
    if (key === 'Fn::GetAtt') return attribute(first, second);
    if (key === 'Fn::Join') return second.join(first);
    if (key === 'Fn::Split') return second.split(first);
    if (key === 'Fn::Select') return second[Number(first)];
    throw new Error(`The sandbox does not know ${key}`);
  }

  return {
    name: stackName,
    region,
    outputs: () => mapValues(template.Outputs ?? {}, ({ Value }) => String(resolve(Value))),
    all: <Properties>(type: string) =>
      Object.entries(template.Resources)
        .filter(([, resource]) => resource.Type === `AWS::${type}`)
        .map(
          ([id, { Properties = {} }]) =>
            ({ ...(resolve(Properties) as object), ...attributesOf(id), region }) as Resolved<Properties>,
        ),
  };
}

export type ResolvedStack = ReturnType<typeof resolveStack>;
