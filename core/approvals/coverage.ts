import { leadingVerdict } from '../checks/assess.ts';
import { imageFacts } from '../checks/image/facts.ts';
import { assessedAs, verdictsOf } from '../findings/verdicts.ts';
import type { Rule } from '../model/config/remedies.ts';
import type { Config } from '../model/config.ts';
import { IMAGE_OUTDATED } from '../model/image.ts';
import { type Subject, trackOf } from '../model/knowledge.ts';
import { isLeasedToOther } from '../model/lease.ts';
import type { Target } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import type { Status } from '../model/status.ts';
import { DEFINITIONS, ignoresUserData } from '../remedies/definitions.ts';
import { generalObstacle, missingTag, NOT_WATCHED, obstacleTo } from '../remedies/fit.ts';
import { type Effect, IMAGE_MOVED, type Objection, SUPERSEDED } from '../remedies/job.ts';
import { attemptMark, criticalMark, groupGoalOf, teamName } from '../remedies/targets.ts';
import { actsOnStatus, NO_LONGER_MATCHES, SET_ASIDE, whyRuleMayNotTouch } from './rules/match.ts';

// The part of the gate that needs only rows: whether what was approved covers the instances as they are. No I/O.

/** Who approved, and what they saw. */
export interface Mandate {
  approvalId?: string;
  teams: (string | null)[];
  /** Absent when a person approved. */
  rule?: Rule | undefined;
  /** The critical findings that the approver was shown, by `criticalMark`. Format 1 has only the members' ids. */
  seenCritical: string[];
}

const OTHER_TEAM = 'It belongs to another team now.';

/** Statuses that a rule's refresh may sweep up along with those that it is for. */
const HARMLESS: Status[] = ['in-sync', 'patched'];
/** So may these, unless the rule is only for images: it would roll out user data that nobody has approved. */
const BEHIND: Status[] = ['outdated', 'not-run'];

const objection = (why: string | undefined): Objection | undefined => (why ? { why } : undefined);

/** True if the target's template version would launch another image now or, where only that changes, another is desired. */
function hasAnotherImage({ group, image }: Target, row: Row): boolean {
  if (!group || image === undefined) return false;
  const { launch, desired } = imageFacts.read(row.knowledge) ?? {};
  const isSameVersion = launch?.templateId === group.templateId && launch.version === group.version;
  const now = [isSameVersion ? launch.imageId : undefined, group.imageOnly ? desired?.id : undefined];
  return now.some((id) => id !== undefined && id !== image);
}

/** The target's source has a version other than the one that was approved. */
export function hasNewerVersion(target: Target, row: Row): boolean {
  if (hasAnotherImage(target, row)) return true;
  const { desired } = trackOf(row.knowledge, target.subject);
  if (desired === undefined || desired.source !== target.source) return false;
  return desired.hash !== target.desiredHash;
}

/** Why the row is no longer what the approver saw. The approval's own attempt is no change. */
export function changeSince(
  config: Config,
  { approvalId }: Pick<Mandate, 'approvalId'>,
  { remedy, target, stage }: Pick<Effect, 'remedy' | 'target' | 'stage'>,
  row: Row,
): Objection | undefined {
  const otherTeam = teamName(config, row) === target.team ? undefined : { why: OTHER_TEAM };
  if (ignoresUserData(remedy)) return otherTeam;
  if (hasAnotherImage(target, row)) return IMAGE_MOVED;
  if (hasNewerVersion(target, row)) return SUPERSEDED;
  const track = trackOf(row.knowledge, target.subject);
  if (track.desired?.hash !== target.desiredHash) return { why: 'It follows another desired version now.' };
  if (row.knowledge.stored?.hash !== target.storedHash)
    return { why: 'Its user data has been changed since.' };
  // A pending store is good whoever has run the version meanwhile, as long as that run did not fail.
  const ranSince = track.attempt?.approvalId !== approvalId && attemptMark(track) !== target.lastAttempt;
  if (ranSince && stage !== 'outlasting') return { why: 'Another approval has run a script on it since.' };
  return otherTeam;
}

/** The row as if it had only this subject. Its status gives one finding, and may hide that of the other subject. */
function assessedOn(row: Row, subject: Subject): Row {
  if (row.assessment.subject === subject) return row;
  const verdicts = verdictsOf(row).filter((verdict) => verdict.subject === subject);
  return verdicts.length > 0 ? assessedAs(row, leadingVerdict(verdicts)) : row;
}

/** Why the remedy is not one to start on this row. */
function whyNotStart({ rule }: Mandate, { remedy, target }: Effect, row: Row): string | undefined {
  if (!ignoresUserData(remedy) && row.assessment.subject !== target.subject)
    return 'Its finding is about something else now.';
  if (!DEFINITIONS[remedy].helps(row)) return 'It no longer needs this.';
  if (rule && !actsOnStatus(rule, row.assessment.status)) return NO_LONGER_MATCHES;
  return undefined;
}

