import { REASONS } from '../checks/words.ts';
import type { Config } from '../model/config.ts';
import type { Cause } from '../model/group.ts';
import { trackOf } from '../model/knowledge.ts';
import type { Row } from '../model/row.ts';
import type { DriftStatus } from '../model/status.ts';
import { sha256 } from '../userdata/hash.ts';
import { routeOf } from './routing.ts';

export function groupIdOf(cause: Cause): string {
  const fields = Object.entries(cause).filter(([, value]) => value !== undefined);
  return sha256(Buffer.from(JSON.stringify(fields.sort()))).slice(0, 20);
}

/** A release, where there is one, spans the sources that were published together. */
function versionOf({ knowledge, assessment }: Row): Pick<Cause, 'release' | 'source' | 'version'> {
  const { release, source, version } = trackOf(knowledge, assessment.subject).desired ?? {};
  return release ? { release } : { source, version };
}

export function driftCause(row: Row, topic: DriftStatus, before: Row | undefined, config: Config): Cause {
  const { subject, critical, change } = row.assessment;
  const [was, is] = [before, row].map((side) => side && trackOf(side.knowledge, subject).desired);
  const earlier = before?.findings.drift?.cause;
  // Publishing the same content again, or a template version that changes only the AMI, is no news.
  const republished = earlier?.topic === topic && was?.hash === is?.hash && was?.source === is?.source;
  const { release, source, version } = republished ? earlier : versionOf(row);
  const edit = topic === 'modified' ? { critical, edit: change?.hash ?? 'unseen' } : {};
  return { topic, ...routeOf(config, row.instance.tags, topic), release, source, version, ...edit };
}

export function unknownCause({ instance, knowledge, assessment }: Row, config: Config): Cause {
  const { problem, sourceLost } = trackOf(knowledge, assessment.subject);
  const reason =
    knowledge.readProblem ?? problem?.why ?? (sourceLost ? REASONS.sourceLost : assessment.reason);
  return { topic: 'unknown', ...routeOf(config, instance.tags, 'unknown'), reason };
}

export function publicIpCause({ instance }: Row, config: Config): Cause {
  return { topic: 'public-ip-lost', ...routeOf(config, instance.tags, 'public-ip-lost') };
}
