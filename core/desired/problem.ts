import { describeFailure } from '../aws/failures.ts';
import { errorName, UserError } from '../model/errors.ts';

/** Why a desired version could not be read, as a sentence that leaves the source out. */
export function explainProblem(error: unknown): string {
  if (error instanceof UserError) return error.message;
  const fix = errorName(error) === 'NoSuchKey' ? ' Publish it, or correct the tag.' : '';
  return `Reading the desired version ${describeFailure(error)}.${fix}`;
}