function instanceObjection(config: Config, mandate: Mandate, effect: Effect): Objection | undefined {
  const {
    stage,
    target,
    rows: [row],
  } = effect;
  const remedy = DEFINITIONS[effect.remedy];
  if (!row || row.ended) return { why: NOT_WATCHED };
  const isTaken = isLeasedToOther(row, mandate.approvalId ?? '');
  // Neither a failed read nor the middle of another remedy decides anything for a write that can wait.
  if (stage === 'outlasting' && (isTaken || row.assessment.status === 'unknown')) {
    return { why: 'It cannot be judged just now.', wait: true };
  }
  if (isTaken) return { why: 'Another remedy has taken the instance over.' };
  // Midway, the remedy's own obstacles are of its own making: a restart has stopped the instance.
  const asApproved = assessedOn(row, target.subject);
  const obstacle = stage === 'continuing' ? missingTag(remedy, row) : obstacleTo(remedy, asApproved);
  return (
    objection(generalObstacle(row, remedy)) ??
    changeSince(config, mandate, effect, row) ??
    objection(stage === 'starting' ? whyNotStart(mandate, effect, row) : undefined) ??
    objection(obstacle ?? (mandate.rule && whyRuleMayNotTouch(mandate.rule, asApproved)))
  );
}

function whyMemberStays(
  config: Config,
  { rule, teams, seenCritical }: Mandate,
  row: Row | undefined,
  stage: Effect['stage'],
): string | undefined {
  if (!row || row.ended) {
    // Once the refresh is under way, its members end one after the other.
    return rule && stage !== 'outlasting' ? 'It is not watched, so no rule covers it.' : undefined;
  }
  if (!teams.includes(teamName(config, row) ?? null)) return 'It belongs to another team.';
  if (!rule) {
    const mark = criticalMark(row);
    const isUnseen = mark && !seenCritical.includes(mark) && !seenCritical.includes(row.instance.instanceId);
    return isUnseen
      ? 'It has an open critical finding that this approval does not name. Accept that first.'
      : undefined;
  }
  const isForUserData = rule.statuses.some((each) => each !== IMAGE_OUTDATED);
  const isHarmless = (status: Status): boolean =>
    HARMLESS.includes(status) ||
    (isForUserData && BEHIND.includes(status)) ||
    (status === 'unknown' && stage === 'outlasting');
  const hidden = assessedOn(row, row.assessment.subject === 'script' ? 'userData' : 'script');
  if (hidden.assessment.accepted) return SET_ASIDE;
  const unfit = [row, hidden].find(
    ({ assessment: { status } }) => !isHarmless(status) && !actsOnStatus(rule, status),
  );
  return whyRuleMayNotTouch(rule, row) ?? (unfit && `It is ${unfit.assessment.status}.`);
}

/** Why a group may not be refreshed: the first of the members that it would lose that must stay. */
export function whyNotReplace(
  config: Config,
  mandate: Mandate,
  { members = [], rows, stage }: Pick<Effect, 'members' | 'rows' | 'stage'>,
): string | undefined {
  const byId = new Map(rows.map((row) => [row.instance.instanceId, row]));
  for (const id of members) {
    const why = whyMemberStays(config, mandate, byId.get(id), stage);
    if (why) return `The group's member ${id} may not be replaced. ${why}`;
  }
  return undefined;
}

/** Members come and go, so any listed member that still needs the remedy stands for the group. */
export function standIn({
  remedy,
  target,
  rows,
}: Pick<Effect, 'remedy' | 'target' | 'rows'>): Row | undefined {
  if (!target.group) return rows[0];
  const listed = new Set(target.group.members);
  return rows.find(
    (row) => !row.ended && listed.has(row.instance.instanceId) && DEFINITIONS[remedy].helps(row),
  );
}

function groupObjection(config: Config, mandate: Mandate, effect: Effect): Objection | undefined {
  if (effect.stage !== 'outlasting') {
    const row = standIn(effect);
    if (!row) return { why: 'None of the listed members needs it any more.' };
    const obstacle = obstacleTo(DEFINITIONS[effect.remedy], row);
    if (obstacle) return { why: obstacle };
    const { templateId, version } = groupGoalOf(row);
    if (templateId !== effect.target.group?.templateId || version !== effect.target.group?.version)
      return SUPERSEDED;
    // The same template version can come to hold a change that the approver did not see, such as a new script.
    if (effect.target.group?.imageOnly && row.assessment.status !== 'in-sync')
      return {
        why: `It was approved for its image, and ${row.instance.instanceId} is ${row.assessment.status} now.`,
      };
  }
  // A rule has its cap. A person approved the number that they were shown.
  const { size = Infinity } = effect.target.group ?? {};
  const { members = [] } = effect;
  if (!mandate.rule && members.length > size)
    return {
      why: `The group has grown from ${size} to ${members.length} members since it was offered. Approve it anew.`,
    };
  const listed = effect.rows.filter(({ instance }) =>
    effect.target.group?.members.includes(instance.instanceId),
  );
  const standing = listed.find(({ instance }) => instance.instanceType === effect.target.instanceType);
  if (standing && hasAnotherImage(effect.target, standing)) return IMAGE_MOVED;
  return objection(whyNotReplace(config, mandate, effect));
}

/** Why the mandate does not cover the effect on these rows. */
export function whyNotCovered(config: Config, mandate: Mandate, effect: Effect): Objection | undefined {
  return (effect.target.group ? groupObjection : instanceObjection)(config, mandate, effect);
}
