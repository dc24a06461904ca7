import { mergeConfigs, mergesPlainly, normaliseConfig } from './config.ts';
import { hasNodeadmPackagingFault } from './formats/nodeadm-mime.ts';
import { isExecutable } from './formats/part-types.ts';
import { sha256 } from './hash.ts';
import { withoutFinalNewlines } from './shell/script.ts';
import { asBuffer } from './text.ts';
import type { Part, UserData } from './types.ts';
import { canonical } from './values.ts';

/** Text that is equal for two parts whose content the boot agent provably treats alike. It ignores name and position. */
export function contentSignature(part: Part): string {
  if (part.fault) return JSON.stringify([part.fault.rule, sha256(part.content), part.text]);
  if (isExecutable(part.kind)) return `script ${withoutFinalNewlines(asBuffer(part.content).toString())}`;
  if (part.canonical !== undefined) return `value ${part.canonical}`;
  return `bytes ${sha256(part.content)}`;
}

/** Whether the part's filename affects what it does. Scripts run in name order, and a template may render a script. */
export function nameMatters({ kind, text }: Part): boolean {
  return isExecutable(kind) || kind === 'inert' || (kind === 'jinja' && !/^.*\r?\n#cloud-config/.test(text));
}

function signature(part: Part): string {
  return JSON.stringify([
    part.kind,
    part.kind === 'inert' ? part.contentType : '',
    nameMatters(part) ? part.filename : '',
    isExecutable(part.kind) ? '' : part.mergeType,
    part.launchIndex,
    Boolean(part.retyped),
    contentSignature(part),
  ]);
}

/** The scripts that end up on disk, in the order they run. A later one overwrites an earlier one of its name. */
function savedScripts(parts: Part[]): Part[] {
  const scripts = parts.filter((part) => part.kind.endsWith('script'));
  const saved = new Map(scripts.map((part) => [`${part.kind}/${part.filename}`, part]));
  return [...saved.keys()].sort().flatMap((key) => saved.get(key) ?? []);
}

/** Parts whose effect on the others cannot be seen, so that the order of all of them counts. */
function isOpaque({ kind, launchIndex, fault }: Part): boolean {
  const maybeUnsaved = kind.endsWith('script') && fault !== undefined;
  return kind === 'include' || kind === 'jinja' || launchIndex !== undefined || maybeUnsaved;
}

/** Text that is equal for two user data only if they provably do the same. `undefined`: only the bytes can tell. */
export function behaviour({ parts, format, fallback }: UserData): string | undefined {
  if (fallback || format === 'ec2launch') return undefined;
  if (format === 'windows' && parts.some((part) => part.canonical === undefined)) return undefined;
  if (parts.some(hasNodeadmPackagingFault)) return undefined;
  if (parts.some((part) => part.kind === 'part-handler')) {
    // Custom Python may take over any part, and sees it as written.
    const seen = parts.map((part) => [
      signature(part),
      part.contentType,
      part.filename,
      part.headers,
      part.text,
    ]);
    return JSON.stringify(seen);
  }
  if (parts.some(isOpaque)) return JSON.stringify(parts.map(signature));

  const isConfig = (part: Part) => part.kind === 'cloud-config' || part.kind === 'jsonp';
  const configs = parts.filter(isConfig);
  const plain = configs.every((part) => part.kind === 'cloud-config' && mergesPlainly(part));
  const rest = parts.filter((part) => !isConfig(part) && !part.kind.endsWith('script'));
  return JSON.stringify({
    scripts: savedScripts(parts).map(signature),
    config: plain ? canonical(normaliseConfig(mergeConfigs(configs))) : configs.map(signature),
    // Boothooks run, and other agents merge their parts, in the order written.
    boothooks: rest.filter((part) => part.kind === 'boothook').map(signature),
    others: rest.filter((part) => part.kind !== 'boothook').map(signature),
  });
}
