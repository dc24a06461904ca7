import { groupBy, sortBy } from 'es-toolkit';
import { type Offers, offersFor } from '../../core/approvals/offers.ts';
import { commandLine } from '../../core/channels/format.ts';
import type { Judgement } from '../../core/checks/assess.ts';
import { isSensitive, WITHHELD } from '../../core/checks/sensitive.ts';
import { shortHash } from '../../core/checks/words.ts';
import { reasonGivenAt, snoozeOf } from '../../core/findings/decisions.ts';
import { reportedVerdicts, verdictsOf } from '../../core/findings/verdicts.ts';
import { accountOf, describeAccount } from '../../core/model/accounts.ts';
import { UserError } from '../../core/model/errors.ts';
import type { PendingStore } from '../../core/model/job.ts';
import { type Desired, trackOf } from '../../core/model/knowledge.ts';
import type { Row } from '../../core/model/row.ts';
import { isoTime } from '../../core/model/time.ts';
import { loadContent } from '../../core/store/contents.ts';
import { readPendingStore } from '../../core/store/pending-stores.ts';
import { isHub, type Service } from '../../core/store/service.ts';
import { decode } from '../../core/userdata/decode.ts';
import { diff } from '../../core/userdata/diff.ts';
import { type AwsOptions, openService } from '../support/connect.ts';
import { withoutEndedSnooze } from '../support/ended-snoozes.ts';
import type { ExitCode } from '../support/exit.ts';
import { describeImage } from '../support/images.ts';
import {
  colourStatus,
  describeSides,
  exitCodeOf,
  type InstanceReport,
  reportOf,
  statusLines,
} from '../support/report.ts';
import { parseInstanceIds, selectRows } from '../support/selection.ts';
import { oneLine } from '../support/table.ts';
import { colour, colourDiff, printJson } from '../support/terminal.ts';

/** The diff behind each verdict that has one, starting with the verdict behind the status. */
function differencesOf({ deployment }: Service, row: Row) {
  const load = async (hash: string) => decode(await loadContent(deployment, hash));
  const verdicts = sortBy(verdictsOf(row), [({ fingerprint }) => fingerprint !== row.assessment.fingerprint]);
  return Promise.all(
    verdicts
      .flatMap(({ sides }) => sides ?? [])
      .map(async (sides) => {
        if (isSensitive(row.knowledge)) return { sides, reasons: [WITHHELD], text: '' };
        const { reasons, diff: text } = diff(await load(sides.to.hash), await load(sides.from.hash));
        return { sides, reasons, text: sides.to.is === 'edit' ? headedAsEdit(text) : text };
      }),
  );
}

/** A diff calls its sides live and desired, which an edit's are not. */
const headedAsEdit = (text: string): string =>
  text.replace(/^--- live(.*)\n\+\+\+ desired/gm, '--- before$1\n+++ after');

function describeDesired({ hash, source, release, publishedAt, publishedBy, kind }: Desired): string {
  const published = kind !== 'baseline' && publishedAt && `published ${isoTime(publishedAt)}`;
  const details = [
    `${shortHash(hash)} from ${source}`,
    release && `release ${release}`,
    published,
    publishedBy && `by ${publishedBy}`,
  ];
  return details.filter(Boolean).join(', ');
}

function describePlace({ address, terraform }: Desired): string | undefined {
  const where = [
    terraform?.folder && `in ${terraform.folder}`,
    terraform && `workspace ${terraform.workspace}`,
  ];
  return address && [address, ...where].filter(Boolean).join(', ');
}

function describePending({ approvalId, target, validUntil }: PendingStore): string {
  const version = shortHash(target.desiredHash ?? '');
  return `${version} is to be stored at the next stop that lasts 10 minutes, until ${isoTime(validUntil)} (approval ${approvalId})`;
}

const because = (reason: string | undefined): string => (reason ? `: ${reason}` : '');

