import { mapValues } from 'es-toolkit';
import { isInstance } from '../resource.ts';
import { argumentOf, type Declaration, lifecycleOf, type Module } from './configuration.ts';
import type { Body } from './hcl.ts';

/*
 * Under ignore_changes a plan holds a resource's old arguments. A probe is a block, added beside the resource in a
 * scratch copy, that repeats the text of those arguments, so that the plan shows what they evaluate to.
 */

/** The arguments to repeat: `true` for a value, and another shape for a nested block. */
interface ProbeShape {
  [name: string]: true | ProbeShape;
}

const USER_DATA: ProbeShape = { user_data: true, user_data_base64: true };
const TEMPLATE: ProbeShape = { id: true, name: true, version: true };
const SPECIFICATION: ProbeShape = {
  launch_template_specification: { launch_template_id: true, launch_template_name: true, version: true },
};

const SHAPES: Record<string, ProbeShape> = {
  aws_instance: { ...USER_DATA, launch_template: TEMPLATE },
  aws_spot_instance_request: { ...USER_DATA, launch_template: TEMPLATE },
  aws_launch_template: { user_data: true },
  aws_launch_configuration: USER_DATA,
  aws_autoscaling_group: {
    launch_configuration: true,
    launch_template: TEMPLATE,
    mixed_instances_policy: {
      launch_template: { ...SPECIFICATION, override: { instance_type: true, ...SPECIFICATION } },
    },
  },
};

/**
 * A built-in data source that takes any value, as `defaults`. A resource would do too, but its planned creation
 * would put off the data sources of every module that `depends_on` this one.
 */
export const PROBE_TYPE = 'terraform_remote_state';

export const probeName = (type: string, name: string) => `userdata_drift_${type}_${name}`;

/** Whether user data that refers to another instance sees it as it is, or as a pending apply leaves it. */
export type Moment = 'now' | 'after-apply';

const dynamicBlocks = (body: Body, type: string) =>
  body.blocks('dynamic', 1).filter(({ labels }) => labels[0] === type);

/** A native expression for the nested blocks of one type, as a list of objects. An override replaces all of them. */
function blockList(declaration: Declaration, type: string, shape: ProbeShape): string {
  const body = declaration.findLast(
    (each) => each.blocks(type).length + dynamicBlocks(each, type).length > 0,
  );
  if (!body) return '[]';
  const generated = dynamicBlocks(body, type).map((block) => {
    const iterator = argumentOf([block], 'iterator')?.text.replaceAll('"', '') ?? type;
    const items = `[for key, value in (${argumentOf([block], 'for_each')?.text}\n) : { key = key, value = value }]`;
    return `[for ${iterator} in ${items} : ${objectOf(block.blocks('content'), shape)}]`;
  });
  const written = body.blocks(type).map((block) => objectOf([block], shape));
  return `flatten([${[...written, ...generated].join(', ')}])`;
}

function objectOf(declaration: Declaration, shape: ProbeShape): string {
  const entries = Object.entries(shape).map(([name, inner]) => {
    const value = inner === true ? argumentOf(declaration, name)?.text : blockList(declaration, name, inner);
    return `${name} = (${value ?? 'null'}\n)`;
  });
  return `{ ${entries.join(', ')} }`;
}

function probeOf(declaration: Declaration, shape: ProbeShape): object {
  const values = mapValues(shape, (inner, name) =>
    inner === true
      ? argumentOf(declaration, String(name))?.json
      : `\${${blockList(declaration, String(name), inner)}}`,
  );
  const enabled = argumentOf(lifecycleOf(declaration), 'enabled');
  return {
    count: argumentOf(declaration, 'count')?.json,
    for_each: argumentOf(declaration, 'for_each')?.json,
    // OpenTofu's alternative to a count of 0 or 1.
    lifecycle: enabled && { enabled: enabled.json },
    backend: 'local',
    // One unknown value keeps the data source from being read, and puts its arguments in the plan.
    // biome-ignore lint/suspicious/noTemplateCurlyInString: a Terraform template
    defaults: { ...values, unread: '${timestamp()}' },
  };
}

/**
 * Keeps a resource as the state has it. A pending replacement would make its id and addresses unknown to the user
 * data of others. A postcondition would fail on the kept values, so a resource with one is left to change.
 */
function freezeOf(type: string, declaration: Declaration, moment: Moment): object {
  const hasPostcondition = lifecycleOf(declaration).some((body) => body.blocks('postcondition').length > 0);
  const mayChange = hasPostcondition || (moment === 'after-apply' && isInstance({ type }));
  return { lifecycle: { prevent_destroy: false, ignore_changes: mayChange ? undefined : 'all' } };
}

/** The resources of a module that have or choose user data, and that the parser could read. */
function probedResources({ declarations, hasDamagedOverride }: Module) {
  return [...declarations].flatMap(([address, declaration]) => {
    const [type = '', name = ''] = address.split('.');
    const shape = SHAPES[type];
    const isDamaged = hasDamagedOverride || declaration.some(({ damaged }) => damaged);
    return shape && !isDamaged ? { type, name, declaration, shape } : [];
  });
}

/** The files to add to a module's copy, by name. `marker` goes in both, so that user data made from them shows it. */
export function probeFiles(module: Module, moment: Moment, marker: string): Record<string, string> {
  const resources = probedResources(module);
  if (resources.length === 0) return {};
  const probes = resources.map(({ type, name, declaration, shape }) => ({
    [PROBE_TYPE]: { [probeName(type, name)]: probeOf(declaration, shape) },
  }));
  const freezes = resources.map(({ type, name, declaration }) => ({
    [type]: { [name]: freezeOf(type, declaration, moment) },
  }));
  // Override files are merged in the order of their names, and this one must come last.
  return {
    [`zzz-${marker}.tf.json`]: JSON.stringify({ '//': marker, data: probes }),
    [`zzz-${marker}_override.tf.json`]: JSON.stringify({ '//': marker, resource: freezes }),
  };
}
