import type { Rule } from '../../model/config/remedies.ts';
import type { Config } from '../../model/config.ts';
import { type Approval, ruleOf } from '../../model/remedy.ts';
import type { Row } from '../../model/row.ts';
import { matchesAll } from '../../model/tags.ts';
import { subjectTrack } from '../../remedies/needs.ts';

function matchesSource(pattern: string, source: string): boolean {
  return pattern.endsWith('*') ? source.startsWith(pattern.slice(0, -1)) : source === pattern;
}

function matchesProfile(wanted: string, arn: string): boolean {
  return wanted === arn || wanted === arn.split('/').at(-1);
}

export function ruleMatches(rule: Rule, row: Row): boolean {
  const source = subjectTrack(row).desired?.source;
  const { profileArn, tags } = row.instance;
  if (source === undefined || profileArn === undefined) return false;
  return (
    rule.statuses.some((status) => status === row.assessment.status) &&
    rule.sources.some((pattern) => matchesSource(pattern, source)) &&
    rule.instanceProfiles.some((wanted) => matchesProfile(wanted, profileArn)) &&
    matchesAll(tags, rule.tags)
  );
}

/** A person has decided about this finding, and no rule overrides that. */
export function isSetAside({ assessment, snoozed }: Row): boolean {
  return assessment.accepted || snoozed !== undefined;
}

/** The rule behind an approval, as the config has it now. Undefined if it is gone, or a person approved. */
export function currentRule(config: Config, approval: Approval): Rule | undefined {
  return config.autoRemediate.find(
    ({ name, remedy }) => name === ruleOf(approval) && remedy === approval.action,
  );
}

export function hasLostItsRule(config: Config, approval: Approval): boolean {
  return ruleOf(approval) !== undefined && !currentRule(config, approval);
}
