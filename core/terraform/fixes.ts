import type { Resource } from './plan.ts';
import { blockOf, USER_DATA_ATTRIBUTES } from './resource.ts';
import type { Fix } from './types.ts';

/** HCL to add to the resource's block. */
export const inBlock = (resource: Resource, ...lines: string[]) =>
  [`# in ${blockOf(resource)}`, ...lines].join('\n');

export const lifecycle = (resource: Resource, setting: string) =>
  inBlock(resource, 'lifecycle {', `  ${setting}`, '}');

export const ignoring = (resource: Resource, attributes: string[]) =>
  lifecycle(resource, `ignore_changes = [${attributes.join(', ')}]`);

export const ignoreUserData = (resource: Resource): Fix => ({
  text: 'To leave the instance alone, ignore the user data. "scan --terraform" and "publish --terraform" still report the difference:',
  code: ignoring(resource, USER_DATA_ATTRIBUTES),
});

export const preventDestroy = (resource: Resource): Fix => ({
  text: 'To make such a plan fail, set prevent_destroy. It guards only while the resource block is in the configuration:',
  code: lifecycle(resource, 'prevent_destroy = true'),
});
