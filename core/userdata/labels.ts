import { mask } from './mask.ts';
import type { Part, PartKind, UserData } from './types.ts';

export const KIND_NAMES: Record<PartKind, string> = {
  script: 'script',
  'per-boot-script': 'per-boot script',
  'per-instance-script': 'per-instance script',
  'per-once-script': 'per-once script',
  boothook: 'boothook',
  'cloud-config': 'cloud-config',
  jsonp: 'JSON patch',
  include: 'include list',
  jinja: 'jinja template',
  'part-handler': 'part handler',
  powershell: 'PowerShell script',
  batch: 'batch script',
  ec2launch: 'EC2Launch configuration',
  bottlerocket: 'Bottlerocket configuration',
  ignition: 'Ignition configuration',
  nodeadm: 'NodeConfig',
  inert: 'ignored part',
};

export const shownName = (part: Part) => mask(part.filename).slice(0, 80);

/** How a message names a part, such as `script 10-setup.sh`. Pass `named: false` where there is only one. */
export function partLabel(part: Part, named: boolean): string {
  const hasName = named && part.kind !== 'include' && part.kind !== 'powershell' && part.kind !== 'batch';
  return hasName ? `${KIND_NAMES[part.kind]} ${shownName(part)}` : KIND_NAMES[part.kind];
}

export const hasSeveralParts = (...sides: UserData[]): boolean => sides.some(({ parts }) => parts.length > 1);
