import { countBy, groupBy, partition, sortBy } from 'es-toolkit';
import { isNote, type Judgement, opensFinding } from '../../core/checks/assess.ts';
import type { Sides } from '../../core/checks/check.ts';
import { ranIsDesired } from '../../core/checks/ran.ts';
import { describeRan } from '../../core/checks/words.ts';
import { decisionOn } from '../../core/findings/decisions.ts';
import { teamOfRow } from '../../core/findings/routing.ts';
import { checkFindings, findingOf, lastingFindings, verdictsOf } from '../../core/findings/verdicts.ts';
import { type Accounts, accountOf } from '../../core/model/accounts.ts';
import { describeActor } from '../../core/model/actor.ts';
import type { Config } from '../../core/model/config.ts';
import type { Decision } from '../../core/model/decision.ts';
import { isComparedWithCode, trackOf } from '../../core/model/knowledge.ts';
import { counted } from '../../core/model/plural.ts';
import type { Row } from '../../core/model/row.ts';
import { STATUSES, type Status } from '../../core/model/status.ts';
import { isoTime, SECOND } from '../../core/model/time.ts';
import { isOpen } from '../../core/report/standing.ts';
import { type BootReport, bootReportOf } from './boots.ts';
import { EXIT, type ExitCode } from './exit.ts';
import { type ImageReport, imageCell, imageReportOf, summarizeImages } from './images.ts';
import { sourceOf } from './selection.ts';
import { oneLine, printTable } from './table.ts';
import { colour } from './terminal.ts';

/** What one check reports of an instance. */
export interface FindingReport {
  check: string;
  status: string;
  reason: string;
  critical: boolean;
  changedBy: string | null;
  /** Why a deployment does not alert on it. A `note` never does. */
  quiet: string | null;
  /** The team that it is routed to. A scan knows neither this nor since when. */
  team: string | null;
  /** When the deployment first saw it. */
  since: string | null;
  ageSeconds: number | null;
  /** The Accept or snooze that keeps it quiet. */
  decision: Record<'by' | 'at' | 'until' | 'reason', string | null> | null;
}

/** One instance in the JSON of `scan`, `status` and `show`. The keys are public: add, never rename. */
export interface InstanceReport {
  instanceId: string;
  /** Null in a scan without `--accounts`. */
  account: string | null;
  accountName: string | null;
  team: string | null;
  region: string;
  name: string | null;
  /** Its Auto Scaling group. */
  group: string | null;
  state: string | null;
  status: Status;
  reason: string;
  /** Its status is critical, or it has an open finding that is. */
  critical: boolean;
  /** False if it was compared only with its baseline, or could not be compared. */
  compared: boolean;
  source: string | null;
  release: string | null;
  ran: 'desired' | 'other' | 'unknown';
  ranEvidence: string;
  changedAt: string | null;
  changedBy: string | null;
  hashes: Record<'desired' | 'stored' | 'ran', string | null>;
  /** Why a deployment does not alert on it. */
  quiet: string | null;
  /** From every check, whichever gives `status`. */
  findings: FindingReport[];
  image: ImageReport;
  boot: BootReport;
}

type Judged = Pick<Row, 'instance' | 'knowledge' | 'assessment'> &
  Partial<Pick<Row, 'findings' | 'otherFindings' | 'ended' | 'snoozed'>>;

/** What is known around an instance: a service, or as much of one as a scan has. */
export interface ReportContext {
  accounts?: Accounts | undefined;
  config?: Config;
}

const RAN = { true: 'desired', false: 'other', undefined: 'unknown' } as const;

const timeOrNull = (at: number | undefined): string | null => (at === undefined ? null : isoTime(at));

function decisionReport(decision: Partial<Decision> | undefined): FindingReport['decision'] {
  if (!decision) return null;
  const { by = null, at, until, reason = null } = decision;
  return { by, at: timeOrNull(at), until: timeOrNull(until), reason };
}

