// Compares `scan --terraform` on 200 instances with a plain plan and show, and exits 1 above 1.5 times their cost.
// Usage: node scripts/setup.mjs node test/terraform/cost.ts [tofu|terraform]
import { deepEqual } from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { medianBy, range, sum } from 'es-toolkit';
import { startAccount } from './account.ts';
import { projectPath } from './install.ts';
import { workspace } from './tofu.ts';

const INSTANCES = 200;
const RUNS = 3;
const LIMIT = 1.5;
const [program = 'tofu'] = process.argv.slice(2);

const CODE = `variable "release" {}
resource "aws_instance" "web" {
  count         = ${INSTANCES}
  ami           = "ami-12c6146b"
  instance_type = "t3.micro"
  user_data     = "#cloud-config\\n\${yamlencode({ runcmd = [for step in range(40) : "step \${step} \${count.index} \${var.release}"] })}"
  lifecycle { ignore_changes = [user_data] }
}`;

const plain = (flags: string) =>
  `${program} plan ${flags} -var=release=2 -out=p >&2 && ${program} show -json p >&2`;
const COMMANDS = {
  plan: plain(''),
  'plan -refresh=false': plain('-refresh=false'),
  // The whole command, with its reads of EC2, unpaced.
  scan: `node ${projectPath('dist/cli/main.js')} scan --terraform . --binary ${program} --var release=2 --rate 1000 --json`,
};

execFileSync(process.execPath, [projectPath('scripts/build.mjs')]);
const account = await startAccount();
try {
  const tofu = workspace(account, undefined, '', { program });
  writeFileSync(join(tofu.folder, 'main.tf'), CODE);
  await tofu.apply({ release: '1' });

  /** CPU time is that of the command and its providers, as the shell's `times` gives it. The emulator's is left out. */
  async function measure(command: string) {
    const options = { cwd: tofu.folder, env: { ...account.env(), ...tofu.env }, maxBuffer: 2 ** 28 };
    const start = performance.now();
    const { stdout } = await promisify(execFile)(
      'bash',
      ['-c', `${command}; status=$?; times; exit $((status > 1))`],
      options,
    );
    const lines = stdout.trimEnd().split('\n');
    const times = [...String(lines.at(-1)).matchAll(/(\d+)m([\d.]+)s/g)];
    const cpu = sum(times.map(([, minutes, seconds]) => Number(minutes) * 60 + Number(seconds)));
    return { elapsed: (performance.now() - start) / 1000, cpu, output: lines.slice(0, -2).join('\n') };
  }

  const samples = [];
  for (const _ of range(RUNS)) {
    for (const [name, command] of Object.entries(COMMANDS)) {
      const { output, ...cost } = await measure(command);
      if (name === 'scan') deepEqual(JSON.parse(output).counts, { outdated: INSTANCES });
      samples.push({ name, ...cost });
    }
  }
  const median = (name, kind) =>
    medianBy(
      samples.filter((each) => each.name === name),
      (each) => each[kind],
    );
  for (const name of Object.keys(COMMANDS)) {
    console.log(
      `${name}: ${median(name, 'elapsed').toFixed(1)} s elapsed, ${median(name, 'cpu').toFixed(1)} s of CPU`,
    );
  }
  const ratios = ['elapsed', 'cpu'].map((kind) => median('scan', kind) / median('plan', kind));
  console.log(`scan / plan: ${ratios.map((ratio) => ratio.toFixed(2)).join(' elapsed, ')} CPU`);
  process.exitCode = Math.max(...ratios) > LIMIT ? 1 : 0;
} finally {
  await account.stop();
}
