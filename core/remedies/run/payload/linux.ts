import type { Mapping, Part, PartKind, UserData } from '../../../userdata/types.ts';
import { checkFinalModules, checkKeys } from './keys.ts';
import { knownConfig, mergeConfigs } from './merge.ts';
import { draftModules } from './modules.ts';
import { runcmdScript } from './runcmd.ts';
import { CannotRun, type Draft, type PayloadStep } from './step.ts';

const NOUNS = {
  boothook: 'boothook',
  'per-once-script': 'per-once script',
  'per-boot-script': 'per-boot script',
  'per-instance-script': 'per-instance script',
  script: 'script',
} as const satisfies Partial<Record<PartKind, string>>;

function programs(parts: Part[], kind: keyof typeof NOUNS): PayloadStep[] {
  return parts.flatMap((part, index) => {
    if (part.kind !== kind) return [];
    if (/^\.{0,2}$/.test(part.filename)) throw new CannotRun(`Part ${index + 1} has no usable file name.`);
    const place = parts.length > 1 ? ` in part ${index + 1}` : '';
    const description = `Run the ${NOUNS[kind]}${place} as root.`;
    return [{ description, file: `${kind}s/${part.filename}`, content: part.content }];
  });
}

/** cloud-init saves scripts in a folder, where the last of one name wins, and runs them sorted by name. */
function inFolderOrder(steps: PayloadStep[]): PayloadStep[] {
  const byFile = new Map(steps.map((step) => [step.file, step]));
  return [...byFile.values()].sort((a, b) => (a.file < b.file ? -1 : 1));
}

function runcmd(config: Mapping): PayloadStep[] {
  const content = runcmdScript(config.runcmd);
  return content
    ? [{ description: 'Run the runcmd commands as root.', file: 'scripts/runcmd', content }]
    : [];
}

/** Each boothook runs as soon as it is saved, so two of one name both run. */
const boothooks = (parts: Part[]): PayloadStep[] =>
  programs(parts, 'boothook').map((step, index) => ({ ...step, file: `boothooks/${index + 1}` }));

/** The steps for cloud-init user data, in the order of a first boot. */
export function draftLinux(request: {
  desired: UserData;
  ran?: UserData | undefined;
  ranFailed?: boolean | undefined;
}): Draft {
  const { format, parts } = request.desired;
  if (format === 'windows')
    throw new CannotRun('The desired version is for Windows, but the instance runs Linux.');

  const config = mergeConfigs(parts);
  const ranConfig = knownConfig(request.ran);
  const keyWarnings = checkKeys(config, ranConfig);
  const modules = draftModules(config, request.ranFailed ? undefined : ranConfig);
  const steps = [
    ...boothooks(parts),
    ...modules.steps,
    ...inFolderOrder(programs(parts, 'per-once-script')),
    ...inFolderOrder(programs(parts, 'per-boot-script')),
    ...inFolderOrder(programs(parts, 'per-instance-script')),
    ...inFolderOrder([...programs(parts, 'script'), ...runcmd(config)]),
  ];
  checkFinalModules(config, steps);

  const warnings = [...modules.warnings, ...keyWarnings];
  if (config.bootcmd || parts.some(({ kind }) => kind === 'boothook' || kind === 'per-boot-script')) {
    warnings.push(
      'What is meant for every boot runs once now. Later boots run the stored user data, until this version is stored.',
    );
  }
  return { steps, warnings };
}
