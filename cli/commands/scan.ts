import type { Scanned } from '../../core/checks/scan.ts';
import { unfollowedSources } from '../../core/desired/unfollowed.ts';
import { UserError } from '../../core/model/errors.ts';
import type { Scope } from '../../core/model/scope.ts';
import { isoTime } from '../../core/model/time.ts';
import type { TerraformOptions } from '../../core/terraform/render/project.ts';
import { decode } from '../../core/userdata/decode.ts';
import { firstFault } from '../../core/userdata/faults.ts';
import { type AccountOptions, chooseAccounts } from '../support/accounts.ts';
import { chosenRegion, warn } from '../support/connect.ts';
import type { ExitCode } from '../support/exit.ts';
import { explain } from '../support/explain.ts';
import { countStatuses, exitCodeOf } from '../support/report.ts';
import { accountReports } from '../support/scan-accounts.ts';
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
  findDeployment,
  findTargets,
  parseRate,
  parseRegions,
  parseTags,
  scanAccess,
} from '../support/scan-targets.ts';
import { describeSelection, parseInstanceIds } from '../support/selection.ts';
import { printJson } from '../support/terminal.ts';

interface ScanCommandOptions extends Partial<TerraformOptions>, AccountOptions {
  region?: string[];
  tag?: string[];
  desired?: string;
  bucket?: string;
  rate: string;
  diff?: boolean;
  boot?: boolean;
  all?: boolean;
  json?: boolean;
}

/** The published sources that nothing follows. Undefined unless these scopes are all that a deployment watches. */
async function findUnfollowed(scopes: Scope[], scanned: Scanned[]): Promise<string[] | undefined> {
  const found = await findDeployment(scopes);
  const isScanned = (watched: string) => scopes.some(({ region }) => region === watched);
  return found?.config.regions.every(isScanned) && !found.config.organization
    ? unfollowedSources(found.deployment, scanned)
    : undefined;
}

/** A file that an editor or a redirection has damaged makes every instance look outdated. */
async function warnOfFault(desired: Uint8Array): Promise<void> {
  if (desired.length === 0) return warn('The desired file is empty. Did its template render?');
  const fault = firstFault(await decode(desired));
  if (fault) warn(`The desired file: ${fault.message} ${fault.fix}`);
}

/** Judges each instance against its own source, or against the file of `--desired`. */
async function scanAgainstSources(
  { desired, tag = [] }: ScanCommandOptions,
  request: ScanRequest,
): Promise<ScanResult> {
  const { regions, accounts, ids, bucket, readsPerSecond, withDiffs, boot } = request;
  const override = desired === undefined ? undefined : await desiredFromFile(desired);
  if (override) await warnOfFault(override.version.bytes);
  const scannedRegions = regions.length > 0 ? regions : [await chosenRegion({})];
  const scopes = accounts?.scopesIn(scannedRegions) ?? scannedRegions.map((region) => ({ region }));
  const targets = await findTargets(scopes, ids, tag, accounts);
  const accessIn = scanAccess(scopes, { bucket, readsBindings: true });
  const { scanned, warnings } = await scanFleet(targets, { accessIn, override, readsPerSecond, boot });
  const reports = await Promise.all(
    scanned.map(async (each) => ({
      ...scanReportOf(each, request),
      ...(withDiffs && (await differenceOf(each))),
    })),
  );
  const whole = targets.gaps.length === 0;
  const judgedAll = whole && !accounts && !override && ids.length === 0 && tag.length === 0;
  const unfollowed = judgedAll
    ? await findUnfollowed(scopes, scanned).catch((error: unknown) => {
        warnings.push(
          `What is published could not be listed, so a bound instance shows as unmanaged. ${explain(error, 's3:ListBucket')}`,
        );
        return undefined;
      })
    : undefined;
  return {
    reports,
    warnings,
    accounts: accountReports(targets.listings, accounts),
    whole,
    unfollowed,
    comparedWith: desired ?? 'a desired version',
  };
}

export async function scan(instanceIds: string[], options: ScanCommandOptions): Promise<ExitCode> {
  const { terraform } = options;
  const request: ScanRequest = {
    ids: parseInstanceIds(instanceIds),
    tags: parseTags(options.tag),
    regions: parseRegions(options.region),
    bucket: options.bucket,
    readsPerSecond: parseRate(options.rate),
    withDiffs: options.diff === true,
    boot: options.boot === true,
  };
  if (request.ids.length > 0 && options.tag) throw new UserError('Pass instance ids or --tag, not both.');
  if (terraform !== undefined && options.desired !== undefined) {
    throw new UserError('Pass --terraform or --desired, not both.');
  }
  if (options.role !== undefined && options.accounts === undefined)
    throw new UserError('--role is for other accounts. Pass --accounts too, or --profile for this one.');
  request.accounts = await chooseAccounts(options, () => chosenRegion({ region: request.regions[0] }));

  const result =
    terraform === undefined
      ? await scanAgainstSources(options, request)
      : await (await import('../terraform/scan.ts')).scanAgainstCode({ ...options, terraform }, request);

  const { reports, accounts, warnings, whole, unfollowed } = result;
  for (const warning of warnings) warn(warning);
  const compared = reports.filter((report) => report.compared).length;
  if (options.json)
    printJson({
      generatedAt: isoTime(Date.now()),
      selection: [
        ...(terraform === undefined ? [] : [`instances of ${result.comparedWith}`]),
        ...describeSelection(request.ids, { tag: options.tag }),
      ],
      instances: reports,
      counts: countStatuses(reports),
      compared,
      accounts,
      unfollowed,
      whole,
      warnings,
    });
  else printScan(result, { all: options.all === true || request.ids.length > 0 });
  return exitCodeOf(reports, { whole });
}
