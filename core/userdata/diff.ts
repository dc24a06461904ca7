import { changedKeys } from './changed-keys.ts';
import { type Comparison, compare } from './compare.ts';
import { innermost } from './decode.ts';
import { isEncodedFile } from './encoded-files.ts';
import { hunks } from './hunks.ts';
import { MASK, maskTogether } from './mask.ts';
import { pairParts } from './pairing.ts';
import { parsedSecrets } from './secrets/parsed.ts';
import { fileSections, type Section, toSections } from './sections.ts';
import type { Part, UserData } from './types.ts';
import { asList, asMapping, canonical } from './values.ts';

export interface Diff extends Comparison {
  /** Masked unified text: `-` is live and `+` is desired. Empty unless some decoded text differs. */
  diff: string;
  /** Dotted paths in cloud-config and other structured formats, such as `runcmd` or `ntp.servers`. */
  changedKeys: string[];
  /** Whether all that changed is hidden by the mask. It is still drift. */
  secretsOnly: boolean;
  added: number;
  removed: number;
}

/** A section that differs, ready to show. */
interface ChangedSection {
  label: string;
  lines: string[];
  /** Whether the two sides look the same once masked. */
  hidden: boolean;
  /** Whether what is hidden may be a command. */
  suspect: boolean;
}

const SECRETS_ONLY = 'Only a secret or another masked value changed. That is still drift.';
const ENCODED_FILE =
  'The encoded content of a file in write_files changed. It is masked, and any text in it is shown decoded.';
const HIDDEN_COMMAND = 'The masked text that changed may hold a command. Read it at its source.';

/** The shell operators in a text. If they change, more than a secret has changed, even where the mask hides it. */
const commandSyntax = (text: string) => text.match(/\$\(|`|&&|[;|] /g)?.join();
const RUNS_ENCODED = /^[-+].*(?:base64 +-[-dD]\w{0,6} ?\| ?(?:sudo )?(?:ba)?sh\b|\s-enc(?:odedcommand)? )/i;

/** Compares first, then masks what it shows. */
export function diff(desired: UserData, live: UserData): Diff {
  const { verdict, reasons } = compare(desired, live);
  if (verdict !== 'different') {
    return { verdict, reasons, diff: '', changedKeys: [], secretsOnly: false, added: 0, removed: 0 };
  }
  const sides = [innermost(desired), innermost(live)] as const;
  const pairs = pairParts(sides[0].parts, sides[1].parts);
  const documents = sides.flatMap(({ parts }) => parts.flatMap((part) => part.sampleRenderings ?? part));
  const secrets = documents.flatMap(({ value }) => parsedSecrets(value));
  const changes = maskedChanges([...toSections(...sides, pairs), ...fileSections(...sides)], secrets);

  const encodedChanged = pairs.some(
    (pair) => pair.desired && pair.live && encodedContents(pair.desired) !== encodedContents(pair.live),
  );
  const comparable = !desired.fallback && !live.fallback && outline(desired) === outline(live);
  const onlyHidden = changes.length > 0 && changes.every(({ hidden, suspect }) => hidden && !suspect);
  const secretsOnly = comparable && !encodedChanged && onlyHidden;
  const count = (sign: string) =>
    changes.flatMap(({ lines }) => lines).filter((line) => line.startsWith(sign)).length;
  return {
    verdict,
    reasons: [
      ...reasons,
      ...(encodedChanged ? [ENCODED_FILE] : []),
      ...(changes.some(({ suspect }) => suspect) ? [HIDDEN_COMMAND] : []),
      ...(secretsOnly ? [SECRETS_ONLY] : []),
    ],
    diff: changes
      .flatMap(({ label, lines }) => [`--- live${label}`, `+++ desired${label}`, ...lines])
      .join('\n'),
    changedKeys: [...new Set(pairs.flatMap(changedKeys))],
    secretsOnly,
    added: count('+'),
    removed: count('-'),
  };
}

function maskedChanges(sections: Section[], secrets: string[]): ChangedSection[] {
  const texts = sections.flatMap(({ live, desired }) => [live, desired]);
  const masked = maskTogether(texts, [...secrets, ...sections.flatMap((section) => section.secrets ?? [])]);
  return sections.flatMap(({ label, live, desired, hides }, index) => {
    if (live === desired) return [];
    const [before = '', after = ''] = masked
      .slice(index * 2, index * 2 + 2)
      .map((text) =>
        hides ? text.replace(/[^\r\n]+/g, (line) => (line.trim() && hides(line) ? MASK : line)) : text,
      );
    const lines = hunks({ raw: live, masked: before }, { raw: desired, masked: after });
    const hidden = before === after;
    const mayBeCommand =
      commandSyntax(live) !== commandSyntax(desired) || lines.some((line) => RUNS_ENCODED.test(line));
    return { label: label && ` (${label})`, lines, hidden, suspect: hidden && mayBeCommand };
  });
}

/** The kinds, names and headers of the parts, without their content. */
function outline({ parts }: UserData): string {
  return JSON.stringify(
    parts.map((part) => [part.kind, part.filename, part.mergeType, part.launchIndex, part.fault?.rule]),
  );
}

function encodedContents(part: Part): string {
  const files = asList(asMapping(part.value).write_files).map(asMapping).filter(isEncodedFile);
  return canonical(files.map((file) => file.content ?? null));
}
