import { spanToHide } from './harmless-values.ts';
import { type IndentedLine, nestedEnd, startsText, toEntries, valueSpan } from './indented-lines.ts';
import { describesSecret, secrecy } from './names.ts';
import { BY_NAME, type Span, wholeLine } from './span.ts';

/** A template's expression, or cloud-init's request for a random password. */
const FILLED_IN_LATER = /\$\{|\{\{|:R(?:ANDOM)?$/;

const isSecret = ({ key = '' }: IndentedLine) => secrecy(key) === 'secret';

/** In Ignition and Butane, `passwd` is the section of users and groups. */
const isUserSection = ({ key }: IndentedLine, first?: IndentedLine) =>
  key === 'passwd' && /^(?:users|groups)$/.test(first?.key ?? '');

/** Finds all that is indented under a key such as `password:` or `chpasswd:`. Nested keys stay readable. */
export function nestedSecrets(text: string): Span[] {
  const entries = toEntries(text);
  // With `password: *shared`, the secret stands wherever `&shared` does.
  const aliases = new Set(entries.filter(isSecret).map(({ value }) => /^\*([\w-]+)/.exec(value)?.[1]));
  let covered = 0;
  return entries.flatMap((parent, index) => {
    const isAnchor = aliases.has(/^&([\w-]+)/.exec(parent.value)?.[1] ?? '');
    if (index < covered || !(isAnchor || isSecret(parent)) || isUserSection(parent, entries[index + 1]))
      return [];
    covered = nestedEnd(entries, index);
    const nested = childSecrets(text, parent, entries.slice(index + 1, covered));
    return isAnchor ? [valueSpan(parent), ...nested] : nested;
  });
}

function childSecrets(text: string, parent: IndentedLine, children: IndentedLine[]): Span[] {
  const kind = startsText(parent) || parent.key === 'chpasswd' ? BY_NAME : undefined;
  const opensMapping = /^(?:[{[(]|&\S+)?\s*$|^#/.test(parent.value);
  /** Lines indented further than this are text, whatever they look like. */
  let textColumn = opensMapping ? Infinity : parent.column;
  return children.flatMap((child) => {
    if (child.column > textColumn) {
      return { ...wholeLine(child), kind: FILLED_IN_LATER.test(child.text) ? undefined : kind };
    }
    textColumn = child.key && startsText(child) ? child.column : Infinity;
    // Each user of `chpasswd` names its `password`, which is found by that name.
    if (parent.key === 'chpasswd' && child.value.startsWith('{name:')) return [];
    if (startsText(child) || describesSecret(child.key ?? '')) return [];
    return spanToHide(text, valueSpan(child), 'secret', kind);
  });
}
