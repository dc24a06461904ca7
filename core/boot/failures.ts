import type { Boot } from './boots.ts';
import type { BootEvent } from './events.ts';
import { type LocatedVerdict, verdictFrom } from './verdict.ts';

type FailureEvent = Extract<BootEvent, { kind: 'failure' }>;

/** The failure that names the cause comes first. A stage also fails whenever one of its modules does. */
function rank({ evidence, module }: FailureEvent): number {
  if (module === 'scripts-user') return 0;
  if (evidence === 'module-failed') return module && module !== 'nodeadm' ? 1 : 2;
  return evidence === 'agent-failed' ? 4 : 3;
}

/** nodeadm takes user data that has no header, and fails by itself if that is no NodeConfig. */
function missingHeader(boot: Boot): FailureEvent[] {
  const found = boot.has('nodeadm') ? undefined : boot.first('no-header');
  return found ? [{ kind: 'failure', evidence: 'unknown-format', at: found.at }] : [];
}

/**
 * User data that is not valid YAML. A broken file in the image gives the same warning, but from before the `init`
 * stage. A cloud-config that holds only comments fails to merge, and has no YAML error.
 */
function invalidYaml(boot: Boot): FailureEvent[] {
  const yamlError = boot.first('yaml-error');
  const mergeFailure = boot.all('merge-failed').find(({ mayBeEmpty }) => yamlError || !mayBeEmpty);
  const stageAt = (stage: string) => boot.stages.get(stage)?.at ?? Number.POSITIVE_INFINITY;
  const isInInitStage =
    yamlError && yamlError.at > stageAt('init') && yamlError.at < stageAt('modules:config');
  const found = mergeFailure ?? (isInInitStage ? yamlError : undefined);
  return found ? [{ kind: 'failure', evidence: 'invalid-yaml', at: found.at }] : [];
}

/** An earlier stage that was stopped, as when a package restarts its service. The final one then runs all the same. */
function stoppedStage(boot: Boot): FailureEvent[] {
  const [signal, finalStage] = [boot.first('signal'), boot.stages.get('modules:final')];
  const isBeforeFinal = signal && finalStage && signal.at < finalStage.at;
  return isBeforeFinal ? [{ kind: 'failure', evidence: 'agent-failed', at: signal.at }] : [];
}

/** The code of a module's first failed script. Other modules run commands whose failure they expect. */
function exitCodeOf(boot: Boot, { module, exitCode }: FailureEvent): number | undefined {
  if (exitCode !== undefined || !/^scripts-|^bootcmd$/.test(module ?? '')) return exitCode;
  let running: string | undefined;
  for (const event of boot.events) {
    if (event.kind === 'module-started') running = event.module;
    if (event.kind === 'exit-code' && running === module) return event.exitCode;
  }
  return undefined;
}

/** The failure that best explains a boot, if it has any. */
export function findFailure(boot: Boot, isLog: boolean): LocatedVerdict | undefined {
  // In a log that was rotated in mid-stage, the signal may be in the older file.
  const mayHaveBeenStopped =
    !boot.has('finished') && (boot.has('signal') || (isLog && boot.stages.size === 0));
  // The log goes on with whatever is run by hand later. A console's lines may only be late.
  const logEnd = isLog ? boot.all('final-stage-ended').at(-1) : undefined;
  const counts = ({ evidence, at, orStopped }: FailureEvent) => {
    if (logEnd && at > logEnd.at && evidence === 'module-failed') return false;
    // cloud-init reports a stage that a shutdown stopped as failed.
    return !(mayHaveBeenStopped && (orStopped || evidence === 'agent-failed'));
  };
  const inferred = [missingHeader, invalidYaml, stoppedStage].flatMap((find) => find(boot));
  const failures = [...boot.all('failure'), ...inferred].filter(counts);
  const [found] = failures.sort((a, b) => rank(a) - rank(b) || a.at - b.at);
  if (!found) return undefined;
  const { evidence, module, at } = found;
  const exitCode = exitCodeOf(boot, found);
  const verdict = verdictFrom(evidence, {
    agent: module?.startsWith('nodeadm') ? 'nodeadm' : 'cloud-init',
    ...(module && module !== 'nodeadm' && { module }),
    ...(exitCode !== undefined && { exitCode }),
  });
  return { verdict, at };
}
