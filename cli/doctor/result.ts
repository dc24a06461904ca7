import type { Scope } from '../../core/model/scope.ts';
import { explain } from '../support/explain.ts';

/** `warning` works, but not as well as it could. `unknown` means that the check itself could not run. */
export type Health = 'ok' | 'warning' | 'failed' | 'unknown';

export interface Verdict {
  status: Health;
  message: string;
  fix?: string;
  /** A page of the AWS console. */
  link?: string;
}

export interface Result extends Verdict {
  check: string;
  region?: string;
}

export const ok = (message: string): Verdict => ({ status: 'ok', message });
export const warning = (message: string, fix: string): Verdict => ({ status: 'warning', message, fix });
export const failed = (message: string, fix: string, link?: string): Verdict => ({
  status: 'failed',
  message,
  fix,
  link,
});

export const REDEPLOY = 'Run "userdata-drift deploy", or deploy your own CDK app with --all.';

export function consoleLink({ region }: Scope, service: string, fragment = ''): string {
  return `https://${region}.console.aws.amazon.com/${service}/home?region=${region}${fragment}`;
}

/** The first few, and how many more. */
export function examples(names: string[]): string {
  const shown = names.slice(0, 3).join(', ');
  return names.length > 3 ? `${shown} and ${names.length - 3} more` : shown;
}

/** Runs one check. One that throws must not hide the others. */
export async function run(
  check: string,
  judge: () => Promise<Verdict | Verdict[]>,
  region?: string,
): Promise<Result[]> {
  const verdicts = await judge().catch(
    (error: unknown): Verdict => ({
      status: 'unknown',
      message: explain(error),
    }),
  );
  return [verdicts].flat().map((verdict) => ({ check, region, ...verdict }));
}
