import { UserError } from '../../core/model/errors.ts';
import type { TerraformOptions } from '../../core/terraform/render/project.ts';
import { chosenRegion, warn } from '../support/connect.ts';
import type { ExitCode } from '../support/exit.ts';
import { countStatuses, exitCodeOf } from '../support/report.ts';
import { scanFleet } from '../support/scan-fleet.ts';
import {
  differenceOf,
  printScan,
  type ScanRequest,
  type ScanResult,
  scanReportOf,
} from '../support/scan-report.ts';
import {
  desiredFromFile,
  findTargets,
  parseRate,
  parseRegions,
  parseTags,
  scanAccess,
} from '../support/scan-targets.ts';
import { parseInstanceIds } from '../support/selection.ts';
import { printJson } from '../support/terminal.ts';

interface Options extends Partial<TerraformOptions> {
  region?: string[];
  tag?: string[];
  desired?: string;
  bucket?: string;
  rate: string;
  diff?: boolean;
  all?: boolean;
  json?: boolean;
}

/** Judges each instance against its own source, or against the file of `--desired`. */
async function scanAgainstSources({ desired, tag = [] }: Options, request: ScanRequest): Promise<ScanResult> {
  const { regions, ids, bucket, readsPerSecond, withDiffs } = request;
  const override = desired === undefined ? undefined : await desiredFromFile(desired);
  if (override?.version.bytes.length === 0) warn('The desired file is empty. Did its template render?');
  const scopes = (regions.length > 0 ? regions : [await chosenRegion({})]).map((region) => ({ region }));
  const targets = await findTargets(scopes, ids, tag);
  const access = scanAccess(scopes, bucket);
  const { scanned, warnings } = await scanFleet(targets, { access, override, readsPerSecond });
  const reports = await Promise.all(
    scanned.map(async (each) => ({ ...scanReportOf(each), ...(withDiffs && (await differenceOf(each))) })),
  );
  return {
    reports,
    warnings,
    whole: targets.gaps.length === 0,
    comparedWith: desired ?? 'a desired version',
  };
}

export async function scan(instanceIds: string[], options: Options): Promise<ExitCode> {
  const { terraform } = options;
  const request: ScanRequest = {
    ids: parseInstanceIds(instanceIds),
    tags: parseTags(options.tag),
    regions: parseRegions(options.region),
    bucket: options.bucket,
    readsPerSecond: parseRate(options.rate),
    withDiffs: options.diff === true,
  };
  if (request.ids.length > 0 && options.tag) throw new UserError('Pass instance ids or --tag, not both.');
  if (terraform !== undefined && options.desired !== undefined) {
    throw new UserError('Pass --terraform or --desired, not both.');
  }

  const { reports, warnings, whole, comparedWith } =
    terraform === undefined
      ? await scanAgainstSources(options, request)
      : await (await import('../terraform/scan.ts')).scanAgainstCode({ ...options, terraform }, request);

  for (const warning of warnings) warn(warning);
  const compared = reports.filter((report) => report.compared).length;
  if (options.json) printJson({ instances: reports, counts: countStatuses(reports), compared, warnings });
  else printScan(reports, { all: options.all === true || request.ids.length > 0, comparedWith });
  return exitCodeOf(reports, { whole });
}