function factLines(row: Row, report: InstanceReport, pending: PendingStore | undefined): string[] {
  const { desired, accepted } = trackOf(row.knowledge, row.assessment.subject);
  const stored = report.hashes.stored ? shortHash(report.hashes.stored) : 'unknown';
  const facts = {
    Desired: desired ? describeDesired(desired) : 'unknown',
    Code: desired && describePlace(desired),
    Stored: row.assessment.subject === 'script' ? 'a thin bootstrap, which fetches the script' : stored,
    Waiting: pending && describePending(pending),
    Ran: report.ranEvidence,
    Boot: `${report.boot.outcome}. ${report.boot.reason}`,
    Image: describeImage(report.image),
    Changed:
      report.changedAt &&
      `${report.changedAt}, by ${report.changedBy ?? 'someone whom CloudTrail has not named'}`,
    Accepted:
      accepted &&
      `${isoTime(accepted.at)}, by ${accepted.by}${because(reasonGivenAt(row.knowledge, accepted.at))}`,
    Snoozed:
      row.snoozed &&
      `until ${isoTime(row.snoozed.until)}, by ${row.snoozed.by}${because(snoozeOf(row).reason)}`,
  };
  return Object.entries(facts).flatMap(([label, text]) =>
    text ? [`${colour.bold(label.padEnd(9))}${oneLine(text)}`] : [],
  );
}

function optionLines(row: Row, { offers, missing, advice }: Offers, home: string): string[] {
  const command = (verb: string, ...flags: string[]): string =>
    commandLine(home, verb, row.instance.instanceId, ...flags);
  const open = reportedVerdicts(row).filter(({ accepted }) => !accepted);
  const decisionsOn = ({ status, critical }: Judgement): string[] => {
    const which = open.length > 1 ? ['--status', status] : [];
    return [command('accept', ...which), ...(critical ? [] : [command('snooze', ...which, '--for', '24h')])];
  };
  return [
    ...offers.flatMap(({ remedy, cost, warnings, recommended }) => [
      `${command('approve', '--remedy', remedy)}${recommended ? '  # recommended' : ''}`,
      ...[cost, ...warnings].map((sentence) => `    ${sentence}`),
    ]),
    ...advice,
    ...open.flatMap(decisionsOn),
    ...Object.entries(groupBy(missing, ({ why }) => why)).map(
      ([why, alike]) => `No ${alike.map(({ remedy }) => remedy).join(' or ')}: ${why}`,
    ),
  ].map((line) => `  ${oneLine(line)}`);
}

export async function show(instanceId: string, options: AwsOptions & { json?: boolean }): Promise<ExitCode> {
  if (parseInstanceIds([instanceId]).length !== 1) throw new UserError('Name one instance.');
  const service = await openService(options);
  const [stored] = (await selectRows(service, [instanceId], {})) as [Row];
  const { row } = withoutEndedSnooze(stored, service.config);
  const report = reportOf(row, service);
  const [differences, choices, pending] = await Promise.all([
    differencesOf(service, row),
    offersFor(service, row.ended ? [] : [row]),
    readPendingStore(service.table, row.instance),
  ]);

  if (options.json) {
    const offers = choices.offers.map(({ rows: _rows, shown: _shown, ...offer }) => offer);
    printJson({
      ...report,
      address: row.knowledge.userData.desired?.address ?? row.knowledge.script?.desired?.address ?? null,
      sensitive: isSensitive(row.knowledge),
      reasons: differences[0]?.reasons ?? [],
      diff: differences[0]?.text ?? '',
      ...choices,
      offers,
      pendingStore: pending ? { approvalId: pending.approvalId, until: isoTime(pending.validUntil) } : null,
    });
    return exitCodeOf([report]);
  }
  const account = isHub(service) && describeAccount(accountOf(service.accounts, row.instance));
  const title = [report.instanceId, report.name, account, report.region, report.state]
    .filter(Boolean)
    .join('  ');
  const optionList = optionLines(row, choices, service.deployment.region);
  const sections = [
    [
      colour.bold(oneLine(title)),
      ...statusLines(report).map((line) => `${colourStatus(line)}: ${oneLine(line.reason)}`),
    ],
    factLines(row, report, pending),
    ...differences.map(({ sides, reasons, text }) => [
      colour.bold(describeSides(sides)),
      ...reasons.map(oneLine),
      colourDiff(text),
    ]),
    optionList.length > 0 ? [colour.bold('Options'), ...optionList] : [],
  ];
  console.log(
    sections
      .filter((lines) => lines.length > 0)
      .map((lines) => lines.join('\n').trimEnd())
      .join('\n\n'),
  );
  return exitCodeOf([report]);
}
