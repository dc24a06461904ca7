import { type IndentedLine, nestedEnd, startsText, toEntries, valueSpan } from './indented-lines.ts';
import { isSecretFile } from './names.ts';
import { type Span, shifted, wholeLine } from './span.ts';
import { readQuoted } from './words.ts';

/** The keys of one mapping that describe a file. */
interface FileMapping {
  column: number;
  hidden: boolean;
}

/** Finds the `content` of a file that is encoded, or whose path says that it holds a secret. */
export function fileSecrets(text: string): Span[] {
  return [...blockContents(toEntries(text)), ...flowContents(text)];
}

function hidesContent({ key, value }: IndentedLine): boolean {
  if (key === 'path') return isSecretFile(/[^\s"',]+/.exec(value)?.[0] ?? '');
  return key === 'encoding' ? /^["']?(?:b64|base64|gz)/i.test(value) : value.startsWith('!!binary');
}

/** The file that each `content` belongs to. Its path and encoding may stand above or below it. */
function filesByContent(entries: IndentedLine[]): Map<IndentedLine, FileMapping> {
  const files = new Map<IndentedLine, FileMapping>();
  const open: FileMapping[] = [];
  for (const entry of entries) {
    const { column, isItem, key } = entry;
    // A dash starts a new mapping in the same column.
    while ((open.at(-1)?.column ?? -1) > column - Number(isItem)) open.pop();
    if (key !== 'path' && key !== 'encoding' && key !== 'content') continue;
    let file = open.at(-1);
    if (file?.column !== column) {
      file = { column, hidden: false };
      open.push(file);
    }
    file.hidden ||= hidesContent(entry);
    if (key === 'content') files.set(entry, file);
  }
  return files;
}

function blockContents(entries: IndentedLine[]): Span[] {
  const files = filesByContent(entries);
  let covered = 0;
  return entries.flatMap((entry, index) => {
    if (index < covered || !files.get(entry)?.hidden) return [];
    covered = nestedEnd(entries, index);
    const lines = entries.slice(index + 1, covered).map(wholeLine);
    return startsText(entry) ? lines : [valueSpan(entry), ...lines];
  });
}

/** The secret `content` of files that are written as `{path: ..., content: ...}`. */
function flowContents(text: string): Span[] {
  return [...text.matchAll(/\{[^{}]*\}/g)].flatMap(({ 0: file, index }) => {
    const content = /\bcontent["']?:\s*/.exec(file);
    const path = /\bpath["']?:\s*["']?([^\s"',}]+)/.exec(file)?.[1] ?? '';
    const isEncoded = /\bencoding["']?:\s*["']?(?:b64|base64|gz)/i.test(file);
    if (!content || !(isEncoded || isSecretFile(path))) return [];
    const at = content.index + content[0].length;
    const { start, end } = readQuoted(file, at) ?? { start: at, end: at + file.slice(at).search(/[,}]/) };
    return shifted({ start, end }, index);
  });
}
