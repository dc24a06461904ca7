import { sumBy, uniq } from 'es-toolkit';
import { scanInstances } from '../../core/checks/scan.ts';
import { UserError } from '../../core/model/errors.ts';
import type { Instance } from '../../core/model/instance.ts';
import type { Scope } from '../../core/model/scope.ts';
import { scopeOf } from '../../core/model/scope.ts';
import type { TagSelector } from '../../core/model/tags.ts';
import { warn } from '../support/connect.ts';
import type { ExitCode } from '../support/exit.ts';
import { explain } from '../support/explain.ts';
import { createProgress } from '../support/progress.ts';
import { countStatuses, exitCodeOf, printReports, reportOf } from '../support/report.ts';
import {
  desiredFromFile,
  findInstances,
  parseRate,
  parseRegions,
  parseTags,
  scanAccess,
} from '../support/scan-targets.ts';
import { parseInstanceIds } from '../support/selection.ts';
import { printJson } from '../support/terminal.ts';

interface Options {
  region?: string[];
  tag?: string[];
  desired?: string;
  bucket?: string;
  rate: string;
  all?: boolean;
  json?: boolean;
}

interface Listing extends Scope {
  instances: Instance[];
  failure?: string;
}

async function list(scope: Scope, ids: string[], tags: TagSelector): Promise<Listing> {
  try {
    return { ...scope, instances: await findInstances(scope, ids, tags) };
  } catch (error) {
    return { ...scope, instances: [], failure: explain(error, 'ec2:DescribeInstances') };
  }
}

/** What keeps the scan from being whole. With nothing left to scan, that is the error. */
function gapsIn(listings: Listing[], ids: string[], tags: string[]): string[] {
  const found = new Set(listings.flatMap(({ instances }) => instances.map(({ instanceId }) => instanceId)));
  const failed = listings.filter(({ failure }) => failure);
  if (failed.length === listings.length) throw new UserError(failed[0]?.failure);
  const gaps = failed.map(({ region, failure }) => `${region} was not scanned. ${failure}`);
  const missing = ids.filter((id) => !found.has(id));
  // A misspelt tag must not pass for a clean fleet.
  const matchesNone = tags.length > 0 && found.size === 0;
  if (missing.length === 0 && !matchesNone) return gaps;
  const regions = listings.map(({ region }) => region).join(', ');
  const notFound = matchesNone
    ? `No live instance in ${regions} is tagged ${tags.join(' and ')}. Check --tag and --region.`
    : `No live instance ${missing.join(', ')} in ${regions}. Check the id and --region.`;
  if (found.size === 0 && gaps.length === 0) throw new UserError(notFound);
  return [...gaps, notFound];
}

export async function scan(instanceIds: string[], options: Options): Promise<ExitCode> {
  const ids = parseInstanceIds(instanceIds);
  const tags = parseTags(options.tag);
  if (ids.length > 0 && options.tag) throw new UserError('Pass instance ids or --tag, not both.');
  const readsPerSecond = parseRate(options.rate);
  const override = options.desired === undefined ? undefined : await desiredFromFile(options.desired);
  if (override?.version.bytes.length === 0) warn('The desired file is empty. Did its template render?');
  const scopes = (await parseRegions(options.region)).map((region) => ({ region }));
  const listings = await Promise.all(scopes.map((scope) => list(scope, ids, tags)));
  const gaps = gapsIn(listings, ids, options.tag ?? []);

  const progress = createProgress();
  const total = sumBy(listings, ({ instances }) => instances.length);
  const trailProblems: string[] = [];
  let done = 0;
  const settings = {
    access: scanAccess(scopes, options.bucket),
    override,
    readsPerSecond,
    onScanned: () => progress.show(`Scanned ${++done} of ${total} instances`),
    onTrailProblem: (problem: string) => trailProblems.push(problem),
  };
  const scanned = await Promise.all(
    listings.map((listing) => scanInstances(scopeOf(listing), listing.instances, settings)),
  );
  progress.clear();

  const instances = scanned.flat().map(reportOf);
  const trailWarning = `${uniq(trailProblems).join('; ')}. An edit may show as outdated, and a script that never ran as in-sync.`;
  const warnings = trailProblems.length > 0 ? [...gaps, trailWarning] : gaps;
  for (const warning of warnings) warn(warning);
  if (options.json) printJson({ instances, counts: countStatuses(instances), warnings });
  else printReports(instances, { all: options.all === true || ids.length > 0 });
  if (!options.json && instances.some(({ status }) => status === 'unmanaged')) {
    console.log('To judge the unmanaged ones, tag them userdata-drift:desired, or pass --desired FILE.');
  }
  return exitCodeOf(instances, { whole: gaps.length === 0 });
}
