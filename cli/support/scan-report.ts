import { compact, groupBy, uniq } from 'es-toolkit';
import type { Scanned } from '../../core/checks/scan.ts';
import { trackOf } from '../../core/model/knowledge.ts';
import { counted } from '../../core/model/plural.ts';
import type { TagSelector } from '../../core/model/tags.ts';
import type { Fix } from '../../core/terraform/types.ts';
import { decode } from '../../core/userdata/decode.ts';
import { diff } from '../../core/userdata/diff.ts';
import type { UserData } from '../../core/userdata/types.ts';
import { describeSides, type InstanceReport, printReports, reportOf } from './report.ts';
import { oneLine } from './table.ts';
import { colour, colourDiff } from './terminal.ts';

/** Which instances to scan, and how. An empty list leaves nothing out. */
export interface ScanRequest {
  regions: string[];
  ids: string[];
  tags: TagSelector;
  bucket?: string;
  readsPerSecond: number;
  withDiffs: boolean;
}

export interface ScanResult {
  reports: ScanReport[];
  warnings: string[];
  /** False if some instances could not be found. */
  whole: boolean;
  /** What was desired, such as "the code in infra". */
  comparedWith: string;
}

/** What `--diff` adds to a report. */
interface ScanDifference {
  diff: string;
  reasons: string[];
  /** What the diff's `-` and `+` are. */
  sides?: string;
  withheld?: 'sensitive';
}

/** One instance in the JSON of `scan`. The keys are public: add, never rename. */
export interface ScanReport extends InstanceReport, Partial<ScanDifference> {
  address: string | null;
  advice?: Fix;
}

const WITHHELD: ScanDifference = {
  diff: '',
  reasons: ['The user data is sensitive, so it is not shown.'],
  withheld: 'sensitive',
};

export function scanReportOf(scanned: Scanned): ScanReport {
  const { desired } = trackOf(scanned.knowledge, scanned.assessment.subject);
  return { ...reportOf(scanned), address: desired?.address ?? null };
}

/** The masked difference between a scanned instance's two `sides`, if it has them. */
export async function differenceOf(
  { sides, bytesOf }: Scanned,
  isSensitive: (contents: UserData[]) => boolean = () => false,
): Promise<ScanDifference | undefined> {
  if (!sides) return undefined;
  const from = await decode(await bytesOf(sides.from.hash));
  const to = await decode(await bytesOf(sides.to.hash));
  if (isSensitive([from, to])) return WITHHELD;
  const { diff: text, reasons } = diff(to, from);
  return { diff: text, reasons, sides: describeSides(sides) };
}

/** Instances with the same difference are named together above it. */
function printDifferences(reports: ScanReport[]): void {
  const textOf = ({ sides, reasons = [], diff: text = '' }: ScanReport) =>
    [...compact([sides, ...reasons]).map(oneLine), colourDiff(text)].join('\n').trimEnd();
  const differing = reports.filter(({ reasons }) => reasons);
  for (const [text, alike] of Object.entries(groupBy(differing, textOf))) {
    for (const { address, instanceId } of alike) {
      console.log(colour.bold(oneLine(address ? `${address} (${instanceId})` : instanceId)));
    }
    console.log(`${text}\n`);
  }
}

function printAdvice(reports: ScanReport[]): void {
  const advised = reports.flatMap(({ advice, address }) => (advice ? { ...advice, address } : []));
  for (const [text, alike] of Object.entries(groupBy(advised, ({ text }) => text))) {
    const lines = uniq(alike.map(({ code, address }) => `  ${oneLine(code ?? address ?? '')}`));
    console.log(`\n${[oneLine(text), ...lines].join('\n')}`);
  }
}

export function printScan(reports: ScanReport[], options: { all: boolean; comparedWith: string }): void {
  printDifferences(reports);
  printReports(reports, options);
  if (reports.length === 0) return;
  const compared = reports.filter((report) => report.compared).length;
  const rest = compared < reports.length ? `; ${reports.length - compared} not compared with code` : '';
  console.log(
    `Compared ${compared} of ${counted(reports.length, 'instance')} with ${oneLine(options.comparedWith)}${rest}.`,
  );
  if (reports.some(({ status }) => status === 'unmanaged')) {
    console.log(
      'To judge the unmanaged ones, pass --terraform DIR or --desired FILE, or tag them userdata-drift:desired.',
    );
  }
  printAdvice(reports);
}