function findingReports(judged: Judged, team: string | null): FindingReport[] {
  const findings = judged.ended ? lastingFindings(judged) : checkFindings(judged);
  const whyQuiet = (verdict: Judgement): string | undefined => {
    const finding = findingOf(findings, verdict);
    if (judged.ended && !finding) return judged.ended.as;
    return isNote(verdict) ? 'note' : finding?.quiet;
  };
  const trackingOf = (verdict: Judgement) => {
    const { cause, since } = findingOf(findings, verdict) ?? {};
    return {
      team: cause ? (cause.team ?? null) : team,
      since: timeOrNull(since),
      ageSeconds: since === undefined ? null : Math.max(0, Math.floor((Date.now() - since) / SECOND)),
    };
  };
  return verdictsOf(judged)
    .filter((verdict) => opensFinding(verdict) || isNote(verdict))
    .map((verdict) => ({
      check: verdict.check,
      status: verdict.status,
      reason: verdict.reason,
      critical: verdict.critical === true,
      changedBy: verdict.change?.actor ? describeActor(verdict.change.actor) : null,
      quiet: whyQuiet(verdict) ?? null,
      ...trackingOf(verdict),
      decision: decisionReport(decisionOn(judged, verdict)),
    }));
}

export function reportOf(judged: Judged, { accounts, config }: ReportContext = {}): InstanceReport {
  const { instance, knowledge, assessment, findings, ended } = judged;
  const { status, reason, critical, subject, change } = assessment;
  const track = trackOf(knowledge, subject);
  const finding = status === 'unknown' ? findings?.unknown : findings?.drift;
  const account = accounts && accountOf(accounts, instance);
  const team = (config && teamOfRow(config, { findings: {}, ...judged })?.name) ?? null;
  const reports = findingReports(judged, team);
  return {
    instanceId: instance.instanceId,
    account: account?.id ?? null,
    accountName: account?.name ?? null,
    team,
    region: instance.region,
    name: instance.name ?? null,
    group: instance.groupName ?? null,
    state: ended?.as === 'terminated' ? ended.as : instance.state,
    status,
    reason,
    critical: critical || reports.some((each) => each.critical && isOpen(each)),
    compared: isComparedWithCode(knowledge),
    source: sourceOf(judged) ?? null,
    release: track.desired?.release ?? null,
    ran: track.desired ? RAN[`${ranIsDesired(track)}`] : 'unknown',
    ranEvidence: describeRan(track),
    changedAt: change ? isoTime(change.at) : null,
    changedBy: change?.actor ? describeActor(change.actor) : null,
    hashes: {
      desired: track.desired?.hash ?? null,
      stored: subject === 'script' ? null : (knowledge.stored?.hash ?? null),
      ran: track.ran?.hash ?? null,
    },
    quiet: ended?.as ?? finding?.quiet ?? null,
    findings: reports,
    image: imageReportOf(knowledge),
    boot: bootReportOf(knowledge),
  };
}

/** Drift that was found outweighs what could not be told. Reports that are not `whole` may lack some. */
export function exitCodeOf(reports: InstanceReport[], { whole = true } = {}): ExitCode {
  const open = reports.flatMap(({ findings }) => findings).filter(isOpen);
  if (open.some(({ status }) => status !== 'unknown')) return EXIT.found;
  return !whole || open.length > 0 ? EXIT.undecided : EXIT.ok;
}

export function colourStatus({
  status,
  critical,
  quiet,
}: Pick<FindingReport, 'status' | 'critical' | 'quiet'>): string {
  const label = [status, critical && '(critical)', quiet && `(${quiet})`].filter(Boolean).join(' ');
  if (critical || status === 'modified' || status === 'failed' || isAboutBoot(status))
    return colour.red(label);
  if (status === 'in-sync' || status === 'patched') return colour.green(label);
  return status === 'unmanaged' || quiet === 'note' ? colour.dim(label) : colour.yellow(label);
}

