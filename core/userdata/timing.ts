import { alwaysModules, mergeConfigs, mergesPlainly } from './config.ts';
import { typeFromContent } from './formats/part-types.ts';
import { hasBadInterpreter } from './shell/script.ts';
import type { Fault, Mapping, Part, UserData, Value } from './types.ts';
import { asList, asMapping, canonical } from './values.ts';

/** `every-boot`: all that executes does so at every boot. `mixed`: some of it does, or may. */
export type Timing = 'never' | 'once' | 'every-boot' | 'mixed';

/** `unseen` is content that cannot be read here, and so may run at any time. */
type Frequency = 'once' | 'always' | 'unseen';

const HEADER_FAULTS = ['missing-header', 'bad-header', 'header-not-first', 'leading-blank', 'bom'];

/** Cloud-config keys that configure cloud-init itself, and run nothing. */
const STEERING_KEY = /^(?:merge_how|merge_type|launch-index|final_message|output|cloud_\w+_modules)$/;

/** Signs that YAML which could not be parsed may run at every boot: a key that does, or an escape that could spell one. */
const MAY_REPEAT = /bootcmd|always|per-boot|output|chef|!!|\\[xuU\r\n]/;

export function timing(data: UserData): Timing {
  const found = new Set(runs(data));
  if (found.size === 0) return 'never';
  if (found.size > 1 || found.has('unseen')) return 'mixed';
  return found.has('once') ? 'once' : 'every-boot';
}

/** When the content runs, as a sentence. */
export function describeTiming(data: UserData): string {
  const found = runs(data);
  if (found.includes('unseen') && !found.includes('always')) {
    return 'Some of it cannot be read here, and may run at every boot.';
  }
  return {
    never: 'Nothing in it runs.',
    once: 'It runs once, at first boot.',
    'every-boot': 'It runs at every boot.',
    mixed: 'Some of it runs at every boot.',
  }[timing(data)];
}

/** Returns a function that says whether a part's scripts and `runcmd` run again after a reboot. */
export function runsAtEveryBoot({ parts }: UserData): (part: Part) => boolean {
  const scriptsRepeat = parts.some(({ value }) =>
    alwaysModules(asMapping(value)).some(({ name }) => name === 'scripts_user'),
  );
  return (part) =>
    scriptsRepeat || (part.kind !== 'cloud-config' && partRuns(part, ['once']).includes('always'));
}

function runs(data: UserData): Frequency[] {
  if (data.fallback) return fallbackRuns(data, data.fallback);
  const configs = data.parts.filter((part) => part.kind === 'cloud-config' && part.canonical !== undefined);
  const merged = configs.every(mergesPlainly)
    ? [mergeConfigs(configs)]
    : configs.map((part) => asMapping(part.value));
  const scriptsRepeat = merged.flatMap(alwaysModules).some(({ name }) => name === 'scripts_user');
  const others = data.parts.filter((part) => !configs.includes(part));
  // Under a custom merge, that setting may or may not survive.
  const scriptRuns: Frequency[] = merged.length > 1 ? ['once', 'always'] : ['always'];
  return [
    ...merged.flatMap(configRuns),
    ...others.flatMap((part) => partRuns(part, scriptsRepeat ? scriptRuns : ['once'])),
  ];
}

function fallbackRuns({ inner, text }: UserData, { rule, uncertain }: Fault): Frequency[] {
  if (rule === 'base64-layer' && inner) return runs(inner).map((run) => (run === 'always' ? 'unseen' : run));
  if (rule === 'gzip-unsupported' && !uncertain) return [];
  if (rule === 'gzip-twice' || HEADER_FAULTS.includes(rule)) return [];
  if (rule === 'bad-mime' && !uncertain && !/mime-version:/i.test(text)) return [];
  // Under Python 2, a boothook or a configuration that is not UTF-8 may still be used.
  if (rule === 'not-utf8' && text.startsWith('#!') && !/mime-version:/i.test(text)) return [];
  return ['unseen'];
}

function partRuns(part: Part, scriptRuns: Frequency[]): Frequency[] {
  const dropped = part.fault !== undefined && HEADER_FAULTS.includes(part.fault.rule);
  switch (part.kind) {
    case 'inert':
      return [];
    case 'script':
      return (dropped && !part.fault?.uncertain) || hasBadInterpreter(part.content) ? [] : scriptRuns;
    case 'boothook':
    case 'per-boot-script':
      // Some builds hand a file with no #! line to the shell.
      return dropped ? ['unseen'] : ['always'];
    case 'nodeadm':
      return part.fault && !part.fault.uncertain ? [] : ['always'];
    case 'ignition':
    case 'bottlerocket':
      return part.fault ? [] : ['once'];
    case 'cloud-config':
      if (MAY_REPEAT.test(part.text)) return ['unseen'];
      return part.fault ? [] : ['once'];
    case 'jinja':
      return dropped ? [] : templateRuns(part.text, scriptRuns);
    case 'powershell':
    case 'batch':
      if (part.fault) return [];
      return /true/i.test(String(asMapping(part.value).persist)) ? ['always'] : ['once'];
    case 'ec2launch':
      return part.value === undefined ? ['unseen'] : asList(asMapping(part.value).tasks).flatMap(taskRuns);
    case 'include':
    case 'jsonp':
    case 'part-handler':
      return ['unseen'];
    default:
      return dropped ? [] : ['once'];
  }
}

/** A template's own header is literal text. What it renders under a cloud-config header could be any key. */
function templateRuns(text: string, scriptRuns: Frequency[]): Frequency[] {
  const type = typeFromContent(text.slice(text.indexOf('\n') + 1));
  if (type === 'text/x-shellscript') return scriptRuns;
  return type === 'text/cloud-boothook' ? ['always'] : ['unseen'];
}

function taskRuns(task: Value): Frequency[] {
  const inputs = [asMapping(task).inputs ?? null].flat();
  return inputs.map((input) => (/^always$/i.test(String(asMapping(input).frequency)) ? 'always' : 'once'));
}

function configRuns(config: Mapping): Frequency[] {
  const found: Frequency[] = [];
  for (const [key, value] of Object.entries(config)) {
    if (value === null || (Array.isArray(value) && value.length === 0)) continue;
    if (key === 'bootcmd') found.push('always');
    else if (!STEERING_KEY.test(key)) found.push('once');
  }
  const writesPerBoot = asList(config.write_files).some((file) =>
    /\/per-boot\//.test(canonical(asMapping(file).path ?? '')),
  );
  // `output` can pipe the log of each boot through any command.
  const pipesOutput = /\|(?! ?tee (?:-a )?[\w./-]+")/.test(canonical(config.output ?? ''));
  const repeated = alwaysModules(config).filter(({ name }) => name !== 'scripts_user' || config.runcmd);
  if (writesPerBoot || pipesOutput || config.chef || repeated.length > 0) found.push('always');
  return found;
}
