import { groupBy, partition } from 'es-toolkit';
import { readCaller } from '../../core/aws/caller.ts';
import { type BindResult, bindInstances } from '../../core/desired/bind.ts';
import { readBindings } from '../../core/desired/bindings.ts';
import { sharingFor } from '../../core/desired/shares.ts';
import { counted, firstFew } from '../../core/model/plural.ts';
import { scopeSeenFrom } from '../../core/model/scope.ts';
import type { Service } from '../../core/store/service.ts';
import { applyCommand } from '../../core/terraform/render/advice.ts';
import {
  asColleaguesRunIt,
  pathInRepository,
  stateIdentity,
  stateName,
} from '../../core/terraform/render/identity.ts';
import type { TerraformOptions } from '../../core/terraform/render/project.ts';
import { render, requireInstances } from '../../core/terraform/render/render.ts';
import { hasSensitiveUserData, type RenderedResource } from '../../core/terraform/render/resources.ts';
import { sha256 } from '../../core/userdata/hash.ts';
import { formatProblem } from '../commands/lint.ts';
import { type AwsOptions, openService, warn } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { oneLine } from '../support/table.ts';
import { printJson } from '../support/terminal.ts';
import { withProject } from './open.ts';
import { lintNewContent } from './publish-lint.ts';
import { withStoredSecrets } from './stored-secrets.ts';

interface PublishCodeOptions extends AwsOptions, TerraformOptions {
  release?: string;
  force?: boolean;
  json?: boolean;
}

const hashOf = ({ wanted }: RenderedResource) => ('bytes' in wanted ? sha256(wanted.bytes) : null);

const problemOf = ({ wanted }: RenderedResource) => ('problem' in wanted ? wanted.problem : null);

const nameSome = (names: string[]) => firstFew(names, 1);

/** One warning for each sentence that `describe` gives, headed by the resources that it is true of. */
function warningsAbout(
  resources: RenderedResource[],
  describe: (resource: RenderedResource) => string | null | undefined,
): string[] {
  const bySentence = groupBy(resources, (resource) => describe(resource) ?? '');
  return Object.entries(bySentence).flatMap(([sentence, alike]) =>
    sentence ? `${nameSome(alike.map(({ address }) => address))}: ${sentence}` : [],
  );
}

/** Why publishing will not make the deployment compare this resource's instances with the code. */
function whyNotFollowed(
  resource: RenderedResource,
  { deployment, config, accounts }: Service,
): string | undefined {
  const { kind, wanted, account = deployment.accountId, region = deployment.region } = resource;
  if (![accounts.home, ...accounts.members].some(({ id }) => id === account)) {
    return config.organization
      ? `It is in account ${account}, which the hub does not watch. Add that to "organization", and deploy.`
      : `It is in account ${account}, and the deployment watches ${deployment.accountId}. Publish to a deployment in its own account.`;
  }
  if (region !== deployment.region && !config.regions.includes(region)) {
    return `It is in ${region}, which the deployment does not watch. Add that to "regions", and deploy.`;
  }
  if (kind === 'group' && 'template' in wanted && wanted.template?.ignoresUserData) {
    return `A group's members follow its template in EC2, and ${wanted.template.address} ignores changes to its user data. Only "scan --terraform" compares them with the code.`;
  }
  return undefined;
}

/** On a hub, a state serves only the accounts that it is shared with. */
function whyNotShared(
  resource: RenderedResource,
  source: string,
  { deployment, config }: Service,
): string | undefined {
  const { account = deployment.accountId, region = deployment.region } = resource;
  const scope = scopeSeenFrom(deployment.accountId, { account, region });
  const sharing = config.organization && sharingFor(config.organization.shares, deployment.bucket, scope);
  return (
    sharing?.whyNotBindings(source) &&
    `${source} is not shared with account ${account}. Add it to organization.shares, and deploy.`
  );
}

function printOutcome(result: BindResult, instanceCount: number): void {
  const { source, written, release, changed, dropped, takenOver } = result;
  const instances = counted(instanceCount, 'instance');
  const inRelease = release ? `, in release ${release}` : '';
  const lines = [
    written
      ? `Published ${source}: ${changed.length} of ${instances} changed${inRelease}.`
      : `${source} is up to date, for ${instances}. Nothing was published.`,
    takenOver.length > 0 && `Taken over from another state: ${takenOver.join(', ')}.`,
    dropped.length > 0 &&
      `Gone from the state: ${dropped.join(', ')}. Any that is still live is unknown until you accept it.`,
  ];
  for (const line of lines) if (line) console.log(oneLine(line));
}

/** `publish --terraform`: makes the code's user data the desired version of each instance in the state. */
export async function publishFromCode(options: PublishCodeOptions): Promise<ExitCode> {
  const service = await openService(options);
  const { state, rendering } = await withProject(options, async (project) => ({
    rendering: await render(project),
    state: await stateIdentity(project),
  }));
  const { project, resources } = rendering;
  const [groups, declared] = partition(resources, ({ kind }) => kind === 'group');
  const [withId, withoutId] = partition(declared, ({ id }) => id !== '');
  const { deployment } = service;
  const bindings = await readBindings(deployment, deployment.bucket);
  const instances = await withStoredSecrets(withId, rendering.secrets, bindings);
  const unrendered = [
    ...warningsAbout(instances, problemOf),
    ...warningsAbout(withoutId, () => 'The state has no instance id for it. Run "apply -refresh-only".'),
  ];
  const warnings = [
    ...unrendered,
    ...warningsAbout(resources, (resource) => whyNotFollowed(resource, service)),
  ];

  for (const warning of warnings) warn(warning);

  const problems = await lintNewContent(instances, bindings);
  for (const problem of problems) console.error(formatProblem(nameSome(problem.addresses), problem));
  if (!options.force && problems.some(({ severity }) => severity === 'error')) {
    console.error(
      'Not published. Fix the errors, or pass --force once. That also takes over any instance of this state that another has bound.',
    );
    if (options.json) printJson({ published: false, problems, warnings });
    return EXIT.found;
  }

  const shared = asColleaguesRunIt(project);
  const result = await bindInstances(deployment, {
    state,
    name: stateName(project),
    folder: shared.folder,
    isInRepository: pathInRepository(project) !== undefined,
    workspace: project.workspace,
    applyCommand: applyCommand(shared),
    claims: instances.map((instance) => ({ ...instance, instanceId: instance.id })),
    groups: groups.map(({ id }) => id),
    sensitiveGroups: groups.filter(hasSensitiveUserData).map(({ id }) => id),
    release: options.release || undefined,
    publishedBy: (await readCaller(deployment)).arn,
    force: options.force,
  });
  // A state that has been emptied drops its bindings. One that never had any is likely the wrong one.
  if (!result.written) requireInstances(rendering);
  const unshared = warningsAbout(instances, (instance) => whyNotShared(instance, result.source, service));
  for (const warning of unshared) warn(warning);
  warnings.push(...unshared);

  if (options.json) {
    const { source: name, written: published, release = null, changed, dropped, takenOver } = result;
    const listed = instances.map((instance) => ({
      instanceId: instance.id,
      address: instance.address,
      hash: hashOf(instance),
      changed: changed.includes(instance.id),
      problem: problemOf(instance),
    }));
    printJson({ name, published, release, instances: listed, dropped, takenOver, problems, warnings });
  } else printOutcome(result, instances.length);
  return unrendered.length > 0 ? EXIT.undecided : EXIT.ok;
}
