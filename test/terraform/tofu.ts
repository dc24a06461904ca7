import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import type { Sandbox } from '../../sandbox/index.ts';
import { PROVIDER, programFolder, projectPath, providerFolder } from './install.ts';

/** A scratch copy of a project folder, or an empty one, with OpenTofu or Terraform pointed at the sandbox and at no registry. */
export function workspace(
  sandbox: Pick<Sandbox, 'env' | 'folder'>,
  source: string | undefined,
  subfolder = '',
  { program = 'tofu', provider = PROVIDER } = {},
) {
  const root = mkdtempSync(join(sandbox.folder, 'tofu-'));
  const home = mkdtempSync(join(sandbox.folder, 'home-'));
  const folder = join(root, subfolder);
  const settings = join(home, 'tofurc');
  if (source) cpSync(projectPath(source), root, { recursive: true });
  // An override needs no registry, and spares each command a checksum of the 900 MB provider.
  const overrides = (['aws', 'cloudinit'] as const).map(
    (name) => `"hashicorp/${name}" = ${JSON.stringify(providerFolder(name, provider))}`,
  );
  writeFileSync(settings, `provider_installation {\ndev_overrides {\n${overrides.join('\n')}\n}\n}\n`);
  const env = {
    PATH: programFolder() + delimiter + process.env.PATH,
    HOME: home,
    TF_CLI_CONFIG_FILE: settings,
    TF_CLI_ARGS: '-no-color',
    TF_INPUT: '0',
    CHECKPOINT_DISABLE: '1',
  };

  /** Resolves to stdout. `origin` is who runs it. */
  async function run(args: string[], origin?: Parameters<Sandbox['env']>[0]): Promise<string> {
    const options = { cwd: folder, env: { ...sandbox.env(origin), ...env }, maxBuffer: 2 ** 28 };
    const { stdout } = await promisify(execFile)(program, args, options);
    return stdout;
  }

  const flags = (variables: Record<string, unknown>) =>
    Object.entries(variables).map(
      ([name, value]) => `-var=${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
    );

  return {
    root,
    folder,
    env,
    run,
    apply: (variables: Record<string, unknown>, ...args: string[]) =>
      run(['apply', '-auto-approve', '-parallelism=50', ...flags(variables), ...args]),
    /** Resolves to the plan's JSON text. */
    async plan(variables: Record<string, unknown>, args: string[] = [], origin?: Parameters<typeof run>[1]) {
      await run(['plan', '-out=tfplan', ...flags(variables), ...args], origin);
      return run(['show', '-json', 'tfplan']);
    },
  };
}

export type Workspace = ReturnType<typeof workspace>;
