import { quote } from 'shlex';
import type { Fix } from '../types.ts';
import type { Project } from './project.ts';
import type { RenderedResource, Wanted } from './resources.ts';
import { toShownArguments } from './variables.ts';

/** An apply of this folder and workspace, which works from where the user ran us. */
function applyCommand(project: Project, ...flags: string[]): string {
  const { folder, root, workspace, program, variables, isTerragrunt } = project;
  const start = isTerragrunt
    ? ['terragrunt']
    : [program.command, ...(folder === '.' ? [] : [`-chdir=${folder}`])];
  const words = [...start, 'apply', ...toShownArguments(variables, root), ...flags];
  const selection = workspace === 'default' ? [] : [`TF_WORKSPACE=${quote(workspace)}`];
  return [...selection, ...words.map((word) => word.replace(/(?<=^-[\w-]+=).+|^[^-].*/s, quote))].join(' ');
}

function replacement(resource: RenderedResource, project: Project): Fix {
  if (resource.preventsDestroy) {
    return {
      text: 'It has prevent_destroy, so Terraform will not replace it. Make the change on the instance itself, or deploy userdata-drift and approve a remedy.',
    };
  }
  const first = resource.hasTerminationProtection ? ' Turn disable_api_termination off first.' : '';
  return {
    text: `Replacing it runs the code's user data, and erases its root volume.${first}`,
    code: applyCommand(project, `-replace=${resource.address}`),
  };
}

const refresh = ({ id, region = '' }: RenderedResource): Fix => ({
  text: "An instance refresh replaces the group's members.",
  code: `aws autoscaling start-instance-refresh --region ${region} --auto-scaling-group-name ${quote(id)}`,
});

/** How to get the code's user data to run on a resource's instances. */
export function adviceFor(resource: RenderedResource, wanted: Wanted, project: Project): Fix {
  const fix = resource.kind === 'group' ? refresh(resource) : replacement(resource, project);
  const template = 'template' in wanted ? wanted.template : undefined;
  if (!template) return fix;
  const first = template.ignoresUserData
    ? `${template.address} ignores changes to its user data: take that out of ignore_changes, and apply.`
    : `Apply any pending change to ${template.address} first.`;
  return { ...fix, text: `${first} ${fix.text}` };
}
