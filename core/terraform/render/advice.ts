import { relative } from 'node:path';
import { quote } from 'shlex';
import { obstaclesToReplacing, replaceAdvice } from '../../desired/replace-advice.ts';
import type { Fix } from '../types.ts';
import type { Project } from './project.ts';
import type { RenderedResource, WantedUserData } from './resources.ts';

/** An apply of this folder and workspace, with its variables, to paste in a shell. */
export function applyCommand(project: Project): string {
  const { folder, root, workspace, usesWorkspaces, program, variables, isTerragrunt } = project;
  // Even the default is named, or the command would act on whichever workspace its reader has selected.
  const selection = usesWorkspaces ? [`TF_WORKSPACE=${quote(workspace)}`] : [];
  const folderFlag = (name: string) => (folder === '.' ? [] : [`${name}=${quote(folder)}`]);
  const command = isTerragrunt
    ? ['terragrunt', 'apply', ...folderFlag('--working-dir')]
    : [quote(program.command), ...folderFlag('-chdir'), 'apply'];
  // A value may be a secret. Its placeholder is unquoted, so that a shell refuses the command until it is filled in.
  const flags = variables.map(({ flag, value }) =>
    flag === 'var'
      ? `-var=${quote(value.slice(0, value.indexOf('=')))}=<value>`
      : `-var-file=${quote(relative(root, value))}`,
  );
  return [...selection, ...command, ...flags].join(' ');
}

/** How to get the code's user data to run on a resource's instances. */
export function adviceFor(resource: RenderedResource, wanted: WantedUserData, project: Project): Fix {
  const template = 'template' in wanted ? wanted.template : undefined;
  if (resource.kind === 'instance') {
    return replaceAdvice({ ...resource, template, applyCommand: applyCommand(project) });
  }
  const first = obstaclesToReplacing({ address: resource.address, template });
  if (template && first.length === 0) first.push(`Apply any pending change to ${template.address} first.`);
  const where = resource.region ? ` --region ${resource.region}` : '';
  return {
    text: [...first, "An instance refresh replaces the group's members."].join(' '),
    code: `aws autoscaling start-instance-refresh${where} --auto-scaling-group-name ${quote(resource.id)}`,
  };
}
