import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readOutcome } from '../../core/remedies/run/payload/protocol.ts';
import { sha256 } from '../../core/userdata/hash.ts';
import { documentScript, execute, payloadOf, scratchFolder } from '../core/remedies/payload/guest.ts';
import { debianArchive } from './tools.ts';

/** No network, and no view of this machine's processes, mounts or host name. */
const ISOLATION = [
  '--map-root-user',
  '--net',
  '--mount',
  '--uts',
  '--ipc',
  '--pid',
  '--fork',
  '--kill-child',
];

const ENTER = `set -e
for device in null zero urandom; do touch "$0/dev/$device"; mount --bind "/dev/$device" "$0/dev/$device"; done
mount -t proc proc "$0/proc"
exec chroot "$0" /bin/sh -c "$1"`;

/** Debian's own order, less the modules that look at disks, users and the network. */
const CLOUD_CONFIG = `datasource_list: [NoCloud]
network: {config: disabled}
cloud_init_modules: [bootcmd, write-files]
cloud_config_modules: [timezone, runcmd]
cloud_final_modules: [package-update-upgrade-install, write-files-deferred,
  scripts-per-once, scripts-per-boot, scripts-per-instance, scripts-user]
`;

export const BOOT =
  'cloud-init init --local; cloud-init init; cloud-init modules --mode config; cloud-init modules --mode final';

/** Unpacks a Debian release into `root`. Its `shell` runs a command there, with no network. */
export function unpackDebian(root, suite = 'bookworm') {
  execFileSync('tar', ['-xf', debianArchive(suite), '-C', root, '--no-same-owner', '--exclude=./dev/*']);

  const read = (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : undefined);
  const write = (path, content) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  };
  const shell = (command) =>
    execute('unshare', [...ISOLATION, 'sh', '-c', ENTER, root, command], {
      env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
    });
  return { read, write, shell };
}

/** A throwaway Debian that has been through a first boot with this user data. */
export async function bootDebian(userData) {
  const { read, write, shell } = unpackDebian(scratchFolder());

  let approvals = 0;
  /** With no network, the document downloads from a file. */
  async function run(desired, request = {}) {
    const payload = await payloadOf(desired, request);
    const approvalId = `approval-${++approvals}`;
    const parameters = { url: 'file:///payload', sha256: sha256(payload), approvalId, timeoutSeconds: 60 };
    write('payload', payload);
    write('command.sh', documentScript('linux', parameters));
    const { stdout, stderr } = await shell('cd /var/lib && sh /command.sh');
    return { ...readOutcome(stdout), printed: stdout + stderr };
  }

  write('etc/apt/sources.list', '');
  write('etc/cloud/cloud.cfg.d/99-test.cfg', CLOUD_CONFIG);
  write('var/lib/cloud/seed/nocloud/meta-data', 'instance-id: i-0123456789abcdef0\n');
  write('var/lib/cloud/seed/nocloud/user-data', userData);
  const boot = await shell(BOOT);
  if (!read('run/cloud-init/status.json')) {
    throw new Error(`cloud-init did not start. This needs Linux with user namespaces.\n${boot.stderr}`);
  }
  return { read, write, shell, run };
}
