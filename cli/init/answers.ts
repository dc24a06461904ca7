import { omitBy, uniq } from 'es-toolkit';
import { isEmpty } from 'es-toolkit/compat';
import { parseConfig } from '../../infra/config/problems.ts';

/** What `init` needs to know, from flags or from its questions. Lists are separated by commas or spaces. */
export interface Answers {
  region?: string;
  regions?: string;
  mode?: string;
  slackWorkspace?: string;
  slackChannel?: string;
  slackApiUrl?: string;
  approvers?: string;
  webhook?: boolean;
  alarmEmail?: string;
  createTrail?: boolean;
}

const FLAGS: Record<string, string> = {
  homeRegion: '--region',
  regions: '--regions',
  mode: '--mode',
  'slack.workspaceId': '--slack-workspace',
  'slack.channel': '--slack-channel',
  'slack.apiUrl': '--slack-api-url',
  'slack.approvers': '--approvers',
  'slack.webhook': '--webhook',
  'alarms.emails': '--alarm-email',
};

export const listOf = (text = ''): string[] => uniq(text.split(/[\s,]+/).filter(Boolean));

const withoutBlanks = (values: Record<string, unknown>) =>
  omitBy(values, (value) => value !== true && isEmpty(value));

/** The config that the answers describe. `checkAnswers` validates it. */
export function configOf(answers: Answers): Record<string, unknown> {
  const homeRegion = answers.region?.trim().toLowerCase();
  return withoutBlanks({
    homeRegion,
    regions: listOf(answers.regions?.toLowerCase()).filter((region) => region !== homeRegion),
    mode: answers.mode?.toLowerCase() ?? 'detect',
    slack: withoutBlanks({
      workspaceId: answers.slackWorkspace?.trim(),
      channel: answers.slackChannel?.trim(),
      approvers: listOf(answers.approvers),
      webhook: answers.webhook,
      apiUrl: answers.slackApiUrl?.trim(),
    }),
    alarms: withoutBlanks({ emails: listOf(answers.alarmEmail) }),
    createTrail: answers.createTrail,
  });
}

/** Throws the mistakes in the answers, each under the name of its flag. */
export function checkAnswers(answers: Answers): void {
  parseConfig(configOf(answers), ({ key }) => FLAGS[key.replace(/\[\d+\]$/, '')] ?? key);
}
