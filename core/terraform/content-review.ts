import { once } from 'es-toolkit';
import { decode } from '../userdata/decode.ts';
import { diff } from '../userdata/diff.ts';
import { lint, type Problem } from '../userdata/lint.ts';
import { timing } from '../userdata/timing.ts';
import type { UserData } from '../userdata/types.ts';
import { type Content, contentAttributes, contentByHash, currentContent, plannedContent } from './content.ts';
import { nodeGroupProblems } from './node-groups.ts';
import type { Plan, Resource } from './plan.ts';
import type { RelatedResources } from './related-resources.ts';
import { isNodeGroup, isSensitive } from './resource.ts';
import { holdsSecret, labelledSensitive, secretsOf } from './secrets.ts';
import type { ContentReview } from './types.ts';

/** Gives `undefined` when the resource's content stays the same. */
export type ContentReviewer = (resource: Resource) => Promise<ContentReview | undefined>;

export interface ReviewOptions {
  /** Bounds how much user data is diffed and linted. */
  workLimit?: number;
  /** Lint rules to leave out. */
  ignored?: ReadonlySet<string>;
  /** The addresses of resources whose user data is sensitive, though the plan may not mark it. */
  sensitive?: ReadonlySet<string>;
  /** User data that the code gives, for a plan that holds only its hash. */
  rendered?: Uint8Array[];
}

/**
 * A few seconds of diffing and linting, in the units of `workIn`: enough for 150 different cloud-configs
 * of 3 KB. Counted rather than timed, so that one plan always gives one report.
 */
const WORK_LIMIT = 5_000_000;

/** The work of reviewing one user data: a fixed cost, plus the characters, which cost about five times as much where they are parsed. */
function workIn({ text, parts }: UserData): number {
  return 1500 + text.length * (parts.some(({ value }) => value !== undefined) ? 5 : 1);
}

/** A problem of sensitive content, without its message, which may name a key or a part of it. */
const withoutDetail = ({ rule, severity }: Problem): Problem => ({
  rule,
  severity,
  message: 'The details are hidden because the content is sensitive.',
  fix: 'Run "userdata-drift lint" on the rendered content.',
});

function lintFor(resource: Resource, data: UserData): Problem[] {
  if (data.format === 'empty') return [];
  // A published object may be a thin bootstrap's script, which has no size limit.
  return lint(data, { sizeLimit: resource.type !== 'aws_s3_object' });
}

/** Reviews the content of the plan's resources. Hosts that share a script share the work. */
export function contentReviewer(
  plan: Plan,
  related: RelatedResources,
  { workLimit = WORK_LIMIT, ignored, sensitive, rendered }: ReviewOptions,
): ContentReviewer {
  const secrets = once(() => secretsOf(plan));
  const sidesOf = ({ change }: Resource) => [change.before, change.after];
  const isLabelled = labelledSensitive(plan.resource_changes.flatMap(sidesOf));
  const knownContent = once(() => contentByHash(plan, rendered));
  const reviews = new Map<string, ContentReview>();
  /** How each planned content is packaged, by SHA-1. */
  const packagings = new Map<string | undefined, Pick<UserData, 'format' | 'gzip'>>();
  let work = 0;

  async function read(content: Content | undefined): Promise<UserData | undefined> {
    const bytes = content && (content.bytes ?? knownContent().get(content.sha1)?.bytes);
    const data = bytes && (await decode(bytes));
    if (data) work += workIn(data);
    return data;
  }

  async function review(resource: Resource, isMarked: boolean, before: Content, after?: Content) {
    const current = await read(before);
    const planned = await read(after);
    const isSecret = isMarked || [current, planned].some((data) => data && holdsSecret(data, secrets()));

    const result: ContentReview = { diff: '', problems: planned ? lintFor(resource, planned) : [] };
    if (planned) {
      result.timing = timing(planned);
      packagings.set(after?.sha1, { format: planned.format, gzip: planned.gzip });
    }
    if (current && planned) {
      const comparison = diff(planned, current);
      result.verdict = comparison.verdict;
      result.diff = comparison.diff;
      if (comparison.verdict === 'different') result.reasons = comparison.reasons;
    } else {
      result.withheld = after ? 'hashed' : 'unknown';
    }
    if (!isSecret || !after) return result;
    return {
      ...result,
      reasons: undefined,
      diff: '',
      withheld: 'sensitive' as const,
      problems: result.problems.map(withoutDetail),
    };
  }

  return async (resource) => {
    const before = currentContent(resource);
    const after = plannedContent(resource, plan);
    if (after && after.sha1 === before.sha1) return undefined;
    const isMarked =
      sensitive?.has(resource.address) ||
      sidesOf(resource).some(isLabelled) ||
      contentAttributes(resource).some((name) => isSensitive(resource, name));
    const key = [resource.type, isMarked, before.sha1, after?.sha1].join();
    if (work > workLimit && !reviews.has(key)) return { diff: '', problems: [], withheld: 'skipped' };
    const result = reviews.get(key) ?? (await review(resource, isMarked, before, after));
    reviews.set(key, result);
    const packaging = packagings.get(after?.sha1);
    const nodeGroups = related
      .usersOf(resource)
      .map(({ group }) => group)
      .filter(isNodeGroup);
    const problems = [
      ...(packaging ? nodeGroupProblems(resource, nodeGroups, packaging) : []),
      ...result.problems,
    ];
    return { ...result, problems: problems.filter(({ rule }) => !ignored?.has(rule)) };
  };
}
