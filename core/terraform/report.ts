import { compact, countBy } from 'es-toolkit';
import { counted } from '../model/plural.ts';
import type { Problem } from '../userdata/lint.ts';
import {
  type ContentReview,
  contentReviews,
  EFFECTS,
  hasLintError,
  isUnlinted,
  type PlanNote,
  type ResourceChange,
  type Review,
} from './types.ts';

const WITHHELD = {
  sensitive: 'The user data is sensitive, so it is not shown.',
  unknown: 'The new user data is not known until apply, so it cannot be compared or linted.',
  hashed: 'The plan holds only a SHA-1 hash of the old or the new user data, so there is no diff.',
  skipped: 'The plan has too much different user data, so this was not compared or linted. Add --full.',
};

const COUNTED = {
  restart: ['restart', 'restarts'],
  replace: ['replacement', 'replacements'],
  destroy: ['destroy', 'destroys'],
  'new-template-version': ['new template version', 'new template versions'],
};

/** One line for the whole plan, such as "2 restarts, 1 replacement." */
export function headline(review: Review): string {
  const { changes, complete } = review;
  const counts = countBy(changes, ({ effect }) => effect);
  const parts = EFFECTS.filter((effect) => counts[effect]).map(
    (effect) => `${counts[effect]} ${COUNTED[effect][counts[effect] === 1 ? 0 : 1]}`,
  );
  const contents = contentReviews(review);
  const [broken, unlinted] = [contents.filter(hasLintError).length, contents.filter(isUnlinted).length];
  const sentences = compact([
    parts.join(', '),
    broken > 0 && `Lint errors in the user data of ${counted(broken, 'resource')}`,
    unlinted > 0 && `The new user data of ${counted(unlinted, 'resource')} could not be linted`,
  ]);
  const line =
    sentences.join('. ') || 'No instance is restarted, replaced or destroyed, and no template changes';
  return complete ? `${line}.` : `${line}. The plan is partial, so a later one may do more.`;
}

/** What the review knows of instances under `ignore_changes`, whose new user data no plan shows. */
export function describeLeftBehind({ notes, codeCompared }: Review): string {
  if (!codeCompared) {
    return 'A plan cannot see under ignore_changes. Add --terraform DIR to name the instances that it leaves behind the code.';
  }
  const count = notes.filter(({ kind }) => kind === 'outdated').length;
  const rest = codeCompared === 'some' ? ' Some could not be compared with it.' : '';
  return `${counted(count, 'instance')} left behind the code.${rest}`;
}

/** Says what differs in the content, or why there is no diff. */
function describeContent(content: ContentReview | undefined): string[] {
  if (content?.withheld === 'hashed' && isUnlinted(content)) {
    return [
      'The plan holds only a SHA-1 hash of the new user data, so it could not be linted, and there is no diff.',
    ];
  }
  if (content?.withheld) return [WITHHELD[content.withheld]];
  return content?.verdict === 'equivalent'
    ? ['The user data differs only in form.']
    : (content?.reasons ?? []);
}

export function describeProblem({ severity, rule, part, line, message, fix }: Problem): string {
  const where = compact([rule, part, line && `line ${line}`]).join(', ');
  return `Lint ${severity} (${where}): ${message} ${fix}`;
}

/** A change or a note, as the text and Markdown reports show it. */
export interface ReportEntry {
  address: string;
  label: ResourceChange['effect'] | PlanNote['kind'];
  summary: string;
  facts: string[];
  diff: string;
  fixes: ResourceChange['fixes'];
}

export function entriesOf({ changes, notes }: Review): ReportEntry[] {
  const entry = ({ address, summary, content }: ResourceChange | PlanNote, consequences: string[]) => ({
    address,
    summary,
    facts: [
      ...consequences,
      ...describeContent(content),
      ...(content?.problems ?? []).filter(({ severity }) => severity !== 'note').map(describeProblem),
    ],
    diff: content?.diff.trimEnd() ?? '',
  });
  return [
    ...changes.map((change) => ({
      ...entry(change, change.consequences),
      label: change.effect,
      fixes: change.fixes,
    })),
    ...notes.map((note) => ({ ...entry(note, []), label: note.kind, fixes: note.fixes ?? [] })),
  ];
}

/** The `--json` document. */
export function toJson({ changes, notes, complete, codeCompared }: Review) {
  const flatten = <Item extends ResourceChange | PlanNote>({ content, ...item }: Item) => ({
    ...item,
    ...content,
  });
  const adviceOf = ({ fixes }: ResourceChange) =>
    fixes.flatMap(({ text, code }) => compact([text, code])).join('\n');
  return {
    changes: changes.map((change) => ({ ...flatten(change), advice: adviceOf(change) })),
    notes: notes.map(flatten),
    complete,
    codeCompared,
  };
}