const SIDES = {
  stored: 'what is stored',
  ran: 'what last ran',
  desired: 'desired',
  'before-edit': 'before the edit',
  edit: 'after the edit',
};

/** The heading of a diff. */
export const describeSides = ({ from, to }: Sides): string =>
  `From ${SIDES[from.is]} (-) to ${SIDES[to.is]} (+)`;

/** An instance's status, and then each of its findings that the status does not give. */
export function statusLines(
  report: InstanceReport,
): Omit<FindingReport, 'check' | 'since' | 'ageSeconds' | 'decision'>[] {
  const leading = report.findings.find(
    ({ status, reason }) => status === report.status && reason === report.reason,
  );
  return [leading ?? { ...report, critical: false }, ...report.findings.filter((each) => each !== leading)];
}

export function countStatuses(reports: InstanceReport[]): Partial<Record<Status, number>> {
  return countBy(reports, ({ status }) => status);
}

const isAboutBoot = (status: string): boolean => status.startsWith('boot-');

const RAN_CELLS = { desired: 'desired', other: 'another version', unknown: 'unknown' };

/** Such as "3 outdated, 11 unchanged, not compared with code". */
function summarize(reports: InstanceReport[]): string {
  const [unchanged, others] = partition(reports, ({ status, compared }) => status === 'in-sync' && !compared);
  const counts = countStatuses(others);
  const parts = STATUSES.filter((status) => counts[status]).map((status) => `${counts[status]} ${status}`);
  if (unchanged.length > 0) parts.push(`${unchanged.length} unchanged, not compared with code`);
  return parts.join(', ');
}

/** Instances that share a reason go in one table under it. An instance is listed once for each of its findings. */
export function printReports(
  reports: InstanceReport[],
  {
    all,
    byAccount = new Set(reports.map(({ account }) => account)).size > 1,
  }: { all: boolean; byAccount?: boolean },
): void {
  const lines = reports
    .flatMap((report) => statusLines(report).map((line) => ({ ...line, report })))
    .filter(
      ({ status, quiet }) => quiet !== 'note' && (all || (status !== 'in-sync' && status !== 'unmanaged')),
    );
  const ordered = sortBy(lines, [({ status }) => (STATUSES as readonly string[]).indexOf(status)]);
  for (const [reason, alike] of Object.entries(groupBy(ordered, (line) => line.reason))) {
    console.log(oneLine(reason));
    printTable(
      [
        'STATUS',
        'INSTANCE',
        ...(byAccount ? ['ACCOUNT'] : []),
        'REGION',
        'NAME',
        'SOURCE',
        'LAST RAN',
        'IMAGE',
        'CHANGED BY',
      ],
      alike.map((line) => {
        const { instanceId, region, name, source, ran, image } = line.report;
        const account = byAccount ? [line.report.accountName ?? line.report.account] : [];
        const cells = [
          instanceId,
          ...account,
          region,
          name,
          source,
          RAN_CELLS[ran],
          imageCell(image),
          line.changedBy,
        ];
        return [colourStatus(line), ...cells.map((cell) => oneLine(cell ?? '-'))];
      }),
    );
    console.log();
  }
  const images = summarizeImages(reports.map(({ image }) => image));
  if (images) console.log(images);
  // The last line counts statuses, which are about user data alone, and would pass over a failed boot.
  const boots = Object.entries(countBy(lines, ({ status }) => status)).filter(([status]) =>
    isAboutBoot(status),
  );
  if (boots.length > 0)
    console.log(`First boots: ${boots.map(([status, count]) => `${count} ${status}`).join(', ')}.`);
  const isWhole = new Set(lines.map(({ report }) => report)).size === reports.length;
  const hidden = isWhole ? '' : ' Pass --all to list every one.';
  console.log(
    reports.length > 0
      ? `${counted(reports.length, 'instance')}: ${summarize(reports)}.${hidden}`
      : 'No instances.',
  );
}
