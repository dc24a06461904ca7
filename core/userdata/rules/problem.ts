import type { Fault } from '../types.ts';
import type { RuleName, Severity } from './names.ts';

export interface Problem {
  rule: RuleName;
  severity: Severity;
  /** Never quotes the content. */
  message: string;
  fix: string;
  /** The line of the user data. In an encoded part, the line of its decoded text. */
  line?: number;
  /** The part's filename, when there are several parts or it is encoded. */
  part?: string;
}

const withSeverity =
  (severity: Severity) =>
  (rule: RuleName, message: string, fix: string, line?: number): Problem => ({
    rule,
    severity,
    message,
    fix,
    line,
  });

export const error = withSeverity('error');
export const warning = withSeverity('warning');
export const note = withSeverity('note');

export function fromFault({ rule, message, fix, line, uncertain }: Fault): Problem {
  return (uncertain ? warning : error)(rule, message, fix, line);
}

/** A likely placeholder. With `isUnset`, it is a `${name}` that nothing sets. */
export function placeholder(line: number, isUnset = false): Problem {
  const message = isUnset
    ? 'Nothing sets this variable, so it is empty. It may be a placeholder that was not filled in.'
    : 'This looks like a placeholder that was not filled in.';
  return warning(
    'unrendered-template',
    message,
    'Render the template first. To check a Terraform template as it is, pass --template.',
    line,
  );
}

/** What a script's rules need to know about the user data around it. */
export interface ScriptContext {
  /** Whether it runs at every boot, so that it starts again after a reboot. */
  everyBoot: boolean;
  /** Whether something in the user data shows that the image is of the Red Hat family, where `sh` is bash. */
  shIsBash: boolean;
  /** Whether another script runs after it. */
  isFollowed?: boolean;
  /** The services that the user data orders after cloud-init. */
  lateUnits?: ReadonlySet<string>;
}
