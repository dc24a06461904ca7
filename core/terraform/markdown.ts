import { describeLeftBehind, entriesOf, headline, type ReportEntry } from './report.ts';
import type { Review } from './types.ts';

/** GitHub refuses a comment of more than 65,536 characters. The rest is room for what a CI job adds. */
const BUDGET = 60_000;

/** Keeps prose from becoming markup or a mention. An underscore inside a word is already plain. */
const prose = (text: string) =>
  text
    .replace(/[\\`*[\]<>|~$&#]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&')
    .replaceAll('@', '@&#8203;')
    .replace(/[\r\n]+/g, ' ');

/** More backticks in a row than the text has, so that it cannot close its own quoting. */
function backticksAround(text: string, least: number): string {
  const runs = text.match(/`+/g) ?? [];
  return '`'.repeat(runs.reduce((most, run) => Math.max(most, run.length + 1), least));
}

function inlineCode(text: string): string {
  const ticks = backticksAround(text, 1);
  return ticks + text.replace(/[\r\n]+/g, ' ') + ticks;
}

function codeBlock(text: string, language: string): string {
  const fence = backticksAround(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

const row = ({ address, label, summary }: ReportEntry) =>
  `| ${inlineCode(address).replaceAll('|', '\\|')} | **${label}** | ${prose(summary)} |`;

/** `firstWith` gives, for each diff, the address of the entry that shows it. */
function section(
  { address, label, facts, diff, fixes }: ReportEntry,
  firstWith: Map<string, string>,
): string {
  const first = firstWith.get(diff) ?? address;
  const blocks = [
    `#### ${inlineCode(address)}: ${label}`,
    facts.map((fact) => `- ${prose(fact)}`).join('\n'),
    diff && (first === address ? codeBlock(diff, 'diff') : `The same diff as for ${inlineCode(first)}.`),
    ...fixes.flatMap(({ text, code }) => [
      prose(text),
      code && codeBlock(code, /^(terraform|aws) /.test(code) ? 'sh' : 'hcl'),
    ]),
  ].filter(Boolean);
  return blocks.length > 1 ? blocks.join('\n\n') : '';
}

/** Renders entries for as long as they fit, and counts the rest. */
function fit(entries: ReportEntry[], render: (entry: ReportEntry) => string, budget: number) {
  const texts: string[] = [];
  let used = 0;
  for (const entry of entries) {
    const text = render(entry);
    used += text.length + 2;
    if (used > budget) break;
    texts.push(text);
  }
  const left = entries.length - texts.length;
  return {
    texts,
    more: left > 0 ? `${left} more did not fit. The text and JSON reports have them all.` : '',
  };
}

const paragraphs = (texts: string[]) => texts.filter(Boolean).join('\n\n');

const WORST_FIRST = ['destroy', 'replace', 'restart', 'new-template-version'];

/** A pull request comment: a table, then the details, folded. `clean` is applied to each piece before it is measured. */
export function toMarkdown(review: Review, clean: (text: string) => string): string {
  const title = `### What this plan does to EC2 instances\n\n${headline(review)}\n\n${prose(describeLeftBehind(review))}`;
  const rank = ({ label }: ReportEntry) =>
    WORST_FIRST.includes(label) ? WORST_FIRST.indexOf(label) : WORST_FIRST.length;
  const entries = entriesOf(review).sort((a, b) => rank(a) - rank(b));
  if (entries.length === 0) return title;

  const rows = fit(entries, (entry) => clean(row(entry)), BUDGET / 2);
  const table = ['| Resource | Effect | Why |', '|---|---|---|', ...rows.texts].join('\n');
  const firstWith = new Map(entries.toReversed().map(({ diff, address }) => [diff, address]));
  const sections = fit(entries, (entry) => clean(section(entry, firstWith)), BUDGET - table.length);
  const details = paragraphs([...sections.texts, sections.more]);
  const folded =
    details && paragraphs(['<details><summary>Details and fixes</summary>', details, '</details>']);
  return paragraphs([title, table, rows.more, folded]);
}
