import type { Command } from 'commander';

const HELP = `
--terraform plans a private scratch copy of the folder. That runs the folder's providers and data
sources with your credentials, as any plan does. It takes no lock, and changes no file or state.`;

/** Adds `--terraform`, described by `purpose`, and the options that go with it. */
export function withTerraform(command: Command, purpose: string): Command {
  // One list for both flags, since Terraform lets the last value win whichever flag gives it.
  const addVariable = (flag: string) => (value: string) =>
    command.setOptionValue('variables', [...(command.getOptionValue('variables') ?? []), { flag, value }]);
  return command
    .option('--terraform <dir>', purpose)
    .option('--var <name=value>', 'with --terraform: a variable; may be repeated')
    .option('--var-file <file>', 'with --terraform: a file of variables; may be repeated')
    .option(
      '--binary <program>',
      'with --terraform: terraform, tofu or a path (default: the one that suits the folder)',
    )
    .on('option:var', addVariable('var'))
    .on('option:var-file', addVariable('var-file'))
    .hook('preAction', () => {
      const { terraform, variables, binary } = command.opts();
      if (terraform === undefined && (variables || binary)) {
        command.error('error: --var, --var-file and --binary need --terraform DIR.');
      }
    })
    .addHelpText('after', HELP);
}
