import { pauseRemedies } from '../../core/approvals/pause.ts';
import { describePause } from '../../core/approvals/words.ts';
import { UserError } from '../../core/model/errors.ts';
import { isoTime } from '../../core/model/time.ts';
import { callerAsApprover } from '../approve/report.ts';
import { type AwsOptions, openService } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { printable, printJson } from '../support/terminal.ts';

const MAX_REASON = 200;

export async function pause(options: AwsOptions & { reason?: string; json?: boolean }): Promise<ExitCode> {
  if ((options.reason?.length ?? 0) > MAX_REASON)
    throw new UserError(`Keep --reason to ${MAX_REASON} characters.`);
  const service = await openService(options);
  const inForce = await pauseRemedies(service, (await callerAsApprover(service)).id, options.reason);
  if (options.json) {
    printJson({ paused: true, ...inForce, at: isoTime(inForce.at) });
  } else {
    console.log(printable(describePause(inForce)));
    console.log('Scripts already sent will finish, and instances that we stopped will be started.');
    console.log('To go on: userdata-drift resume');
  }
  return EXIT.ok;
}
