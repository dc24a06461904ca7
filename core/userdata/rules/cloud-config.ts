import { alwaysModules } from '../config.ts';
import type { CloudConfig } from '../types.ts';
import { asList, asMapping } from '../values.ts';
import { keyProblems } from './cloud-config-keys.ts';
import { fileProblems } from './files.ts';
import { note, type Problem, type ScriptContext, warning } from './problem.ts';
import { commandProblems } from './runcmd.ts';
import { userProblems } from './users.ts';

/** Problems in a parsed cloud-config. Lines count from the start of the part. */
export function configProblems(config: CloudConfig, context: ScriptContext): Problem[] {
  return [
    ...keyProblems(config),
    ...commandProblems(config, 'runcmd', context),
    ...commandProblems(config, 'bootcmd', { ...context, everyBoot: true }),
    ...fileProblems(config, context),
    ...userProblems(config),
    ...repeatedScripts(config),
    ...restarts(config),
    ...formattedDisks(config),
  ];
}

function repeatedScripts({ value, positions }: CloudConfig): Problem[] {
  const message =
    'scripts-user: always runs the scripts at every boot, and replaces the whole module list. An old runcmd runs again.';
  const fix = 'Use bootcmd or a text/x-shellscript-per-boot part for what must run at every boot.';
  const { packages, cloud_final_modules: modules } = asMapping(value);
  // Most images install packages in the list that is replaced.
  const dropsPackages = asList(packages).length > 0 && asList(modules).length === 1;
  const report = dropsPackages ? warning : note;
  return alwaysModules(asMapping(value))
    .filter(({ name }) => name === 'scripts_user')
    .map(({ path }) => report('scripts-user-always', message, fix, positions?.get(path)?.line));
}

function restarts({ value, positions }: CloudConfig): Problem[] {
  const state = asMapping(value).power_state;
  const unconditional = (asMapping(state).condition ?? true) === true;
  if (!state || !unconditional) return [];
  const message =
    'power_state restarts or stops the instance. A second run would do so while it is in service.';
  const fix = 'Give it a condition that holds only at first boot.';
  return [note('rerun-reboot', message, fix, positions?.get('power_state')?.line)];
}

function formattedDisks({ value, positions }: CloudConfig): Problem[] {
  const { disk_setup, fs_setup } = asMapping(value);
  const disks = [
    ...Object.entries(asMapping(disk_setup)).map(([name, disk]) => ({ path: `disk_setup.${name}`, disk })),
    ...asList(fs_setup).map((disk, index) => ({ path: `fs_setup.${index}`, disk })),
  ];
  const message = 'overwrite: true formats the disk even if it holds data.';
  const fix = 'Set overwrite: false.';
  return disks
    .filter(({ disk }) => asMapping(disk).overwrite === true)
    .map(({ path }) => note('rerun-format', message, fix, positions?.get(`${path}.overwrite`)?.line));
}
