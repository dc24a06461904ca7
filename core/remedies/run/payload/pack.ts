import { quote } from 'shlex';
import type { PayloadStep } from './step.ts';

const base64 = (content: Uint8Array): string => Buffer.from(content).toString('base64');

/** The document passes a private folder, and reports whatever is left in its `result` file. */
const LINUX_RUNNER = `#!/bin/sh
work=$1
outcome=succeeded

give_up() {
  echo "not-started $1" >"$work/result"
  exit
}

save() {
  { mkdir -p "$(dirname "$work/$1")" && base64 -d >"$work/$1" && chmod 700 "$work/$1"; } || give_up cannot-write
}

# As at boot, a failure does not stop the later steps.
step() {
  number=$1
  shift
  echo "userdata-drift: step $number"
  (umask 022 && cd / && exec "$@")
  code=$?
  if [ "$code" -ne 0 ] && [ "$outcome" = succeeded ]; then outcome="failed exit=$code step=$number"; fi
}
`;

function preparations(steps: PayloadStep[]): string[] {
  const lines: string[] = [];
  if (steps.some(({ module }) => module))
    lines.push('command -v cloud-init >/dev/null || give_up no-cloud-init');
  if (steps.some(({ module }) => module === 'write_files_deferred')) {
    lines.push("grep -rqs 'write.files.deferred' /etc/cloud/cloud.cfg* || give_up no-deferred-files");
  }
  if (steps.some(({ module }) => module === 'package_update_upgrade_install')) {
    // cloud-init refreshes the package index once per instance, and would install from that of the first boot.
    lines.push('rm -f /var/lib/cloud/instance/sem/update_sources');
  }
  return lines;
}

function command({ file, module }: PayloadStep): string {
  const path = `"$work"/${quote(file)}`;
  // Unlike --file, whose place on the command line has moved, CLOUD_CFG works in every version.
  if (module) return `env CLOUD_CFG=${path} cloud-init single --name ${module} --frequency always`;
  if (file.startsWith('boothooks/'))
    return `env INSTANCE_ID="$(cat /var/lib/cloud/data/instance-id)" ${path}`;
  return path;
}

/** A shell script that checks the guest and saves every file before it runs the first step. */
export function packLinux(steps: PayloadStep[]): Uint8Array {
  const lines = [
    LINUX_RUNNER,
    ...preparations(steps),
    ...steps.map(
      ({ file, content }) => `save ${quote(file)} <<'END_OF_FILE'\n${base64(content)}\nEND_OF_FILE`,
    ),
    ...steps.map((step, index) => `step ${index + 1} ${command(step)}`),
    'echo "$outcome" >"$work/result"\n',
  ];
  return Buffer.from(lines.join('\n'));
}

/** JSON that the document's PowerShell unpacks and runs in order. */
export function packWindows(steps: PayloadStep[]): Uint8Array {
  const files = steps.map(({ file, content }) => ({ name: file, base64: base64(content) }));
  return Buffer.from(JSON.stringify({ steps: files }));
}
