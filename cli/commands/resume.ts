import { resumeRemedies } from '../../core/approvals/pause.ts';
import { type AwsOptions, openService } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { printJson } from '../support/terminal.ts';

export async function resume(options: AwsOptions & { json?: boolean }): Promise<ExitCode> {
  const wasPaused = (await resumeRemedies(await openService(options))) !== undefined;
  if (options.json) printJson({ paused: false, wasPaused });
  else
    console.log(
      wasPaused ? 'Remedies are resumed. Rollouts go on from where they were.' : 'Remedies were not paused.',
    );
  return EXIT.ok;
}
