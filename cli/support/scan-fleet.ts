import { sumBy, uniq } from 'es-toolkit';
import { type Scanned, type ScanOptions, scanInstances } from '../../core/checks/scan.ts';
import type { Instance } from '../../core/model/instance.ts';
import { type Scope, scopeOf } from '../../core/model/scope.ts';
import { bootWarnings } from './boots.ts';
import { imageWarnings } from './images.ts';
import { createProgress } from './progress.ts';

/** The instances to judge, and what could not be listed. */
export interface ScanTargets {
  listings: (Scope & { instances: Instance[] })[];
  /** Each names something that the scan misses. */
  gaps: string[];
}

type FleetScanOptions = Omit<ScanOptions, 'onScanned' | 'onTrailProblem'>;

/** Judges every Region's instances side by side, showing progress. */
export async function scanFleet(
  { listings, gaps }: ScanTargets,
  settings: FleetScanOptions,
): Promise<{ scanned: Scanned[]; warnings: string[] }> {
  const progress = createProgress();
  const total = sumBy(listings, ({ instances }) => instances.length);
  const trailProblems: string[] = [];
  let done = 0;
  const options: ScanOptions = {
    ...settings,
    onScanned: () => progress.show(`Scanned ${++done} of ${total} instances`),
    onTrailProblem: (problem) => trailProblems.push(problem),
  };
  const byRegion = await Promise.all(
    listings.map((listing) => scanInstances(scopeOf(listing), listing.instances, options)),
  ).finally(progress.clear);

  const trailWarning = `${uniq(trailProblems).join('; ')}. An edit may show as outdated, and a script that never ran as in-sync.`;
  const scanned = byRegion.flat();
  return {
    scanned,
    warnings: [
      ...gaps,
      ...(trailProblems.length > 0 ? [trailWarning] : []),
      ...imageWarnings(scanned),
      ...bootWarnings(scanned),
    ],
  };
}
