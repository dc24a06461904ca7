import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Config } from '../../core/model/config.ts';
import { SLACK_SECRET } from '../../core/model/deployment.ts';
import { UserError } from '../../core/model/errors.ts';
import { CONFIG_FILE, readConfigFile } from '../../infra/config/file.ts';
import { parseConfig } from '../../infra/config/problems.ts';
import { findDeployment, homeRegion } from '../deploy/existing.ts';
import { configFlag } from '../deploy/next-steps.ts';
import { type Answers, checkAnswers, configOf } from '../init/answers.ts';
import { configText } from '../init/config-text.ts';
import { createAppLink, usesSlack, writeManifest } from '../init/manifest.ts';
import { askQuestions } from '../init/questions.ts';
import { askSecrets, secretsFromEnvironment, secretVariables, storeSecrets } from '../init/secrets.ts';
import { chosenRegion } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { isInteractive } from '../support/prompts.ts';

interface InitOptions extends Answers {
  config?: string;
  /** Keep the config file, and only store the Slack secrets. */
  secretsOnly?: boolean;
  force?: boolean;
  /** Ask nothing. */
  yes?: boolean;
}

async function writeConfig(path: string, options: InitOptions, interactive: boolean): Promise<void> {
  if (existsSync(path) && !options.force) {
    throw new UserError(
      `${path} exists. Edit it, pass --secrets-only to store Slack's secrets, or --force to start again.`,
    );
  }
  const answers = interactive
    ? await askQuestions(options)
    : { ...options, region: await chosenRegion(options) };
  checkAnswers(answers);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, configText(configOf(answers)));
  console.log(`Wrote ${path}`);
}

async function setUpSlack(
  path: string,
  config: Config,
  options: InitOptions,
  interactive: boolean,
): Promise<void> {
  const region = await homeRegion(config, options);
  const environmentSecrets = secretsFromEnvironment(config);
  const hasEnvironmentSecrets = Object.keys(environmentSecrets).length > 0;
  // Slack's request URL exists once the stack does. Until then the manifest leaves the buttons off.
  const callsAws = interactive || hasEnvironmentSecrets || options.secretsOnly;
  const deployed = callsAws ? await findDeployment({ region }).catch(() => undefined) : undefined;
  const requestUrl = deployed?.deployment.requestUrl;
  console.log(`Wrote ${writeManifest(path, config, requestUrl).path}`);
  if (!hasEnvironmentSecrets) {
    const link = createAppLink(config, requestUrl);
    console.log(`\nCreate the Slack app from it, then install it to your workspace:\n${link}\n`);
  }

  const flag = configFlag(path);
  const secrets = interactive && !hasEnvironmentSecrets ? await askSecrets(config) : environmentSecrets;
  if (Object.keys(secrets).length > 0) {
    await storeSecrets({ region }, config, secrets);
    console.log(`Stored Slack's secrets in Secrets Manager, as ${SLACK_SECRET} in ${region}`);
  } else if (options.secretsOnly) {
    const names = secretVariables(config).join(' and ');
    throw new UserError(`There is nothing to store. Set ${names}, or answer the prompts in a terminal.`);
  } else {
    console.log(`When the app is installed, store its secrets: userdata-drift init --secrets-only${flag}`);
  }
  // If Slack was only just added to the config file, the functions need a deployment before they use it.
  const isSlackDeployed = options.secretsOnly && deployed && usesSlack(deployed.config);
  console.log(
    `Next: userdata-drift ${isSlackDeployed ? `doctor --test-alert --region ${region}` : `deploy${flag}`}`,
  );
}

/** Writes the config file and the Slack app's manifest, and stores Slack's secrets in AWS. */
export async function init(options: InitOptions): Promise<ExitCode> {
  const path = options.config ?? CONFIG_FILE;
  const interactive = !options.yes && isInteractive();
  if (!options.secretsOnly) await writeConfig(path, options, interactive);
  const config = parseConfig(readConfigFile(path));
  if (usesSlack(config)) {
    await setUpSlack(path, config, options, interactive);
  } else if (options.secretsOnly) {
    throw new UserError(`Set slack.channel or slack.webhook in ${path} first.`);
  } else {
    console.log('No Slack channel is set, so findings show only in "status".\n');
    console.log(`Next: userdata-drift deploy${configFlag(path)}`);
  }
  return EXIT.ok;
}
