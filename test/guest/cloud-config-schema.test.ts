import { expect, test } from 'vitest';
import { lint } from '../../core/userdata/lint.ts';
import { CLOUD_CONFIG } from '../../core/userdata/rules/cloud-config-shape.ts';
import { config, read } from '../core/userdata/samples.ts';
import { bootDebian } from './debian.ts';

const SCHEMA = 'usr/lib/python3/dist-packages/cloudinit/config/schemas/schema-cloud-config-v1.json';

const misfits = async (text) =>
  lint(await read(text)).filter(({ rule }) => /^(?:wrong-type|(?:unknown|misspelt)-key)$/.test(rule));

test("knows every key of cloud-init's schema, and of each section that it lists", async () => {
  const guest = await bootDebian(config('{}'));
  const { $defs } = JSON.parse(guest.read(SCHEMA));
  const modules = Object.keys($defs).filter((name) => name.startsWith('cc_'));
  const keys = modules.flatMap((name) =>
    Object.entries<{ properties?: object }>($defs[name].properties ?? {}),
  );
  expect(keys.length).toBeGreaterThan(50);
  const missing = keys.flatMap(([key, { properties = {} }]) => {
    const shape = CLOUD_CONFIG.keys[key];
    if (!shape) return key;
    return shape.keys
      ? Object.keys(properties)
          .filter((child) => !(child in shape.keys))
          .map((child) => `${key}.${child}`)
      : [];
  });
  expect(missing).toEqual([]);
});

const SAMPLES = [
  'packages: [jq, [nginx, "1.24"]]',
  'packages: jq',
  'packages: [{nginx: 1}]',
  'write_files: [{path: /a, content: b, permissions: "0644", defer: true, encoding: b64}]',
  'write_files: {path: /a}',
  'write_files: [{path: /a, content: {b: c}}]',
  'write_files: [{path: /a, mode: "0644"}]',
  'write_files: [{path: /a, encoding: utf-8}]',
  'users: [default, {name: a, groups: [b], lock_passwd: true, ssh_authorized_keys: [c]}]',
  'users: [{name: a, password: b}]',
  'ssh_authorized_keys: a',
  'ssh_authorized_keys: [a]',
  'package_update: [a]',
  'power_state: {mode: reboot, delay: now}',
  'power_state: {mode: restart}',
  'mounts: [/dev/a, /b]',
  'mounts: [[/dev/a, /b]]',
  'ntp: {servers: a}',
  'chpasswd: [a]',
  'timezone: [UTC]',
  'write_files: [{content: a}]',
  'users: [{name: a, shell: [b]}]',
  'users: [{sudo: a}]',
  'growpart: {devices: /}',
  'growpart: {mode: auto, devices: [/]}',
  'disk_setup: {/dev/a: {type: gpt}}',
  'disk_setup: {/dev/a: {table_type: gpt, layout: true}}',
  'apt: {sources: {a: {url: b}}}',
  'apt: {sources: {a: {source: b, keyid: c}}}',
];

test('refuses the samples that `cloud-init schema` refuses, and no others', async () => {
  const guest = await bootDebian(config('{}'));
  for (const sample of SAMPLES) {
    guest.write('config.yaml', config(sample));
    const { code, stdout, stderr } = await guest.shell('cloud-init schema --config-file /config.yaml');
    expect(stdout + stderr).toMatch(/Valid cloud-config|schema errors/);
    expect.soft((await misfits(config(sample))).length > 0, sample).toBe(code !== 0);
  }
});
