import { omit } from 'es-toolkit';
import * as z from 'zod';
import type { Mapping, Part, UserData, Value } from '../../../userdata/types.ts';
import { isMapping } from '../../../userdata/values.ts';
import { CannotRun } from './step.ts';

/** The options of each of cloud-init's mergers: `dict`, `list` and `str`. */
type Rules = Map<string, string[]>;

const DEFAULT_RULES = 'dict(replace)+list()+str()';
const UNCERTAIN =
  'The cloud-config parts have merge rules that we cannot follow with certainty. Join them into one.';

const rulesSchema = z.union([
  z.string(),
  z
    .array(z.object({ name: z.string(), settings: z.array(z.string()) }))
    .transform((mergers) => mergers.map(({ name, settings }) => `${name}(${settings.join(',')})`).join('+')),
]);

/** Rules in the content come before those in the header, and the first for a type wins. */
function readRules(config: Mapping, header = ''): Rules {
  const own = rulesSchema.safeParse(config.merge_how ?? config.merge_type ?? '');
  if (!own.success) throw new CannotRun(UNCERTAIN);
  const written = [own.data, header].filter(Boolean).join('+') || DEFAULT_RULES;
  const rules: Rules = new Map();
  for (const merger of written.toLowerCase().replaceAll('-', '_').split('+')) {
    const [, name, options = ''] = /^(dict|list|str)\((.*)\)$/.exec(merger.trim()) ?? [];
    if (!name) throw new CannotRun(UNCERTAIN);
    const settings = options.split(',').map((option) => option.trim());
    if (!rules.has(name)) rules.set(name, settings);
  }
  return rules;
}

function mergeValues(earlier: Value, later: Value, rules: Rules): Value {
  const dict = rules.get('dict') ?? [];
  if (dict.includes('replace')) return later;
  if (isMapping(earlier) && isMapping(later)) return mergeMappings(earlier, later, rules);
  const joinsLists = dict.includes('recurse_list') || dict.includes('recurse_array');
  if (Array.isArray(later) && joinsLists) {
    if (Array.isArray(earlier) && rules.get('list')?.includes('append')) return [...earlier, ...later];
    if (Array.isArray(earlier) && rules.get('list')?.includes('prepend')) return [...later, ...earlier];
    throw new CannotRun(UNCERTAIN);
  }
  if (isMapping(later) || dict.includes('recurse_str')) throw new CannotRun(UNCERTAIN);
  return earlier;
}

function mergeMappings(earlier: Mapping, later: Mapping, rules: Rules): Mapping {
  if (!rules.has('dict') || rules.get('dict')?.includes('allow_delete')) throw new CannotRun(UNCERTAIN);
  const merged = new Map(Object.entries(earlier));
  for (const [key, value] of Object.entries(later)) {
    const held = merged.get(key);
    merged.set(key, held === undefined ? value : mergeValues(held, value, rules));
  }
  return Object.fromEntries(merged);
}

/** The one cloud-config that cloud-init would make of these parts. */
export function mergeConfigs(parts: Part[]): Mapping {
  let merged: Mapping = {};
  for (const { kind, value, canonical, mergeType } of parts) {
    if (kind !== 'cloud-config' || value === null) continue;
    if (!isMapping(value) || canonical === undefined) {
      throw new CannotRun(
        'The cloud-config uses YAML that cloud-init may read differently than we do. Simplify it.',
      );
    }
    merged = mergeMappings(merged, omit(value, ['merge_how', 'merge_type']), readRules(value, mergeType));
  }
  return merged;
}

/** The cloud-config that a guest was given, or `undefined` if that is not certain. */
export function knownConfig(ran: UserData | undefined): Mapping | undefined {
  if (!ran || ran.fallback) return undefined;
  const hidesConfig = ({ kind, fault, launchIndex }: Part) =>
    ['include', 'jinja', 'jsonp', 'part-handler'].includes(kind) ||
    (kind === 'cloud-config' && (fault !== undefined || launchIndex !== undefined));
  if (ran.parts.some(hidesConfig)) return undefined;
  try {
    return mergeConfigs(ran.parts);
  } catch (error) {
    if (error instanceof CannotRun) return undefined;
    throw error;
  }
}
