import { fault } from '../faults.ts';
import { isExecutable, NODEADM_TYPE } from '../formats/part-types.ts';
import { hasBadInterpreter, isShell } from '../shell/script.ts';
import { asBuffer, lineOfMatch } from '../text.ts';
import type { Part } from '../types.ts';
import { asList, asMapping } from '../values.ts';
import { error, fromFault, note, type Problem, warning } from './problem.ts';

const LIST_KEYS = ['runcmd', 'bootcmd', 'write_files', 'packages', 'users'];

/** A `#!` line that cloud-init accepts, but that cannot be executed. */
export function interpreterProblems({ kind, content }: Part): Problem[] {
  if (!isExecutable(kind) || !hasBadInterpreter(content)) return [];
  if (/^[^\r\n]*\r/.test(asBuffer(content).toString())) {
    const message = 'The #! line holds a carriage return, so the script does not run.';
    return [fromFault(fault('bad-header', { message, fix: 'Save the file with LF line endings.', line: 1 }))];
  }
  const message = 'The #! line cannot be executed, so the script does not run.';
  const fix = 'Give a full path and at most one argument, such as #!/bin/bash -ex, then a real line break.';
  return [fromFault(fault('bad-header', { message, fix, line: 1 }))];
}

/** Parts that are not sure to fail, but may. */
export function uncertainPartProblems({ kind, content, text, value, contentType }: Part): Problem[] {
  const saved = asBuffer(content).toString();
  if (kind === 'inert' && /^kind: ["']?NodeConfig\b/m.test(saved)) {
    const message = 'nodeadm does not read a NodeConfig of this content type.';
    return [warning('unknown-part', message, `Declare it as ${NODEADM_TYPE}.`)];
  }
  if (kind === 'inert' && saved.trim() && contentType.startsWith('text/'))
    return [fromFault(fault('unknown-part'))];
  if (kind === 'cloud-config' && value === undefined) {
    const message =
      'This is not standard YAML. cloud-init may accept it, but it cannot be checked or compared by value.';
    const fix = 'Indent the inside of brackets and quotes that span lines, and put a space before #.';
    return [note('unclear-yaml', message, fix)];
  }
  if (kind === 'boothook' && !saved.startsWith('#!')) {
    const message = 'The boothook has no #! line, so not every image can execute it.';
    return [warning('boothook-no-shebang', message, 'Add #!/bin/sh.')];
  }
  const ignoredHeader = kind === 'script' && /^#!.*\n\s*(?:#cloud-boothook|## template: jinja)/.test(saved);
  if (ignoredHeader) {
    const message = 'Under the #! line this header is only a comment, and has no effect.';
    return [warning('wrong-format', message, 'Move it above the #! line.', 2)];
  }
  if (isExecutable(kind) && isShell(saved) && saved.includes('\r\n')) {
    // Converting a file to CRLF twice doubles its carriage returns.
    const doubledAt = lineOfMatch(text, /\r\r\n/);
    const message = doubledAt
      ? 'This line ends in two carriage returns, and at most one is removed before the shell sees it.'
      : 'Line 1 ends in LF, so later CRLF line endings are not converted and the shell sees them.';
    const fix = 'Save the file with LF line endings.';
    return [warning('mixed-line-endings', message, fix, doubledAt ?? lineOfMatch(text, /\r\n/))];
  }
  return [];
}

/** Work that a later part silently undoes. */
export function overwritten(part: Part, parts: Part[]): Problem[] {
  const later = parts.slice(parts.indexOf(part) + 1).filter(({ kind }) => kind === part.kind);
  if (part.kind.endsWith('script') && later.some(({ filename }) => filename === part.filename)) {
    const message = 'A later part has the same filename and overwrites this script, so it does not run.';
    return [error('overwritten', message, 'Give each part its own filename.')];
  }
  if (part.kind !== 'cloud-config') return [];
  const replacing = later.filter(
    ({ mergeType, value }) => !mergeType && !asMapping(value).merge_how && !asMapping(value).merge_type,
  );
  const isReplaced = (key: string) =>
    asList(asMapping(part.value)[key]).length > 0 && replacing.some(({ value }) => key in asMapping(value));
  return LIST_KEYS.filter(isReplaced).map((key) => {
    const message = `A later part replaces this ${key} instead of adding to it.`;
    const fix =
      'Give the later part the header Merge-Type: list(append)+dict(no_replace,recurse_list)+str().';
    return warning('overwritten', message, fix, part.positions?.get(key)?.line);
  });
}
