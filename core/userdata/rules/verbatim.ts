import { anyOf } from '../text.ts';
import type { Part } from '../types.ts';
import { writtenFiles } from './files.ts';

/**
 * Why template syntax on a line may be meant as it is.
 * `template`: it goes into a file that another program renders. `quoted`: the script keeps it from the shell.
 * `written`: it is the content of any other file of `write_files`.
 */
type Verbatim = 'template' | 'quoted' | 'written';

/** Templates, and programs in languages whose strings have a `${…}` of their own. */
const TEMPLATE_FILE =
  /\.(?:[cm]?js|ts|groovy|gradle|kts|tf|tf\.json|tfvars|tftpl|hcl|nomad|tpl|tmpl|template|j2|jinja2?|erb)(?![\w./])/;
const TEMPLATE_TEXT = anyOf([
  /^\s*(?:resource|variable|module|provider|data|output|source|job) "[\w-]+" ["{]/,
  /^\s*(?:locals|terraform) \{/,
  /^\s*## ?template: ?jinja/,
  /AWSTemplateFormatVersion|Type"?: "?AWS::/,
]);

/** `<<'EOF'`, `<<"EOF"` or `<<\EOF`, or the `@'` of PowerShell. */
const OPENER = /(?<!<)<<-?[ \t]{0,8}['"\\]([\w-]{1,60})|@'\s*$/;

/** The lines of a part, counted from 1, whose template syntax may not be the part's own. */
export function verbatimLines(part: Part): Map<number, Verbatim> {
  const lines = part.text.split('\n');
  const found = new Map<number, Verbatim>();
  const mark = (first: number, count: number, why: Verbatim) => {
    for (let line = first; line < first + count; line++) {
      if (why !== 'written' || !found.has(line)) found.set(line, why);
    }
  };
  const isTemplate = (destination: string, body: string[]) =>
    TEMPLATE_FILE.test(destination) || body.some((line) => TEMPLATE_TEXT.test(line));

  for (const { open, close } of quotedBlocks(lines)) {
    const body = lines.slice(open + 1, close);
    mark(open + 2, body.length, isTemplate(`${lines[open]} ${lines[close]}`, body) ? 'template' : 'quoted');
  }
  for (const { fields, at } of (part.sampleRenderings ?? [part]).flatMap(writtenFiles)) {
    const { path, content } = fields;
    const position = at('content');
    if (typeof path !== 'string' || typeof content !== 'string' || !position) continue;
    const body = content.trimEnd().split('\n');
    mark(position.line, position.literal ? body.length : 1, isTemplate(path, body) ? 'template' : 'written');
  }
  for (const [index, line] of lines.entries()) {
    if (writesQuotedTemplate(line)) found.set(index + 1, 'template');
  }
  return found;
}

/** As in `echo 'a = "${var.a}"' > main.tf`, or in a `sed` that fills a placeholder in. */
function writesQuotedTemplate(line: string): boolean {
  const unquoted = line.replace(/("[^"]*")|'[^']*'/g, '$1');
  if (unquoted === line || /[$%{]\{/.test(unquoted)) return false;
  return TEMPLATE_FILE.test(unquoted) || /\b(?:sed|grep|node)\b/.test(unquoted);
}

/** The indexes of the lines that open and close each block. Indentation is ignored, as they may stand in YAML. */
function quotedBlocks(lines: string[]): { open: number; close: number }[] {
  const blocks: { open: number; close: number }[] = [];
  let current: { open: number; delimiter?: string } | undefined;
  for (const [index, line] of lines.entries()) {
    if (!current) {
      const opener = OPENER.exec(line);
      if (opener) current = { open: index, delimiter: opener[1] };
    } else if (current.delimiter ? line.trim() === current.delimiter : line.trim().startsWith("'@")) {
      blocks.push({ open: current.open, close: index });
      current = undefined;
    }
  }
  return blocks;
}
