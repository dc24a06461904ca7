import { uniq } from 'es-toolkit';
import type { BootVerdict } from '../../core/boot/verdict.ts';
import { BOOT_PROBLEMS } from '../../core/checks/boot/console.ts';
import { bootFacts, bootOf } from '../../core/checks/boot/facts.ts';
import type { Knowledge } from '../../core/model/knowledge.ts';
import type { Row } from '../../core/model/row.ts';

/** `boot` in the JSON of `scan`, `status` and `show`: how the first boot went. Null stands for what is not known. */
export interface BootReport {
  outcome: BootVerdict['outcome'];
  module: string | null;
  exitCode: number | null;
  /** What the console showed, as a code. */
  evidence: string | null;
  reason: string;
  /** It was still running at the deadline. */
  overdue: boolean;
}

export function bootReportOf(knowledge: Knowledge): BootReport {
  const { outcome, module = null, exitCode = null, evidence: reason, overdue = false } = bootOf(knowledge);
  const facts = bootFacts.read(knowledge);
  const evidence = facts?.verdict && !facts.problem ? facts.verdict.evidence : null;
  return { outcome, module, exitCode, evidence, reason, overdue };
}

/** Why consoles could not be read, each reason once however many instances it concerns. */
export function bootWarnings(judged: Pick<Row, 'knowledge'>[]): string[] {
  const problems = uniq(judged.flatMap(({ knowledge }) => bootFacts.read(knowledge)?.problem ?? []));
  return problems
    .filter((problem) => problem.startsWith(BOOT_PROBLEMS.unreadable))
    .map((problem) => problem.replace(/^Its console/, 'Some consoles'));
}
