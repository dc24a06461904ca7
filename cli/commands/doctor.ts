import { findDeployment } from '../deploy/existing.ts';
import { type DoctorActions, runChecks } from '../doctor/checks.ts';
import { type DoctorResult, failed, type Health } from '../doctor/result.ts';
import { type AwsOptions, chosenRegion } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { colour, printable, printJson } from '../support/terminal.ts';

interface DoctorOptions extends AwsOptions, DoctorActions {
  json?: boolean;
}

const STATUS_COLOURS = {
  ok: colour.green,
  warning: colour.yellow,
  failed: colour.red,
  unknown: colour.yellow,
};

function print(results: DoctorResult[]): void {
  const label = ({ check, region }: DoctorResult) => (region ? `${check} ${region}` : check);
  const width = Math.max(...results.map((result) => label(result).length));
  for (const result of results) {
    const { status, message, fix, link } = result;
    console.log(
      `${STATUS_COLOURS[status](status.padEnd(7))}  ${label(result).padEnd(width)}  ${printable(message)}`,
    );
    const indent = ' '.repeat(width + 11);
    if (fix) console.log(`${indent}${colour.bold('Fix:')} ${printable(fix)}`);
    if (link) console.log(indent + colour.dim(link));
  }
}

function notDeployed(region: string): DoctorResult {
  const fix = 'Pass its home Region with --region, or run "userdata-drift deploy".';
  return { check: 'stack', region, ...failed(`userdata-drift is not deployed in ${region}.`, fix) };
}

/** Checks all that a deployment depends on, and names the fix for what is wrong. */
export async function doctor(options: DoctorOptions): Promise<ExitCode> {
  const region = await chosenRegion(options);
  const service = await findDeployment({ region });
  const checks = service ? await runChecks(service, options) : [notDeployed(region)];
  const anyIs = (health: Health) => checks.some(({ status }) => status === health);
  if (options.json) printJson({ healthy: !anyIs('failed') && !anyIs('unknown'), checks });
  else print(checks);
  if (anyIs('failed')) return EXIT.found;
  return anyIs('unknown') ? EXIT.undecided : EXIT.ok;
}
