import { sortBy } from 'es-toolkit';
import type { Subject } from '../../model/knowledge.ts';
import { counted } from '../../model/plural.ts';
import { SECOND } from '../../model/time.ts';
import { withTimeLimit } from '../../model/time-limit.ts';
import { decode } from '../../userdata/decode.ts';
import { lint, type Problem, RERUN_RULES } from '../../userdata/lint.ts';

const PROBLEMS_NAMED = 3;
/** Whoever launches an instance chooses the content, and the lint holds the only thread. */
const TIME_LIMIT = 2 * SECOND;

/** What the lint finds in content whose boot went wrong, errors first. `brief` names only the rules. */
export async function describeLint(bytes: Uint8Array, subject: Subject, brief: boolean): Promise<string> {
  const data = await decode(bytes);
  if (data.format === 'empty') return 'It was launched without user data.';
  const found = withTimeLimit(TIME_LIMIT, () => lint(data, { sizeLimit: subject === 'userData' }));
  // What is risky only in a second run cannot explain a first boot.
  const problems = sortBy(
    found.filter(({ severity, rule }) => severity !== 'note' && !RERUN_RULES.has(rule)),
    [({ severity }) => severity !== 'error'],
  );
  const content = subject === 'script' ? 'the script that it fetched' : 'its user data';
  if (problems.length === 0) return `The lint finds nothing wrong in ${content}.`;
  const describe = ({ rule, line, message }: Problem): string =>
    `${line ? `Line ${line}, ` : ''}${rule}${brief ? '.' : `: ${message}`}`;
  const named = problems.slice(0, PROBLEMS_NAMED).map(describe);
  return [`The lint finds ${counted(problems.length, 'problem')} in ${content}.`, ...named].join(' ');
}
