import { fault } from '../faults.ts';
import { lineFinder } from '../text.ts';
import type { Mapping, Part } from '../types.ts';
import { canonical } from '../values.ts';

const SETTINGS = ['persist', 'powershellArguments', 'runAsLocalSystem', 'detach'];
const TAGS = ['script', 'powershell', ...SETTINGS];
const ANY_TAG = new RegExp(`</?(?:${TAGS.join('|')})>`, 'gi');

/** The agent runs batch before PowerShell, whatever order they are written in. */
const SCRIPTS = [
  { tag: 'script', kind: 'batch', filename: 'script' },
  { tag: 'powershell', kind: 'powershell', filename: 'powershell' },
] as const;

interface Element {
  tag: string;
  body: string;
  /** The offsets of the opening tag, and of the end of the closing tag. Unclosed, it has no end. */
  start: number;
  end?: number;
}

export const isWindows = (text: string): boolean => /<(?:powershell|script)>/i.test(text);

/** The outermost tags. A `<script>` in the HTML that a PowerShell script writes is not one. */
function elements(text: string): Element[] {
  const found: Element[] = [];
  let open: Element | undefined;
  for (const { 0: written, index } of text.matchAll(ANY_TAG)) {
    const name = written.slice(1, -1).toLowerCase();
    if (!open && !name.startsWith('/')) {
      open = { tag: name, body: text.slice(index + written.length), start: index };
      found.push(open);
    } else if (open && name === `/${open.tag}`) {
      open.body = text.slice(open.start + open.tag.length + 2, index);
      open.end = index + written.length;
      open = undefined;
    }
  }
  return found;
}

/** Whether each tag is closed, used once and spelt as documented, with only whitespace between them. */
function isAsDocumented(text: string, found: Element[]): boolean {
  const written: string[] = text.match(ANY_TAG) ?? [];
  const between = [...found, undefined].map((next, index) =>
    text.slice(found[index - 1]?.end ?? 0, next?.start),
  );
  return (
    written.length === found.length * 2 &&
    new Set(written).size === written.length &&
    written.every((tag) => TAGS.includes(tag.replace(/[</>]/g, ''))) &&
    between.every((gap) => /^[ \t\r\n]*$/.test(gap))
  );
}

/** The scripts of Windows user data. `plain` says that the text is exactly its bytes read as UTF-8. */
export function windowsParts(text: string, plain: boolean): Part[] {
  const found = elements(text);
  const value: Mapping = {};
  for (const name of SETTINGS) {
    const setting = found.find(({ tag }) => tag === name.toLowerCase());
    if (setting) value[name] = setting.body;
  }
  const asDocumented = plain && isAsDocumented(text, found);
  return SCRIPTS.flatMap(({ tag, kind, filename }) => {
    const element = found.find((candidate) => candidate.tag === tag);
    if (!element) return [];
    return {
      kind,
      filename,
      contentType: 'text/plain',
      content: Buffer.from(element.body),
      text: element.body,
      firstLine: lineFinder(text)(element.start),
      value,
      canonical: asDocumented ? canonical([element.body, value]) : undefined,
      fault: element.end === undefined ? fault('unclosed-tag', { line: 1 }) : undefined,
    };
  });
}
