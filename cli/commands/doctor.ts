import { findDeployment } from '../deploy/existing.ts';
import { type Actions, runChecks } from '../doctor/checks.ts';
import { failed, type Health, type Result } from '../doctor/result.ts';
import { type AwsOptions, chosenRegion } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { colour, printable, printJson } from '../support/terminal.ts';

interface DoctorOptions extends AwsOptions, Actions {
  json?: boolean;
}

const PAINT = { ok: colour.green, warning: colour.yellow, failed: colour.red, unknown: colour.yellow };

function print(results: Result[]): void {
  const label = ({ check, region }: Result) => (region ? `${check} ${region}` : check);
  const width = Math.max(...results.map((result) => label(result).length));
  for (const result of results) {
    const { status, message, fix, link } = result;
    console.log(`${PAINT[status](status.padEnd(7))}  ${label(result).padEnd(width)}  ${printable(message)}`);
    const indent = ' '.repeat(width + 11);
    if (fix) console.log(`${indent}${colour.bold('Fix:')} ${printable(fix)}`);
    if (link) console.log(indent + colour.dim(link));
  }
}

function notDeployed(region: string): Result {
  const fix = 'Pass its home Region with --region, or run "userdata-drift deploy".';
  return { check: 'stack', region, ...failed(`userdata-drift is not deployed in ${region}.`, fix) };
}

/** Checks all that a deployment depends on, and names the fix for what is wrong. */
export async function doctor(options: DoctorOptions): Promise<ExitCode> {
  const region = await chosenRegion(options);
  const service = await findDeployment({ region });
  const checks = service ? await runChecks(service, options) : [notDeployed(region)];
  const any = (health: Health) => checks.some(({ status }) => status === health);
  if (options.json) printJson({ healthy: !any('failed') && !any('unknown'), checks });
  else print(checks);
  if (any('failed')) return EXIT.found;
  return any('unknown') ? EXIT.undecided : EXIT.ok;
}
