import { groupBy, uniq } from 'es-toolkit';
import { contentSignature } from './behaviour.ts';
import { type EncodedFile, encodedFiles } from './encoded-files.ts';
import { isExecutable } from './formats/part-types.ts';
import { hasSeveralParts, partLabel } from './labels.ts';
import { MASK, mask } from './mask.ts';
import type { Pair } from './pairing.ts';
import { hiddenLines, privateFiles } from './secrets/decoded-files.ts';
import { readable } from './text.ts';
import type { Part, UserData } from './types.ts';

/** Two texts to show side by side. */
export interface Section {
  label: string;
  live: string;
  desired: string;
  /** Whether a line is hidden whole, on top of what the mask hides. */
  hides?: (line: string) => boolean;
  /** What is hidden in the other sections too: a hidden file of one word is a bare secret. */
  secrets?: string[];
}

const notShown = (bytes: Uint8Array) => `[${bytes.length} bytes that are not shown]\n`;

/** The texts that a diff is made of: one for each pair of parts, or one for the whole. Not masked. */
export function toSections(desired: UserData, live: UserData, pairs: Pair[]): Section[] {
  const isWhole = ({ fallback, format }: UserData) => fallback !== undefined || format === 'windows';
  if (isWhole(desired) || isWhole(live))
    return [{ label: '', desired: wholeText(desired), live: wholeText(live) }];

  const named = hasSeveralParts(desired, live);
  const sections = pairs.map((pair): Section => {
    const part = pair.desired ?? pair.live;
    const label = named && part ? partLabel(part, true) : '';
    // An unchanged part is still searched for secrets that a changed one repeats.
    const same = pair.desired && pair.live && contentSignature(pair.desired) === contentSignature(pair.live);
    return { label, desired: partText(pair.desired), live: partText(same ? pair.desired : pair.live) };
  });
  if (sections.some((section) => section.desired !== section.live)) return sections;
  // Unnamed parts of one kind and size list alike in any order.
  const show = listing(desired) === listing(live) ? wholeText : listing;
  return [{ label: 'parts', desired: show(desired), live: show(live) }];
}

/** The decoded text of each encoded file in `write_files`. Not masked. */
export function fileSections(desired: UserData, live: UserData): Section[] {
  const sides = [desired, live].map(({ parts }) => encodedFiles(parts));
  const isPrivate = privateFiles([...desired.parts, ...live.parts], sides.flat());
  const pathOf = ({ fields }: EncodedFile) => String(fields.path);
  // The key is quoted, so that a path such as `constructor` names no property that every object has.
  const [wanted, found] = sides.map((files) => groupBy(files, (file) => `"${pathOf(file)}"`));
  const textOf = (files: EncodedFile[]) => files.map(({ text }) => text.replace(/[^\n]$/, '$&\n')).join('');
  return uniq(sides.flat().map(pathOf)).map((path) => {
    const [after, before] = [wanted?.[`"${path}"`] ?? [], found?.[`"${path}"`] ?? []];
    const versions = [...after, ...before];
    const hides = versions.some(isPrivate) ? () => true : hiddenLines(versions);
    return {
      label: `file ${mask(path)
        .replace(/[^\w ./@[\]-]/g, '?')
        .slice(0, 80)}, decoded`,
      desired: textOf(after),
      live: textOf(before),
      hides,
      secrets: versions.map(({ text }) => text.trim()).filter((text) => /^\S+$/.test(text) && hides(text)),
    };
  });
}

/** A script is shown as it is saved, so that converted line endings do not drown the real change. */
function partText(part: Part | undefined): string {
  if (!part) return '';
  if (part.content.length > 0 && (!part.text || part.text.includes('\0'))) return notShown(part.content);
  // Ignition is usually generated as one long line.
  if (part.kind === 'ignition' && part.canonical) return `${JSON.stringify(part.value, null, 2)}\n`;
  if (part.kind === 'cloud-config' || part.kind === 'jinja') return part.text.replaceAll('\r\n', '\n');
  return isExecutable(part.kind) && part.kind !== 'boothook' ? readable(part.content) : part.text;
}

function wholeText({ bytes, text, format, parts, fallback }: UserData): string {
  if (format === 'empty') return '';
  if (format === 'mime' || format === 'archive') return parts.map(partText).join('\n');
  // Quoted-printable can split a secret from its name, where the mask cannot follow.
  const unreadable =
    !text || text.includes('\0') || /quoted-printable/i.test(text) || fallback?.rule === 'over-limit';
  if (unreadable) return notShown(bytes);
  // One bare word that no agent runs may well be a password.
  return fallback && /^[^\s#<]+$/.test(text.trim()) ? `${MASK}\n` : text;
}

/** The parts in order, for a change that is only in their order, names or types. */
function listing({ parts }: UserData): string {
  const line = (part: Part) => {
    const merge = part.mergeType ? `, Merge-Type ${part.mergeType.replace(/\s+/g, ' ')}` : '';
    const index = part.launchIndex ? `, Launch-Index ${part.launchIndex.replace(/\s+/g, ' ')}` : '';
    return `${partLabel(part, true)}, ${part.content.length} bytes${merge}${index}\n`;
  };
  return parts.map(line).join('');
}
