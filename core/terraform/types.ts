import type { Problem } from '../userdata/lint.ts';
import type { Timing } from '../userdata/timing.ts';
import type { Likeness } from '../userdata/types.ts';

export const EFFECTS = ['restart', 'replace', 'destroy', 'new-template-version'] as const;
export type PlanEffect = (typeof EFFECTS)[number];

export interface Fix {
  text: string;
  /** HCL or a command, to paste. */
  code?: string;
}

/** What a plan does to one piece of user data. */
export interface ContentReview {
  /** Missing when the plan does not show both sides. */
  verdict?: Likeness;
  /** What differs, in words. A diff cannot show a changed secret or an invisible character. */
  reasons?: string[];
  /** Masked. `-` is the current content and `+` the planned. */
  diff: string;
  /** Why there is no diff. */
  withheld?: 'sensitive' | 'unknown' | 'hashed' | 'skipped';
  /** When the planned content runs, if the plan shows it. */
  timing?: Timing;
  /** The lint of the planned content. */
  problems: Problem[];
}

/** Whether the plan does not show the new content, or there was too much to lint. */
export const isUnlinted = ({ timing }: ContentReview): boolean => timing === undefined;

export const hasLintError = ({ problems }: ContentReview): boolean =>
  problems.some(({ severity }) => severity === 'error');

/** The user data that the plan applies. That of an `outdated` note is what it does not apply. */
export const contentReviews = ({ changes, notes }: Review): ContentReview[] =>
  [...changes, ...notes.filter(({ kind }) => kind !== 'outdated')].flatMap(({ content }) => content ?? []);

export interface Explanation {
  /** Attribute names, and Terraform's `action_reason`. */
  causes: string[];
  summary: string;
  consequences: string[];
  fixes: Fix[];
}

/** Something that disturbs an instance, a template or a group. */
export interface ResourceChange extends Explanation {
  address: string;
  effect: PlanEffect;
  id?: string;
  previousAddress?: string;
  /** Set for a replacement. */
  createBeforeDestroy?: boolean;
  content?: ContentReview;
}

/** Something worth knowing that disturbs nothing. */
export interface PlanNote {
  address: string;
  kind: 'publish' | 'create' | 'forget' | 'changed-outside' | 'node-group' | 'outdated' | 'unknown';
  /** For `outdated` and `unknown`: the instance. */
  id?: string;
  summary: string;
  content?: ContentReview;
  fixes?: Fix[];
}

export interface Review {
  changes: ResourceChange[];
  notes: PlanNote[];
  /** False when Terraform says that it left resources out, as with `-target`. */
  complete: boolean;
  /** Set by `--terraform`: which of the state's instances could be compared with the code. */
  codeCompared?: 'all' | 'some';
}
