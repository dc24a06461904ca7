// Runs cloud-init's four stages in namespaces, and judges what it printed and logged. There is no kernel or systemd.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { judgeBoot } from '../../core/boot/judge.ts';
import { BOOT, unpackDebian } from './debian.ts';

/** As on EC2, `seedfrom` has user data read in the `init` stage, and again at each boot. */
const IMAGE_CONFIG = `datasource_list: [NoCloud]
datasource: {NoCloud: {seedfrom: "file:///seed/", fs_label: null}}
network: {config: disabled}
users: []
ssh_genkeytypes: [ed25519]
cloud_init_modules: [bootcmd, write-files, ssh]
cloud_config_modules: [runcmd]
cloud_final_modules: [package-update-upgrade-install, scripts-user, keys-to-console, final-message]
`;
const BROKEN_IMAGE_FILE = 'etc/cloud/cloud.cfg.d/98-broken.cfg';

const script = (body) => `#!/bin/sh\n${body}\n`;
const config = (yaml) => `#cloud-config\n${yaml}\n`;
const SUCCEEDED = { outcome: 'succeeded' };
const failedIn = (module) => ({ outcome: 'failed', module });
const ignoredAs = (evidence) => ({ outcome: 'ignored', evidence });

describe.each([
  ['bookworm', '22.4'],
  ['trixie', '25.1'],
])('Debian %s, with cloud-init %s', (suite, version) => {
  const root = mkdtempSync(join(tmpdir(), 'guest-'));
  let guest;

  beforeAll(() => {
    guest = unpackDebian(root, suite);
    guest.write('etc/cloud/cloud.cfg.d/99-test.cfg', IMAGE_CONFIG);
    guest.write('seed/vendor-data', '');
  });
  beforeEach(() =>
    guest.shell(`rm -rf /var/lib/cloud/* /var/log/cloud-init* /etc/ssh/ssh_host_* /${BROKEN_IMAGE_FILE}`),
  );
  afterAll(() => rmSync(root, { recursive: true, force: true }));

  /** The first call in a test is a first boot, and the next is a reboot. */
  async function boot(userData, instanceId = 'i-0123456789abcdef0') {
    guest.write('seed/meta-data', `instance-id: ${instanceId}\n`);
    guest.write('seed/user-data', userData);
    await guest.shell(`rm -rf /run/cloud-init; { ${BOOT}; } >/console 2>&1`);
    const printed = guest.read('console');
    expect(printed).toContain(`Cloud-init v. ${version}`);
    return { printed, console: judgeBoot(printed), log: judgeBoot(guest.read('var/log/cloud-init.log')) };
  }

  test.each([
    ['no user data', '', SUCCEEDED],
    ['a command that fails in the middle', script('false\necho done'), SUCCEEDED],
    ['a cloud-config of comments', config('# nothing yet'), SUCCEEDED],
    ['a key that the schema lacks', config('colour: blue'), SUCCEEDED],
    [
      "a script that prints cloud-init's words",
      script(`set -x
echo 'Failed to run module scripts-user (scripts in /var/lib/cloud/instance/scripts)'
echo '2019-05-01 10:00:00,000 - util.py[WARNING]: Running module scripts-user (<module>) failed'`),
      SUCCEEDED,
    ],
    ['a failing runcmd', config('runcmd: ["true", "false"]'), failedIn('scripts-user')],
    ['a failing bootcmd', config('bootcmd: ["false"]'), failedIn('bootcmd')],
    ['a failing boothook', '#cloud-boothook\n#!/bin/sh\nexit 1\n', failedIn('boothook')],
    ['an include that is missing', '#include\nfile:///missing\n', { outcome: 'failed' }],
    ['no header', 'echo hello\n', ignoredAs('unknown-format')],
    ['invalid YAML', config('runcmd: [unclosed'), ignoredAs('invalid-yaml')],
    ['an invalid template', `## template: jinja\n${script('echo {% if %}')}`, ignoredAs('unreadable-part')],
  ])('%s', async (_, userData, verdict) => {
    expect(await boot(userData)).toMatchObject({ console: verdict, log: verdict });
  });

  test('a failure stays in the log through a reboot, and does not pass to an image made from it', async () => {
    const failed = { ...failedIn('scripts-user'), exitCode: 3 };
    expect(await boot(script('exit 3'))).toMatchObject({ console: failedIn('scripts-user'), log: failed });
    expect(await boot(script('exit 3'))).toMatchObject({ console: { outcome: 'unknown' }, log: failed });
    expect(await boot(script('true'), 'i-0fedcba9876543210')).toMatchObject({
      console: SUCCEEDED,
      log: SUCCEEDED,
    });
  });

  test('a boot is running during its script, and interrupted by a shutdown', async () => {
    const userData = script('cp /console /console-then; cp /var/log/cloud-init.log /log-then; kill $PPID');
    const interrupted = { outcome: 'interrupted' };
    const first = await boot(userData);
    expect(first).toMatchObject({ console: interrupted, log: interrupted });
    expect(judgeBoot(guest.read('console-then')).outcome).toBe('running');
    expect(judgeBoot(guest.read('log-then')).outcome).toBe('running');

    const second = await boot(userData);
    expect(second).toMatchObject({ console: { outcome: 'unknown' }, log: interrupted });
    expect(judgeBoot(first.printed + second.printed)).toMatchObject(interrupted);
  });

  test('a reboot that cloud-init makes after an upgrade is part of the first boot', async () => {
    guest.write('etc/apt/sources.list', '');
    guest.write('fake-reboot', script('rm /run/reboot-required\n(sleep 0.3; kill $PPID) >/dev/null 2>&1 &'));
    await guest.shell('install /fake-reboot /sbin/reboot; touch /run/reboot-required');
    const userData = config('package_upgrade: true\npackage_reboot_if_required: true\nruncmd: ["true"]');
    const first = await boot(userData);
    expect(first).toMatchObject({ console: { outcome: 'running' }, log: { outcome: 'running' } });
    const second = await boot(userData);
    expect(second.log).toMatchObject(SUCCEEDED);
    expect(judgeBoot(first.printed + second.printed)).toMatchObject(SUCCEEDED);
  });

  test('only the log shows the end of a boot with its own final_message', async () => {
    expect(await boot(config('final_message: All done'))).toMatchObject({
      console: { outcome: 'unknown', evidence: 'end-missing' },
      log: SUCCEEDED,
    });
  });

  test("invalid YAML in the image is not the user data's", async () => {
    guest.write(BROKEN_IMAGE_FILE, 'a: [unclosed\n');
    const booted = await boot(script('true'));
    expect(booted.printed).toContain('Failed loading yaml blob');
    expect(booted).toMatchObject({ console: SUCCEEDED, log: SUCCEEDED });
  });
});
