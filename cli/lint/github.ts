import { relative, resolve, sep } from 'node:path';
import type { Severity } from '../../core/userdata/rules/names.ts';
import { printable } from '../support/terminal.ts';

export interface Annotation {
  severity: Severity;
  title: string;
  message: string;
  file?: string;
  line?: number;
}

/** A runner also takes `##[name]` anywhere in a line for a command. */
const defused = (text: string) => printable(text).replaceAll('##[', '## [');
const escapeMessage = (text: string) => defused(text).replace(/[%\n]/g, encodeURIComponent);
const escapeProperty = (text: string) => defused(text).replace(/[%\n:,]/g, encodeURIComponent);

/** GitHub looks a file up from the root of the repository, whatever folder the step runs in. */
const fromWorkspace = (file: string) =>
  relative(process.env.GITHUB_WORKSPACE ?? '.', resolve(file))
    .split(sep)
    .join('/');

/** The workflow command that makes GitHub Actions annotate a line of a pull request. */
export function formatAnnotation({ severity, title, message, file, line = 1 }: Annotation): string {
  const place = file === undefined ? '' : `file=${escapeProperty(fromWorkspace(file))},line=${line},`;
  return `::${severity === 'note' ? 'notice' : severity} ${place}title=${escapeProperty(title)}::${escapeMessage(message)}`;
}
