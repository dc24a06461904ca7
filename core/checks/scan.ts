import { once } from 'es-toolkit';
import pMap from 'p-map';
import { lookUpWrites, TRAIL_MEMORY } from '../aws/cloudtrail.ts';
import { createPace } from '../aws/pace.ts';
import { createResolver, type Resolved } from '../desired/resolver.ts';
import type { Access } from '../desired/version.ts';
import { type Instance, isGone } from '../model/instance.ts';
import { type Knowledge, noKnowledge } from '../model/knowledge.ts';
import type { Scope } from '../model/scope.ts';
import { createSharedReads } from '../model/shared-reads.ts';
import type { Assessment } from '../model/status.ts';
import { asAssessment, judgeAll, leadingVerdict } from './assess.ts';
import type { Sides, Surroundings } from './check.ts';
import { gather } from './gather.ts';
import { createLibrary } from './library.ts';
import { neverRestarted } from './ran.ts';

const CONCURRENCY = 16;

export interface Scanned {
  instance: Instance;
  knowledge: Knowledge;
  assessment: Assessment;
  /** The contents whose diff explains the assessment. */
  sides: Sides | undefined;
  bytesOf(hash: string): Promise<Uint8Array>;
}

export interface ScanOptions {
  /** Takes the place of every instance's own source. */
  override?: Resolved;
  /** Takes the place of one instance's source, and of `override`. */
  overrideFor?: Surroundings['override'];
  isSensitiveInCode?: Surroundings['isSensitiveInCode'];
  access: Access;
  readsPerSecond: number;
  /** Also read each instance's console, and judge its first boot. */
  boot?: boolean | undefined;
  onScanned(): void;
  onTrailProblem(problem: string): void;
}

/** Judges one Region's instances with nothing remembered and nothing written. */
export function scanInstances(scope: Scope, instances: Instance[], options: ScanOptions): Promise<Scanned[]> {
  const around: Surroundings = {
    resolver: createResolver(scope, options.access),
    library: createLibrary((hash) => Promise.reject(new Error(`Content ${hash} was never read`))),
    pace: createPace(options.readsPerSecond),
    batch: instances.filter((instance) => !isGone(instance)),
    shared: createSharedReads(),
    consoles: options.boot ? { pace: createPace(options.readsPerSecond) } : undefined,
    keepsBaseline: false,
    override: (instance) => options.overrideFor?.(instance) ?? options.override,
    isSensitiveInCode: options.isSensitiveInCode,
  };
  const trail = once(async () => {
    const { byInstance, problem } = await lookUpWrites(scope, Date.now() - TRAIL_MEMORY);
    if (problem) options.onTrailProblem(problem);
    return byInstance;
  });
  const scanOne = async (instance: Instance): Promise<Scanned> => {
    const cannotHaveChanged = instance.state === 'running' && neverRestarted(instance);
    const writes = cannotHaveChanged ? [] : ((await trail()).get(instance.instanceId) ?? []);
    const knowledge = await gather({ knowledge: noKnowledge() }, instance, { read: true, writes }, around);
    options.onScanned();
    const verdict = leadingVerdict(judgeAll(knowledge, Date.now()));
    const { bytesOf } = around.library;
    return { instance, knowledge, assessment: asAssessment(verdict), sides: verdict.sides, bytesOf };
  };
  return pMap(instances, scanOne, { concurrency: CONCURRENCY });
}
