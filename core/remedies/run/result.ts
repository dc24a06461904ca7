import type { FinishedCommand } from '../../aws/run-command.ts';
import type { JobVerdict, RunResult } from '../../model/job.ts';
import { done, failed } from '../job.ts';
import { type GuestOutcome, readOutcome } from './payload/protocol.ts';

/** SSM gave up before the agent had the command. `DeliveryTimedOut` is not here: a command that was running gets it too. */
const NEVER_DELIVERED = new Set(['Undeliverable', 'InvalidPlatform', 'AccessDenied']);

function fromGuest(outcome: GuestOutcome, log: string): RunResult | undefined {
  switch (outcome.kind) {
    case 'succeeded':
      return { outcome: 'succeeded', exitCode: 0, why: 'The desired version ran, and exited with 0.' };
    case 'failed':
      return {
        outcome: 'failed',
        exitCode: outcome.exitCode,
        why: outcome.step > 1 ? `That was in step ${outcome.step}. ${log}` : log,
      };
    case 'not-started':
      return { outcome: 'not-started', why: outcome.message };
    case 'already-ran':
      return (
        fromGuest(outcome.earlier, log) ?? {
          outcome: 'unknown',
          why: `The instance restarted under it. ${log}`,
        }
      );
    case 'unknown':
      return undefined;
  }
}

/** The guest's own report counts for more than SSM's status. `output` is where the guest keeps the log. */
export function runResultOf({ status, stdout }: FinishedCommand, output: string): RunResult {
  const log = `The output is in ${output} on the instance.`;
  const reported = fromGuest(readOutcome(stdout), log);
  if (reported) return reported;
  if (NEVER_DELIVERED.has(status)) {
    return { outcome: 'not-started', why: `SSM could not deliver the command (${status}).` };
  }
  return { outcome: 'unknown', why: `The command ended without a report (${status}). ${log}` };
}

export function verdictOf({ outcome, exitCode, why }: RunResult): JobVerdict {
  switch (outcome) {
    case 'succeeded':
      return done(why);
    case 'failed':
      return failed(`The script failed with exit code ${exitCode}. ${why}`);
    case 'not-started':
      return failed(`Nothing ran. ${why}`);
    case 'unknown':
      return failed(`Whether the script ran to its end is not known, and it is not sent again. ${why}`);
  }
}
