import { diffChars } from 'diff';
import { minBy, sumBy } from 'es-toolkit';
import * as z from 'zod';
import { type Config, configSchema } from '../../core/model/config.ts';
import { UserError } from '../../core/model/errors.ts';

interface ConfigProblem {
  path: PropertyKey[];
  /** The key, such as `teams[0].channel`. */
  key: string;
  fix: string;
}

const TYPE_NAMES: Record<string, string> = {
  array: 'a list, such as [a, b]',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number, without quotes or a unit',
  object: 'keys and values, indented below it',
  record: 'keys and values, such as { Env: prod }',
  string: 'one piece of text, in quotes if it looks like a number',
};

const MAX_KEY_LENGTH = 64;

function closest(key: string, known: string[]): string | undefined {
  const typed = key.slice(0, MAX_KEY_LENGTH);
  const distance = (candidate: string) =>
    sumBy(diffChars(typed, candidate, { ignoreCase: true }), (part) =>
      part.added || part.removed ? part.count : 0,
    );
  const best = minBy(known, distance);
  return best && distance(best) <= Math.max(2, typed.length / 3) ? best : undefined;
}

/** The message for a mistake, where the config's schema gives none. */
function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === null) return 'give it a value, or remove it (in YAML, a # starts a comment)';
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined
        ? 'it is missing; add it'
        : `use ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `use one of ${issue.values.join(', ')}`;
    case 'invalid_union':
      return 'use a tag value, or a list of them';
    case 'too_small':
      if (issue.origin !== 'number') return 'it must not be empty';
      return `use ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    case 'too_big':
      return `use at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}`;
    case 'unrecognized_keys':
      // Only this hook can see the schema, so it passes the known keys on as the message, for `problemsOf` to use.
      return issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join(', ') : undefined;
    default:
      return undefined;
  }
}

function problemsOf(issue: z.core.$ZodIssue): ConfigProblem[] {
  const problem = (path: PropertyKey[], fix: string) => ({
    path,
    key: z.core.toDotPath(path) || 'the config',
    fix,
  });
  if (issue.code !== 'unrecognized_keys') return [problem(issue.path, issue.message)];
  return issue.keys.map((key) => {
    const meant = closest(key, issue.message.split(', '));
    const advice = meant ? `did you mean ${meant}?` : `the keys here are ${issue.message}`;
    return problem([...issue.path, key], `there is no such key; ${advice}`);
  });
}

const MAX_SHOWN = 20;

/** Returns the config with its defaults, or throws its mistakes, one a line. `locate` gives each line's prefix. */
export function parseConfig(input: unknown, locate = ({ key }: ConfigProblem) => key): Config {
  const result = configSchema.safeParse(input, { error: wording });
  if (result.success) return result.data;
  const problems = result.error.issues.flatMap(problemsOf);
  const lines = problems.slice(0, MAX_SHOWN).map((problem) => `${locate(problem)}: ${problem.fix}`);
  if (problems.length > MAX_SHOWN) lines.push(`and ${problems.length - MAX_SHOWN} more`);
  throw new UserError(lines.join('\n'));
}
