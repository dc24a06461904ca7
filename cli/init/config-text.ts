import { isPlainObject } from 'es-toolkit';
import { Document, visit } from 'yaml';
import { configSchema } from '../../core/model/config.ts';

const HEADER = `# yaml-language-server: $schema=./node_modules/userdata-drift/dist/schema.json
# Run "userdata-drift deploy" after each change.
# node_modules/userdata-drift/docs/configuration.md lists every key.
`;

/** The keys that a first config shows, in order. Those without an answer are commented out, with these values. */
const EXAMPLES = {
  homeRegion: 'eu-west-1',
  regions: ['us-east-1', 'us-west-2'],
  mode: 'detect',
  slack: {
    workspaceId: 'T0123456789',
    channel: 'C0123456789',
    approvers: ['U0123456789', 'S0123456789'],
    securityChannel: 'C0987654321',
  },
  teams: [{ name: 'payments', tags: { Team: 'payments' }, channel: 'C0246813579' }],
  include: { Env: ['prod', 'staging'] },
  exclude: { Ephemeral: '*' },
  sources: { buckets: ['my-user-data'], parameterPaths: ['/user-data'] },
  alarms: { emails: ['ops@example.com'] },
  createTrail: true,
  dashboard: true,
} satisfies Partial<Record<keyof typeof configSchema.shape, unknown>>;

function yaml(value: object): string {
  const document = new Document(value);
  visit(document, {
    Seq(_, list) {
      list.flow = !list.toJSON().some(isPlainObject);
    },
  });
  return document.toString({ flowCollectionPadding: false });
}

const commentOut = (text: string, indent = '') => text.replace(/^(?=.)/gm, `${indent}# `);

function section(key: keyof typeof EXAMPLES, value: unknown): string {
  const example = EXAMPLES[key];
  const about = `# ${configSchema.shape[key].description}\n`;
  if (value === undefined) return about + commentOut(yaml({ [key]: example }));
  const unanswered =
    isPlainObject(example) && isPlainObject(value)
      ? Object.entries(example).filter(([name]) => !(name in value))
      : [];
  const hints = unanswered.map(([name, each]) => commentOut(yaml({ [name]: each }), '  '));
  return about + yaml({ [key]: value }) + hints.join('');
}

/** The text of a config file, with each key's description from the schema as a comment. */
export function configText(config: Record<string, unknown>): string {
  const keys = Object.keys(EXAMPLES) as (keyof typeof EXAMPLES)[];
  return [HEADER, ...keys.map((key) => section(key, config[key]))].join('\n');
}
