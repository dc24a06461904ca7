import { isEqual, union, uniq } from 'es-toolkit';
import type { Mapping, Value } from '../../../userdata/types.ts';
import { asList, isMapping } from '../../../userdata/values.ts';
import { MODULE_KEYS } from './modules.ts';
import { CannotRun, type PayloadStep } from './step.ts';

/** Keys that we apply, check, or can ignore because they only concern the boot's log. */
const HANDLED = new Set([...MODULE_KEYS, 'runcmd', 'cloud_final_modules', 'final_message', 'output']);

/** Only these keys are ever named in a message: any other could be part of a secret. */
const HAZARDS: Record<string, string> = {
  'could lock people out':
    'users user groups password chpasswd disable_root ssh ssh_authorized_keys ssh_keys ssh_pwauth ssh_deletekeys ssh_import_id',
  'could destroy data': 'disk_setup fs_setup mounts swap growpart resize_rootfs device_aliases',
  'would stop or reboot the instance': 'power_state',
  'could cut the instance off':
    'hostname fqdn preserve_hostname manage_etc_hosts resolv_conf manage_resolv_conf',
  'cloud-init would mix with its old value': 'apt yum_repos ntp ca_certs ca-certs rsyslog snap',
  'works only at boot':
    'locale cloud_init_modules cloud_config_modules system_info phone_home ansible chef puppet',
};

function describeKey(key: string): string {
  const hazard = Object.entries(HAZARDS).find(([, keys]) => keys.split(' ').includes(key));
  return hazard ? `${key} (which ${hazard[0]})` : 'a key that we do not apply';
}

/** The names in a list of packages or files. */
function namesIn(list: Value | undefined): Value[] {
  return asList(list).map((entry) => (isMapping(entry) ? (entry.path ?? entry) : entry));
}

/** Refuses a change to any key that we do not apply. Returns warnings about what a run leaves behind. */
export function checkKeys(config: Mapping, ran: Mapping | undefined): string[] {
  const changed = union(Object.keys(config), Object.keys(ran ?? {})).filter(
    (key) => !HANDLED.has(key) && !isEqual(config[key], ran?.[key]),
  );
  if (changed.length > 0) {
    const keys = uniq(changed.map(describeKey)).join(', ');
    const cause = ran
      ? `The cloud-config changes ${keys}.`
      : `The cloud-config sets ${keys}, and we do not know what this instance ran before.`;
    throw new CannotRun(`${cause} Replace the instance to apply it.`);
  }
  const losesEntries = (key: string) => {
    const kept = namesIn(config[key]);
    return namesIn(ran?.[key]).some((name) => !kept.some((other) => isEqual(name, other)));
  };
  return ['write_files', 'packages']
    .filter(losesEntries)
    .map((key) => `What was removed from ${key} stays on the instance: a run undoes nothing.`);
}

const FINAL_MODULES_BY_FILE = {
  'scripts/': 'scripts_user',
  'per-once-scripts/': 'scripts_per_once',
  'per-boot-scripts/': 'scripts_per_boot',
  'per-instance-scripts/': 'scripts_per_instance',
  'modules/package_update_upgrade_install': 'package_update_upgrade_install',
  'modules/write_files_deferred': 'write_files_deferred',
};

/** `cloud_final_modules` replaces the image's whole list, so a boot may skip what we are about to run. */
export function checkFinalModules({ cloud_final_modules: list }: Mapping, steps: PayloadStep[]): void {
  if (list === undefined) return;
  const listed = asList(list).map((entry) =>
    String(isMapping(entry) ? entry.name : [entry].flat()[0]).replaceAll('-', '_'),
  );
  for (const [prefix, module] of Object.entries(FINAL_MODULES_BY_FILE)) {
    if (!listed.includes(module) && steps.some(({ file }) => file.startsWith(prefix))) {
      throw new CannotRun(
        `cloud_final_modules leaves out ${module}, so a boot may skip it. Add it to that list.`,
      );
    }
  }
}
