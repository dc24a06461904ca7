import { isEqual, isPlainObject, uniq } from 'es-toolkit';
import type { Attributes, Plan, Resource } from './plan.ts';

export type PlanSide = 'before' | 'after';

export const USER_DATA_ATTRIBUTES = ['user_data', 'user_data_base64'];

export const isInstance = ({ type }: Pick<Resource, 'type'>) =>
  ['aws_instance', 'aws_spot_instance_request'].includes(type);

export const isTemplate = ({ type }: Resource) =>
  ['aws_launch_template', 'aws_launch_configuration'].includes(type);

export const isGroup = ({ type }: Resource) => type === 'aws_autoscaling_group';

export const isNodeGroup = ({ type }: Resource) => type === 'aws_eks_node_group';

export const does = ({ change }: Resource, action: string) => change.actions.includes(action);

export const isNew = ({ change }: Resource) => change.actions.join() === 'create';

/** Follows a dotted path such as `launch_template.0.version`. */
export function valueAt(root: unknown, path: string): unknown {
  const step = (value: unknown, key: string) =>
    typeof value === 'object' && value !== null ? (value as Attributes)[key] : undefined;
  return path.split('.').reduce(step, root);
}

function hasMark(marks: unknown): boolean {
  if (typeof marks !== 'object' || marks === null) return marks === true;
  return Object.values(marks).some(hasMark);
}

/** Whether the value at the path, something around it or something in it is marked. */
export function isMarked(marks: unknown, path: string): boolean {
  const step = (inner: unknown, key: string) => (inner === true ? true : valueAt(inner, key));
  return hasMark(path.split('.').reduce(step, marks));
}

export const isUnknown = ({ change }: Resource, path: string) => isMarked(change.after_unknown, path);

/** A mark on either side hides both: the old value of a secret is usually a secret too. */
export const isSensitive = ({ change }: Resource, path: string) =>
  isMarked(change.before_sensitive, path) || isMarked(change.after_sensitive, path);

/** The provider writes "not set" in several ways. */
const isUnset = (value: unknown) => [undefined, null, '', [], {}].some((unset) => isEqual(value, unset));

export function isChanged(resource: Resource, path: string): boolean {
  if (isUnknown(resource, path)) return true;
  const before = valueAt(resource.change.before, path);
  const after = valueAt(resource.change.after, path);
  return !isEqual(before, after) && !(isUnset(before) && isUnset(after));
}

export function changedAttributes(resource: Resource): string[] {
  const sides = [resource.change.before, resource.change.after, resource.change.after_unknown];
  const names = uniq(sides.flatMap((side) => (isPlainObject(side) ? Object.keys(side) : [])));
  return names.filter((name) => isChanged(resource, name)).sort();
}

/** A value for a message. Every value that is printed comes through here, so none is sensitive. */
export function shown(resource: Resource, side: PlanSide, path: string): string | undefined {
  if (side === 'after' && isUnknown(resource, path)) return '(known after apply)';
  const value = valueAt(resource.change[side], path);
  if (isUnset(value) || typeof value === 'object') return undefined;
  return isSensitive(resource, path) ? '(sensitive)' : String(value);
}

/** Such as " from t3.micro to t3.large". Empty where the values are not for showing. */
export function fromTo(resource: Resource, path: string): string {
  const before = shown(resource, 'before', path);
  if (!before || USER_DATA_ATTRIBUTES.includes(path) || isSensitive(resource, path)) return '';
  return ` from ${before} to ${shown(resource, 'after', path) ?? 'nothing'}`;
}

export const describeChanges = (resource: Resource, paths: string[]) =>
  listOf(paths.map((path) => path + fromTo(resource, path)));

export const idOf = (resource: Resource) =>
  shown(resource, 'before', 'spot_instance_id') ?? shown(resource, 'before', 'id');

export const isStopped = ({ change }: Resource) =>
  ['stopped', 'stopping'].includes(String(change.before?.instance_state));

/** The address of the block that declares the resource: no `count` or `for_each` keys. */
export const blockOf = ({ address }: Pick<Resource, 'address'>) =>
  address.replace(/\[(\d+|"(\\.|[^"\\])*")\]/g, '');

/** The expressions in the resource's block, if the plan holds its configuration. */
export function expressionsOf({ configuration }: Plan, resource: Resource): unknown {
  const steps = blockOf(resource).split('.');
  let module = configuration?.root_module;
  while (steps.length > 2) module = valueAt(module, `module_calls.${steps.splice(0, 2)[1]}.module`);
  const blocks = valueAt(module, 'resources');
  const block = Array.isArray(blocks) && blocks.find((one) => valueAt(one, 'address') === steps.join('.'));
  return block ? (valueAt(block, 'expressions') ?? {}) : undefined;
}

const LIST = new Intl.ListFormat('en-GB');

export const listOf = (items: string[]) => LIST.format(items);
