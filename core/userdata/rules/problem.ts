import type { Fault } from '../types.ts';

export interface Problem {
  rule: string;
  /** An error will not do what was meant. A warning is a risk. */
  severity: 'error' | 'warning';
  /** Never quotes the content. */
  message: string;
  fix: string;
  /** The line of the user data. In an encoded part, the line of its decoded text. */
  line?: number;
  /** The part's filename, when there are several parts or it is encoded. */
  part?: string;
}

const withSeverity =
  (severity: Problem['severity']) =>
  (rule: string, message: string, fix: string, line?: number): Problem => ({
    rule,
    severity,
    message,
    fix,
    line,
  });

export const error = withSeverity('error');
export const warning = withSeverity('warning');

/** Faults that leave the outcome open, where the others are sure to fail. */
const UNCERTAIN_FAULTS = ['undecodable', 'gzip-unsupported', 'unknown-part'];

export function fromFault(found: Fault): Problem {
  return { ...found, severity: UNCERTAIN_FAULTS.includes(found.rule) ? 'warning' : 'error' };
}
