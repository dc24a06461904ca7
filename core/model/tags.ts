export const TAG_PREFIX = 'userdata-drift:';

export const TAGS = {
  desired: `${TAG_PREFIX}desired`,
  script: `${TAG_PREFIX}script`,
  image: `${TAG_PREFIX}image`,
  allow: `${TAG_PREFIX}allow`,
} as const;

export type Tags = Record<string, string>;

/** Tag keys and the values that each may have. `*` is any value. */
export type TagSelector = Record<string, string | string[]>;

/** Values of the allow tag. Each level includes those before it. */
export const ALLOW_LEVELS = ['run', 'restart', 'replace'] as const;
export type AllowLevel = (typeof ALLOW_LEVELS)[number];

/** The tag values that permit `level`. IAM compares them exactly, and so do we. */
export function levelsAllowing(level: AllowLevel): string[] {
  return ALLOW_LEVELS.slice(ALLOW_LEVELS.indexOf(level));
}

export function allows(tags: Tags, level: AllowLevel): boolean {
  return levelsAllowing(level).includes(tags[TAGS.allow] ?? '');
}

function hasTag(tags: Tags, [key, wanted]: [string, string | string[]]): boolean {
  return Object.hasOwn(tags, key) && [wanted].flat().some((value) => value === '*' || value === tags[key]);
}

export function matchesAll(tags: Tags, selector: TagSelector): boolean {
  return Object.entries(selector).every((entry) => hasTag(tags, entry));
}

export function matchesAny(tags: Tags, selector: TagSelector): boolean {
  return Object.entries(selector).some((entry) => hasTag(tags, entry));
}

export function ourTags(tags: Tags): Tags {
  return Object.fromEntries(Object.entries(tags).filter(([key]) => key.startsWith(TAG_PREFIX)));
}
