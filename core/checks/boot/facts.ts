import * as z from 'zod';
import { BootVerdict, isFailure, isFinal } from '../../boot/verdict.ts';
import { describeBoot } from '../../boot/wording.ts';
import { hashSchema, type Knowledge, type Subject } from '../../model/knowledge.ts';
import { factsOf } from '../check.ts';

/** A first boot that did not succeed, or is overdue, and what has been done about it. */
const incidentSchema = z.object({
  foundAt: z.number(),
  /** Terminating the instance does not close the finding before this time. */
  outlivesUntil: z.number(),
  /** The release that the content belongs to. A group's members have none here, since they share one content. */
  release: z.string().optional(),
  /** The Auto Scaling group, by which instances share an alert if their content is not known. */
  groupName: z.string().optional(),
  /** What the lint finds in the content, in sentences that quote none of it. */
  lint: z.string().optional(),
  accepted: z.object({ by: z.string(), at: z.number() }).optional(),
  /** `run`: we have run a version on the instance since. `group`: its group has booted another version since. */
  fixedBy: z.enum(['run', 'group']).optional(),
});
export type BootIncident = z.infer<typeof incidentSchema>;

/** What is known of an instance's first boot. It holds no console text. */
const bootFactsSchema = z.object({
  launchedAt: z.number(),
  imageId: z.string().optional(),
  /** What it booted with, by subject. Null where that is not known, and `script` only behind a thin bootstrap. */
  contents: z.object({ userData: hashSchema.nullable(), script: hashSchema.nullable().optional() }),
  /** From the latest read of the console. A final one is never replaced. */
  verdict: BootVerdict.optional(),
  /** Why the console cannot tell, as a sentence. */
  problem: z.string().optional(),
  /** It was still running at the deadline, and has not been seen to end. */
  overdue: z.boolean().optional(),
  /** The instance is not on Nitro, so EC2 has only a copy of the console that it posts now and then. */
  postedOnly: z.boolean().optional(),
  /** Absent once the console is not to be read again. */
  nextReadAt: z.number().optional(),
  incident: incidentSchema.optional(),
});
export type BootFacts = z.infer<typeof bootFactsSchema>;

export const bootFacts = factsOf('boot', bootFactsSchema);

export interface FirstBoot extends Pick<BootVerdict, 'outcome' | 'module' | 'exitCode'> {
  /** How we know, or why we do not, in our own words. */
  evidence: string;
  overdue?: boolean | undefined;
  /** Absent once the console is not to be read again. */
  nextReadAt?: number | undefined;
}

const NOT_WATCHED = 'Its console has not been read. A deployment reads only those of new launches.';

/** How an instance's first boot went, as far as that is known. */
export function bootOf(knowledge: Knowledge): FirstBoot {
  const facts = bootFacts.read(knowledge);
  if (!facts) return { outcome: 'unknown', evidence: NOT_WATCHED };
  const { verdict, problem, overdue, nextReadAt } = facts;
  if (problem || !verdict) {
    return {
      outcome: 'unknown',
      evidence: problem ?? 'Its console has not been read yet.',
      overdue,
      nextReadAt,
    };
  }
  const { outcome, module, exitCode } = verdict;
  return { outcome, module, exitCode, evidence: describeBoot(verdict), overdue, nextReadAt };
}

/** The verdict on an instance's first boot, once it is final. */
export function keptVerdictOf(knowledge: Knowledge): BootVerdict | undefined {
  const verdict = bootFacts.read(knowledge)?.verdict;
  return verdict && isFinal(verdict) ? verdict : undefined;
}

/** True if the first boot did not succeed, or is overdue. */
export const wentWrong = ({ verdict, overdue }: BootFacts): boolean =>
  overdue === true || (verdict !== undefined && isFailure(verdict));

/** The content that a boot's outcome speaks of: behind a thin bootstrap that was started, the script that it fetched. */
export function bootedContent({ contents, verdict }: BootFacts): {
  subject: Subject;
  hash: string | undefined;
} {
  const subject = contents.script !== undefined && verdict?.outcome !== 'ignored' ? 'script' : 'userData';
  return { subject, hash: contents[subject] ?? undefined };
}

/** When the console is next to be read. Undefined if never. */
export const nextConsoleRead = (knowledge: Knowledge): number | undefined =>
  bootFacts.read(knowledge)?.nextReadAt;
