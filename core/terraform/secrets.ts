// The values that Terraform marks sensitive. A value loses its mark when it passes through a data source such as
// `cloudinit_config`, so user data is also searched for the values themselves.
import { omit, uniq } from 'es-toolkit';
import { BUCKET_PREFIXES } from '../model/deployment.ts';
import { TAGS } from '../model/tags.ts';
import { encodedFiles } from '../userdata/encoded-files.ts';
import type { UserData } from '../userdata/types.ts';
import type { Attributes, Plan } from './plan.ts';
import { USER_DATA_ATTRIBUTES, valueAt } from './resource.ts';

/** Shorter values, such as "1" or "true", would turn up in any script by chance. */
const MIN_SECRET_LENGTH = 6;

export function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** The strings of `value` at the places where `marks`, which mirrors its shape, has `true`. */
export function markedStrings(value: unknown, marks: unknown): string[] {
  if (marks === true) return stringsIn(value);
  if (typeof marks !== 'object' || marks === null) return [];
  return Object.entries(marks).flatMap(([key, inner]) => markedStrings(Object(value)[key], inner));
}

/** What to search user data for. A variable's lines count one by one, since a template may indent them. */
export function toSecrets(variableValues: unknown[], marked: string[]): string[] {
  const lines = stringsIn(variableValues).flatMap((value) => value.split('\n'));
  const secrets = [...lines, ...marked].map((value) => value.trim());
  return uniq(secrets).filter(({ length }) => length >= MIN_SECRET_LENGTH);
}

/** Marked user data is left out: its own mark withholds it, and says nothing of another resource with the same script. */
const markedInResource = (values: unknown, marks: unknown): string[] =>
  markedStrings(omit<Attributes, string>(Object(values), USER_DATA_ATTRIBUTES), marks);

function markedInState(module: unknown): string[] {
  const listAt = (name: string): unknown[] => Object.values(valueAt(module, name) ?? {});
  const own = listAt('resources').flatMap((resource) =>
    markedInResource(valueAt(resource, 'values'), valueAt(resource, 'sensitive_values')),
  );
  return [...own, ...listAt('child_modules').flatMap(markedInState)];
}

/** The sensitive root variables of a plan, and the marked attributes of its resources and data sources. */
export function secretsOf(plan: Plan): string[] {
  const variableValues = Object.entries(plan.variables ?? {})
    .filter(([name]) => valueAt(plan.configuration, `root_module.variables.${name}.sensitive`) === true)
    .map(([, { value }]) => value);
  return toSecrets(variableValues, [
    ...markedInState(valueAt(plan.prior_state, 'values.root_module')),
    ...plan.resource_changes.flatMap(({ change }) => markedInResource(change.after, change.after_sensitive)),
  ]);
}

/**
 * Given the attributes of every resource, tells whether those of one are a version that the module labels sensitive,
 * or are an instance's that follows one. The module's `sensitive` input puts no mark on anything.
 */
export function labelledSensitive(everyResource: unknown[]): (attributes: unknown) => boolean {
  const labelled = everyResource.filter((each) => valueAt(each, 'metadata.sensitive') === 'true');
  const keys = new Set(labelled.flatMap((each) => valueAt(each, 'key') ?? []));
  return (attributes) =>
    keys.has(
      valueAt(attributes, 'key') ?? BUCKET_PREFIXES.desired + valueAt(attributes, `tags.${TAGS.desired}`),
    );
}

/** The text of user data and of everything packed in it. */
export const textsOf = (data: UserData): string[] => [
  data.text,
  ...data.parts.map((part) => part.text),
  ...encodedFiles(data.parts).map((file) => file.text),
  ...(data.inner ? textsOf(data.inner) : []),
];

export const holdsSecret = (data: UserData, secrets: string[]): boolean =>
  textsOf(data).some((text) => secrets.some((secret) => text.includes(secret)));
