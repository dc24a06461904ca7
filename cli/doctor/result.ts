import type { Scope } from '../../core/model/scope.ts';
import { explain } from '../support/explain.ts';

/** `warning`: it works, but not as well as it could. `unknown`: `doctor` could not find out. */
export type Health = 'ok' | 'warning' | 'failed' | 'unknown';

/** What `doctor` found out about one thing that the deployment depends on. */
export interface Diagnosis {
  status: Health;
  message: string;
  fix?: string;
  /** A page of the AWS console. */
  link?: string;
  /** The ids of all the members that it is about. The message names only a few. */
  accounts?: string[];
}

/** A line of `doctor`'s output, and an item of `checks` in its JSON. */
export interface DoctorResult extends Diagnosis {
  check: string;
  region?: string;
}

export const ok = (message: string): Diagnosis => ({ status: 'ok', message });
export const warning = (message: string, fix: string): Diagnosis => ({ status: 'warning', message, fix });
export const failed = (message: string, fix: string, link?: string): Diagnosis => ({
  status: 'failed',
  message,
  fix,
  link,
});

export const REDEPLOY_FIX = 'Run "userdata-drift deploy", or deploy your own CDK app with --all.';

export function consoleLink({ region }: Scope, service: string, fragment = ''): string {
  return `https://${region}.console.aws.amazon.com/${service}/home?region=${region}${fragment}`;
}

/** Runs `judge` and labels what it finds. An error becomes `unknown`, so that it hides no other result. */
export async function diagnose(
  check: string,
  judge: () => Promise<Diagnosis | Diagnosis[]>,
  region?: string,
): Promise<DoctorResult[]> {
  const diagnoses = await judge().catch(
    (error: unknown): Diagnosis => ({
      status: 'unknown',
      message: explain(error),
    }),
  );
  return [diagnoses].flat().map((diagnosis) => ({ check, region, ...diagnosis }));
}
