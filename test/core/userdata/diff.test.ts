import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { diff } from '../../../core/userdata/diff.ts';
import { type Content, config, mime, part, read, SCRIPT } from './samples.ts';

const between = async (desired: Content, live: Content) => diff(await read(desired), await read(live));

it('shows live as removed and desired as added', async () => {
  expect(await between('#!/bin/sh\nPORT=2\n', '#!/bin/sh\r\nPORT=1\r\n')).toMatchObject({
    diff: '--- live\n+++ desired\n@@ -1,2 +1,2 @@\n #!/bin/sh\n-PORT=1\n+PORT=2',
    added: 1,
    removed: 1,
    secretsOnly: false,
  });
});

it('shows only the part that changed, and names its keys', async () => {
  const version = (server: string) =>
    mime([part('text/plain', SCRIPT), part('text/plain', config(`ntp: {servers: [${server}]}\na: 1`))]);
  const result = await between(version('x'), version('z'));
  expect(result.changedKeys).toEqual(['ntp.servers']);
  expect(result.diff).toContain('--- live (cloud-config part-002)');
  expect(result.diff).not.toContain('echo');
});

it.each([
  [`\ufeff${SCRIPT}`, /BOM/],
  [`\n${SCRIPT}`, /blank line/],
  ['#!/bin/bash\necho ready\r\n', /line endings/],
  ['#!/bin/bash\necho\u00a0ready\n', /look-alike/],
  [Buffer.from(SCRIPT).toString('base64'), /extra base64 layer/],
  [Buffer.from(SCRIPT, 'utf16le'), /UTF-16/],
  [Buffer.from(SCRIPT.replaceAll('\n', '\r\n'), 'utf16le'), /only in their encoding and line endings/],
])('puts the invisible cause in %j into words', async (live, cause) => {
  expect((await between(SCRIPT, live)).reasons.join()).toMatch(cause);
});

it('says that a change to only a secret is drift', async () => {
  const result = await between(`${SCRIPT}TOKEN=new\n`, `${SCRIPT}TOKEN=old\n`);
  expect(result).toMatchObject({ verdict: 'different', secretsOnly: true, added: 1, removed: 1 });
  expect(result.reasons.join()).toMatch(/still drift/);
});

it.each([
  ['a command behind the mask', `${SCRIPT}TOKEN="a"\n`, `${SCRIPT}TOKEN="a$(reboot)"\n`],
  [
    'an encoded file',
    ...['YQ==', 'Yg=='].map((text) => config(`write_files: [{encoding: b64, content: ${text}}]`)),
  ],
])('does not pass off %s as only a secret', async (_, desired, live) => {
  expect(await between(desired, live)).toMatchObject({ verdict: 'different', secretsOnly: false });
});

it('hides a line that is marked as secret on one side only', async () => {
  expect(
    (await between(config('note: |\n  swordfish'), config('secret: |\n  swordfish'))).diff,
  ).not.toContain('swordfish');
});

it('hides a secret where it is used again without its name', async () => {
  expect((await between(`${SCRIPT}login hunter22\n`, `${SCRIPT}PASSWORD=hunter22\n`)).diff).not.toContain(
    'hunter22',
  );
});

it.each([
  'runcmd:\n  - - docker\n    - login\n    - -p\n    - §',
  'runcmd:\n  - >\n    docker login -u bob\n    -p §',
  'env:\n  - value: §\n    name: DB_PASSWORD',
])('hides a secret that only the parsed YAML gives away: %j', async (place) => {
  const [desired, live] = ['Winter2024x', 'Summer2025y'].map((secret) => config(place.replace('§', secret)));
  const result = diff(await read(desired), await read(live));
  expect(result.secretsOnly).toBe(true);
  expect(result.diff).not.toMatch(/Winter|Summer/);
});

it('hides a secret that only the YAML of a template gives away', async () => {
  const version = (secret: string) =>
    `## template: jinja\n${config(`hostname: {{ v1.region }}\nenv:\n  - value: ${secret}\n    name: DB_PASSWORD`)}`;
  expect((await between(version('Winter2024x'), version('Summer2025y'))).diff).not.toMatch(/Winter|Summer/);
});

it('shows which part moved, even among parts of one kind and size', async () => {
  const parts = ['a: 1', 'a: 2'].map((body) => part('text/cloud-config', config(body)));
  expect((await between(mime(parts), mime(parts.toReversed()))).diff).toMatch(/^-a: 2$/m);
});

