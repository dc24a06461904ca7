import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { configSchema } from '../../core/model/config.ts';
import { readConfigFile } from '../../infra/config/file.ts';
import { jsonSchema } from '../../infra/config/json-schema.ts';

const folder = mkdtempSync(join(tmpdir(), 'userdata-drift-config-'));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content) {
  const path = join(folder, 'config.yaml');
  writeFileSync(path, content);
  return readConfigFile(path);
}

describe('a config file', () => {
  const text = 'mode: remediate\n\ninclude:\n  Team: café\n';

  it.each([
    ['CRLF', text.replaceAll('\n', '\r\n')],
    ['CR', text.replaceAll('\n', '\r')],
    ['a byte order mark', `\uFEFF${text}`],
    ['UTF-16, as PowerShell writes it', Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['a document marker', `---\n${text}`],
    ['an empty lint section', `${text}lint:\n`],
    ['a section that is all comments', `${text}sources:\n  # buckets: [a]\n`],
  ])('reads the same with %s', (_, content) => {
    expect(read(content)).toEqual({ mode: 'remediate', include: { Team: 'café' } });
  });

  it('keeps tag values as they were typed', () => {
    const { include, teams } = read(
      'include: {Version: 1.10, Managed: True}\nteams: [{name: a, tags: {Cost: [007, 1e3]}}]',
    );
    expect([include, teams[0].tags]).toEqual([
      { Version: '1.10', Managed: 'True' },
      { Cost: ['007', '1e3'] },
    ]);
  });

  it.each([
    ['mode: detect\nsweep_minutes: 5', ':2: sweep_minutes: there is no such key; did you mean sweepMinutes?'],
    ['slack:\n  Channel: C012', ':2: slack.Channel: there is no such key; did you mean channel?'],
    ['grace:\n  colour: red', 'the keys here are instanceMinutes, groupMinutes'],
    ['mode: Detect', ':1: mode: use one of detect, remediate'],
    ['regions: us-east-1', 'regions: use a list, such as [a, b]'],
    ['regions:\n  - us-east-1\n  - Ireland', ':3: regions[1]: use a Region code'],
    ['sweepMinutes: 15m', 'sweepMinutes: use a number, without quotes or a unit'],
    ['sweepMinutes: 1', 'sweepMinutes: use at least 5'],
    ['dashboard: yes', 'dashboard: use true or false'],
    ['logRetentionDays: 31', 'logRetentionDays: use one of 1, 3, 5, 7, 14, 30,'],
    [
      'slack:\n  channel: #alerts',
      ':2: slack.channel: give it a value, or remove it (in YAML, a # starts a comment)',
    ],
    ['include:\n  Env:', ':2: include.Env: give it a value'],
    ['exclude:\n  Env: *', ':2: this is not valid YAML. Alias cannot be an empty string. Write * in quotes.'],
    ['teams:\n  - name: a', ':2: teams[0].tags: it is missing'],
    ['\nslack:\n  approvers: [U012]', ':2: slack.workspaceId: set it'],
    ['mode: detect\nmode: remediate', ':2: this is not valid YAML. Map keys must be unique.'],
    ['slack:\n\tchannel: C012', ':2: this is not valid YAML. Tabs are not allowed'],
    ['mode: detect\n---\nmode: remediate', 'Remove the second ---'],
    ['# nothing yet\n', 'has no settings'],
    ['mode:', ':1: mode: give it a value'],
    ['mode:\u00A0detect\nregions: []', 'no-break spaces'],
    ['mode: detect\nexclude: { Ephemeral: \u201C*\u201D }', ':2: this has curly quotes'],
    ['include: { Team: [web,\u00A0data] }', ':1: this has a no-break space'],
    ['include:\n  Team: web\u00A0', ':2: this has a no-break space'],
    ['```yaml\nmode: detect\n```', 'Remove the ``` lines'],
    ['- mode', 'the config: use keys and values'],
    [Buffer.from(text, 'latin1'), 'Save it as UTF-8'],
    ['#'.repeat(70_000), 'over the limit of 64 KiB'],
  ])('names the place and the fix of a mistake (%#)', (content, message) => {
    expect(() => read(content)).toThrow(message);
  });

  it('is pointed to init when there is none', () => {
    expect(() => readConfigFile(join(folder, 'none.yaml'))).toThrow('userdata-drift init');
  });
});

describe('the schema', () => {
  const keysOf = (schema, prefix = '') =>
    Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, property]) => [
      { key: prefix + name, ...property },
      ...keysOf(property, `${prefix}${name}${property.items ? '[]' : ''}.`),
    ]);
  const keys = keysOf(jsonSchema());
  const page = readFileSync('docs/configuration.md', 'utf8');

  it('describes every key to editors, and requires none', () => {
    expect(keys.filter(({ description }) => !description).map(({ key }) => key)).toEqual([]);
    expect(jsonSchema()).toMatchObject({ additionalProperties: false });
    expect(jsonSchema()).not.toHaveProperty('required');
  });

  it('has each of its settings in docs/configuration.md', () => {
    const settings = keys
      .filter((property) => !(property.items ?? property).properties)
      .map(({ key }) => key);
    expect(settings.filter((key) => !page.includes(`| \`${key}\` |`))).toEqual([]);
  });

  it("accepts that page's example, and parses its own output to the same", () => {
    const parsed = configSchema.parse(read(page.match(/```yaml\n(.*?)```/s)[1]));
    expect(parsed.teams).not.toEqual([]);
    expect(configSchema.parse(JSON.parse(JSON.stringify(parsed)))).toEqual(parsed);
  });
});
