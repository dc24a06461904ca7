import { countBy, groupBy, sortBy } from 'es-toolkit';
import { ranIsDesired } from '../../core/checks/assess.ts';
import { describeRan } from '../../core/checks/words.ts';
import { describeActor } from '../../core/model/actor.ts';
import { trackOf } from '../../core/model/knowledge.ts';
import { counted } from '../../core/model/plural.ts';
import type { Row } from '../../core/model/row.ts';
import { isDrift, STATUSES, type Status } from '../../core/model/status.ts';
import { isoTime } from '../../core/model/time.ts';
import { EXIT, type ExitCode } from './exit.ts';
import { sourceOf } from './selection.ts';
import { oneLine, printTable } from './table.ts';
import { colour } from './terminal.ts';

/** One instance in the JSON of `scan`, `status` and `show`. The keys are public: add, never rename. */
export interface InstanceReport {
  instanceId: string;
  region: string;
  name: string | null;
  state: string | null;
  status: Status;
  reason: string;
  critical: boolean;
  source: string | null;
  release: string | null;
  ran: 'desired' | 'other' | 'unknown';
  ranEvidence: string;
  changedAt: string | null;
  changedBy: string | null;
  hashes: Record<'desired' | 'stored' | 'ran', string | null>;
  /** Why a deployment does not alert on it. */
  quiet: string | null;
}

type Judged = Pick<Row, 'instance' | 'knowledge' | 'assessment'> & Partial<Pick<Row, 'findings' | 'ended'>>;

const RAN = { true: 'desired', false: 'other', undefined: 'unknown' } as const;

export function reportOf(judged: Judged): InstanceReport {
  const { instance, knowledge, assessment, findings, ended } = judged;
  const { status, reason, critical, subject, change } = assessment;
  const track = trackOf(knowledge, subject);
  const finding = status === 'unknown' ? findings?.unknown : findings?.drift;
  return {
    instanceId: instance.instanceId,
    region: instance.region,
    name: instance.name ?? null,
    state: ended?.as === 'terminated' ? ended.as : instance.state,
    status,
    reason,
    critical,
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
  };
}

const SETTLED = ['accepted', 'snoozed', 'owned', 'terminated', 'excluded'];

/** Drift that was found outweighs what could not be told. Reports that are not `whole` may lack some. */
export function exitCodeOf(reports: InstanceReport[], { whole = true } = {}): ExitCode {
  const open = reports.filter(({ quiet }) => !SETTLED.includes(quiet ?? ''));
  if (open.some(({ status }) => isDrift(status))) return EXIT.found;
  return !whole || open.some(({ status }) => status === 'unknown') ? EXIT.undecided : EXIT.ok;
}

export function colourStatus({ status, critical, quiet }: InstanceReport): string {
  const label = [status, critical && '(critical)', quiet && `(${quiet})`].filter(Boolean).join(' ');
  if (status === 'modified' || status === 'failed') return colour.red(label);
  if (status === 'in-sync' || status === 'patched') return colour.green(label);
  return status === 'unmanaged' ? colour.dim(label) : colour.yellow(label);
}

export function countStatuses(reports: InstanceReport[]): Partial<Record<Status, number>> {
  return countBy(reports, ({ status }) => status);
}

/** Instances that share a reason go in one table under it. */
export function printReports(reports: InstanceReport[], { all }: { all: boolean }): void {
  const listed = reports.filter(({ status }) => all || (status !== 'in-sync' && status !== 'unmanaged'));
  const ordered = sortBy(listed, [({ status }) => STATUSES.indexOf(status)]);
  for (const [reason, alike] of Object.entries(groupBy(ordered, (report) => report.reason))) {
    console.log(oneLine(reason));
    printTable(
      ['STATUS', 'INSTANCE', 'REGION', 'NAME', 'SOURCE', 'RAN', 'CHANGED BY'],
      alike.map((report) => {
        const { instanceId, region, name, source, ran, changedBy } = report;
        return [
          colourStatus(report),
          ...[instanceId, region, name, source, ran, changedBy].map((cell) => oneLine(cell ?? '-')),
        ];
      }),
    );
    console.log();
  }
  const counts = countStatuses(reports);
  const parts = STATUSES.filter((status) => counts[status]).map((status) => `${counts[status]} ${status}`);
  const hidden = listed.length < reports.length ? ' Pass --all to list every one.' : '';
  console.log(
    parts.length > 0
      ? `${counted(reports.length, 'instance')}: ${parts.join(', ')}.${hidden}`
      : 'No instances.',
  );
}