const encodedFile = (text: Content, fields = 'path: /etc/app.conf') =>
  config(`write_files:\n  - {${fields}, encoding: b64, content: ${Buffer.from(text).toString('base64')}}`);

it.each([(text: string) => text, gzipSync])('shows an encoded file decoded, and masked', async (pack) => {
  const version = (port: number) => encodedFile(pack(`[db]\npassword = swordfish\nport = ${port}\n`));
  expect((await between(version(2), version(1))).diff).toContain(
    '(file /etc/app.conf, decoded)\n@@ -1,3 +1,3 @@\n [db]\n password = [masked]\n-port = 1\n+port = 2',
  );
});

it.each([
  ['swordfish', undefined],
  ['bob:swordfish\n', undefined],
  ['two words swordfish', undefined],
  ['swordfish==', undefined],
  ['# the key\nswordfish\n', undefined],
  ['#!/bin/sh\nmysql -pswordfish\n', undefined],
  ['a=swordfish\n', 'path: /etc/app/token'],
  ['a=swordfish\n', 'path: /a, permissions: "0600"'],
  ['a=swordfish\n', 'path: /a, permissions: 0400'],
  ['a=swordfish\0', undefined],
])('does not decode the secret in %j (%s)', async (text, fields) => {
  const [desired, live] = [encodedFile(text, fields), encodedFile('a=1\n')];
  expect(JSON.stringify([await between(desired, live), await between(live, desired)])).not.toContain(
    'swordfish',
  );
});

const SETTINGS = 'a=swordfish\nb=1\n';

it.each([
  ...['"0640"', '0440', '"0700"', '600', '384'].map((mode) => [SETTINGS, `path: /a, permissions: ${mode}`]),
  [SETTINGS, 'path: /a, mode: "0600"'],
  ...['.env', 'prod.env', 'users.properties', 'secrets.sh', 'secrets.prod.yaml', 'private/a.conf'].map(
    (name) => [SETTINGS, `path: /etc/${name}`],
  ),
  ...[
    'kind: Secret\ndata:\n  db: swordfish\n',
    '<?php\n$db = mysqli_connect("db", "root", "swordfish");\n',
    '#!/usr/bin/python3\nftp.login("bob", "swordfish")\n',
    "BEGIN;\nINSERT INTO accounts VALUES ('bob', 'swordfish');\n",
    'AAAA\nswordfish=\n',
    'bob\n<swordfish\n',
    '#!swordfish',
  ].map((text) => [text, 'path: /a']),
])('keeps the secret in %j hidden (%s)', async (text = '', fields) => {
  expect((await between(encodedFile(text, fields), '')).diff).not.toContain('swordfish');
});

it.each(['пароль', '!@#$%^&*'])('does not take %s for the punctuation of a decoded file', async (secret) => {
  expect((await between(encodedFile(`bob\n${secret}\n`), '')).diff).not.toContain(secret);
});

it.each([
  ['a chmod', `${encodedFile(SETTINGS, 'path: /a')}\nruncmd: [[chmod, "600", /a]]\n`, ''],
  ['its new path', encodedFile(SETTINGS, 'path: /token'), encodedFile(SETTINGS, 'path: /a')],
  [
    'a version that is not encoded',
    encodedFile(SETTINGS, 'path: /a'),
    config('write_files: [{path: /a, permissions: "0600", content: b=1}]'),
  ],
])('hides a decoded file that %s shows to be private', async (_, desired, live) => {
  expect((await between(desired, live)).diff).not.toContain('swordfish');
});

it('hides the bare secret of one encoded file in the others', async () => {
  const files = ['sword-fish\n', '#!/bin/sh\njoin sword-fish\n'].map(
    (text, index) => `  - {path: /${index}, encoding: b64, content: ${btoa(text)}}`,
  );
  expect((await between(config(`write_files:\n${files.join('\n')}`), '')).diff).toContain('+join [masked]');
});

it.each(['"0644"', '0755', '420', '644'])('shows a decoded file of mode %s', async (mode) => {
  const file = encodedFile('PORT=1\nHOST=\n<a b="c">\n}\n', `path: /etc/environment, permissions: ${mode}`);
  expect((await between(file, '')).diff).toContain('+PORT=1\n+HOST=\n+<a b="c">\n+}');
});
