import { quote } from 'shlex';
import type { Replacement } from '../model/knowledge.ts';

export interface ReplaceAdvice {
  /** What replacing does and what must come first, or why Terraform will not do it. */
  text: string;
  /** The shell line, quoted. There is none under `prevent_destroy`. */
  code?: string;
}

type Replaceable = Replacement & { address: string };

/** What keeps a plain `-replace` from giving the resource the code's user data. */
export function obstaclesToReplacing(resource: Replaceable): string[] {
  const { address, preventsDestroy, hasTerminationProtection, template } = resource;
  if (preventsDestroy) return [`${address} has prevent_destroy, so Terraform will not replace it.`];
  const ofTemplate = template?.ignoresUserData
    ? `${template.address} ignores changes to its user data: take that out of ignore_changes, and apply.`
    : undefined;
  const ofProtection = hasTerminationProtection
    ? `Turn disable_api_termination off for ${address} first.`
    : undefined;
  return [ofTemplate, ofProtection].filter((sentence) => sentence !== undefined);
}

/** How to have Terraform replace an instance. `applyCommand` selects its folder and workspace. */
export function replaceAdvice(resource: Replaceable & { applyCommand: string }): ReplaceAdvice {
  const obstacles = obstaclesToReplacing(resource);
  if (resource.preventsDestroy) return { text: obstacles.join(' ') };
  return {
    text: [
      ...obstacles,
      'Replacing it launches a new instance from the code, and erases its root volume.',
    ].join(' '),
    code: `${resource.applyCommand} -replace=${quote(resource.address)}`,
  };
}
