import { isEqual, pick } from 'es-toolkit';
import { counted } from '../../../model/plural.ts';
import type { Mapping, Value } from '../../../userdata/types.ts';
import { asList, isMapping } from '../../../userdata/values.ts';
import { CannotRun, type Draft, type PayloadStep } from './step.ts';
import { isTrue, toYaml } from './values.ts';

/**
 * Our file is layered over the instance's old config, so a key that we left out would keep its old value.
 * The `repo_` keys are Amazon Linux's, whose images otherwise apply security updates.
 */
const PACKAGE_DEFAULTS: Mapping = {
  packages: [],
  package_update: false,
  package_upgrade: false,
  package_reboot_if_required: false,
  apt_update: false,
  apt_upgrade: false,
  apt_reboot_if_required: false,
  repo_update: false,
  repo_upgrade: 'none',
  repo_upgrade_exclude: [],
};
const PACKAGE_KEYS = Object.keys(PACKAGE_DEFAULTS);

/** The keys that cloud-init's own modules apply for us. */
export const MODULE_KEYS = ['bootcmd', 'write_files', 'timezone', ...PACKAGE_KEYS];

function moduleStep(module: string, action: string, config: Mapping): PayloadStep {
  return {
    description: `${action} (cloud-init module ${module}).`,
    file: `modules/${module}.yaml`,
    content: Buffer.from(`#cloud-config\n${toYaml(config)}\n`),
    module,
  };
}

function listAt(config: Mapping, key: string): Value[] {
  const value = config[key] ?? [];
  if (!Array.isArray(value)) throw new CannotRun(`${key} is not a list. Start each entry with "- ".`);
  return value;
}

/** Leaves out text that was appended before, unless its file is written afresh first. */
function filesToWrite(config: Mapping, applied: Mapping | undefined): Mapping[] {
  if (isEqual(config.write_files, applied?.write_files)) return [];
  const files = listAt(config, 'write_files').map((file, index) => {
    if (isMapping(file) && typeof file.path === 'string') return file;
    throw new CannotRun(`Entry ${index + 1} of write_files has no path.`);
  });
  const before = asList(applied?.write_files);
  const rewritten = new Set(files.filter((file) => !isTrue(file.append)).map((file) => file.path));
  return files.filter((file) => rewritten.has(file.path) || !before.some((old) => isEqual(old, file)));
}

function draftPackages(config: Mapping, applied: Mapping | undefined): Draft {
  const wanted = pick(config, PACKAGE_KEYS);
  if (Object.keys(wanted).length === 0 || isEqual(wanted, pick(applied ?? {}, PACKAGE_KEYS))) {
    return { steps: [], warnings: [] };
  }
  if (isTrue(wanted.package_reboot_if_required) || isTrue(wanted.apt_reboot_if_required)) {
    throw new CannotRun('With package_reboot_if_required, installing packages could reboot the instance.');
  }
  const packages = listAt(config, 'packages');
  const upgrades =
    isTrue(wanted.package_upgrade) ||
    isTrue(wanted.apt_upgrade) ||
    (wanted.repo_upgrade ?? 'none') !== 'none';
  const action =
    packages.length > 0 ? `Install ${counted(packages.length, 'package')}` : 'Apply the package settings';
  return {
    steps: [
      moduleStep('package_update_upgrade_install', action, { ...PACKAGE_DEFAULTS, ...wanted, packages }),
    ],
    warnings: upgrades ? ['It upgrades the installed packages, which can restart their services.'] : [],
  };
}

/** The modules whose keys differ from the `applied` config, in boot order. `bootcmd` is meant to repeat, so it always runs. */
export function draftModules(config: Mapping, applied: Mapping | undefined): Draft {
  const bootcmd = listAt(config, 'bootcmd');
  const files = filesToWrite(config, applied);
  const early = files.filter((file) => !isTrue(file.defer));
  const deferred = files.filter((file) => isTrue(file.defer));
  const packages = draftPackages(config, applied);
  const { timezone } = config;

  const steps: PayloadStep[] = [];
  if (bootcmd.length > 0) steps.push(moduleStep('bootcmd', 'Run the bootcmd commands as root', { bootcmd }));
  if (early.length > 0) {
    steps.push(moduleStep('write_files', `Write ${counted(early.length, 'file')}`, { write_files: early }));
  }
  if (timezone && timezone !== applied?.timezone) {
    steps.push(moduleStep('timezone', 'Set the time zone', { timezone }));
  }
  steps.push(...packages.steps);
  if (deferred.length > 0) {
    const action = `Write ${counted(deferred.length, 'deferred file')}`;
    steps.push(moduleStep('write_files_deferred', action, { write_files: deferred }));
  }
  return { steps, warnings: packages.warnings };
}
