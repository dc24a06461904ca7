import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { slackScopes } from '../../core/channels/slack/setup.ts';
import type { Config } from '../../core/model/config.ts';

const MANIFEST_FILE = 'slack-manifest.json';

/** Only `doctor` uses these, to see whether the app is in each channel. They give no access to messages. */
const DOCTOR_SCOPES = ['channels:read', 'groups:read'];

export function usesSlack({ slack }: Config): boolean {
  return slack.webhook || slack.channel !== undefined;
}

function manifest(config: Config, requestUrl?: string): object {
  const bot = config.slack.webhook ? ['incoming-webhook'] : [...slackScopes(config), ...DOCTOR_SCOPES];
  return {
    display_information: { name: 'userdata-drift', description: 'Alerts when EC2 user data drifts' },
    features: { bot_user: { display_name: 'userdata-drift' } },
    oauth_config: { scopes: { bot } },
    settings: {
      interactivity: requestUrl && { is_enabled: true, request_url: requestUrl },
      token_rotation_enabled: false,
    },
  };
}

/** Opens Slack's "create an app" page with the manifest filled in. */
export function createAppLink(config: Config, requestUrl?: string): string {
  const json = encodeURIComponent(JSON.stringify(manifest(config, requestUrl)));
  return `https://api.slack.com/apps?new_app=1&manifest_json=${json}`;
}

/** Writes the manifest beside the config file. `changed` means that the Slack app needs the same change. */
export function writeManifest(
  configPath: string,
  config: Config,
  requestUrl?: string,
): { path: string; changed: boolean } {
  const path = join(dirname(configPath), MANIFEST_FILE);
  const text = `${JSON.stringify(manifest(config, requestUrl), null, 2)}\n`;
  const changed = !existsSync(path) || readFileSync(path, 'utf8').replaceAll('\r', '') !== text;
  if (changed) writeFileSync(path, text);
  return { path, changed };
}
