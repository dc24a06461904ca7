import assert from 'node:assert/strict';
import { colour } from '../../cli/support/terminal.ts';
import { TAGS } from '../../core/model/tags.ts';
import { type Message, MINUTE, type Sandbox, type SandboxOptions, SLACK_CONFIG } from '../index.ts';
import { renderMessage } from './render.ts';

export const DEMO_OPTIONS: SandboxOptions = {
  config: { mode: 'remediate', slack: SLACK_CONFIG, sources: { parameterPaths: ['/golden'] } },
};

/** A new deployment sums up what it finds in one message. The stories begin after that. */
export async function finishFirstSweep(sandbox: Sandbox) {
  await sandbox.sweep();
  await sandbox.advance(MINUTE);
}

/** Tags that name an instance's desired version and allow scripts to run on it. */
export const tagsFor = (name: string) => ({ Name: name, [TAGS.desired]: name, [TAGS.allow]: 'run' });

/** What a story needs to tell itself and to check each step. A wrong step throws. */
export function createStage(sandbox: Sandbox, print: (text: string) => void) {
  const passed = (what: string) => print(`  ${colour.green('✓')} ${what}`);
  const show = (...messages: Message[]) => print(messages.map(renderMessage).join('\n'));
  let seen = sandbox.slack.posts().length;

  return {
    sandbox,
    tell: (text: string) => print(`\n${colour.cyan('▸')} ${text}`),
    note: (text: string) => print(`  ${text}`),
    show,
    /** What became of an alert that has been shown already: its new opening, and its thread. */
    showOutcome: (alert: Message) =>
      show({ ...alert, blocks: alert.blocks.slice(0, 2) }, ...sandbox.slack.thread(alert)),
    check(what: string, actual: unknown, expected: unknown) {
      assert.deepEqual(actual, expected, `Not true: ${what}. Found ${JSON.stringify(actual)}`);
      passed(what);
    },
    /** The one message that has been posted since the last. */
    nextAlert() {
      const posts = sandbox.slack.posts().slice(seen);
      seen += posts.length;
      const [alert] = posts;
      assert.ok(
        alert && posts.length === 1,
        `Expected one new message, found:\n${posts.map(renderMessage).join('\n')}`,
      );
      return alert;
    },
    /** Asks the CLI about a source's instances: `{ outdated: 3 }`. */
    async checkStatus(source: string, expected: Record<string, number>) {
      const result = await sandbox.cli(['status', '--source', source, '--json']);
      const counts = Object.entries<number>(result.json().counts).filter(([, count]) => count > 0);
      assert.deepEqual(Object.fromEntries(counts), expected);
      passed(
        `userdata-drift status: ${counts.map(([status, count]) => `${count} ${colour.bold(status)}`).join(', ')}`,
      );
    },
    /** Runs the built CLI, which must succeed. */
    async run(args: string[], input?: string) {
      print(colour.dim(`  $ userdata-drift ${args.join(' ')}`));
      const { code, stderr } = await sandbox.cli(args, { input, as: { role: 'deploy', user: 'pipeline' } });
      assert.equal(code, 0, stderr);
    },
  };
}

export type Stage = ReturnType<typeof createStage>;

export interface Story {
  title: string;
  play(stage: Stage): Promise<void>;
}

/** A harmless script, which notes in its guest's scratch folder which version ran last. */
export const releaseScript = (version: number) => `#!/bin/sh
set -eu
APP_VERSION=${version}
echo "$APP_VERSION" > "$GUEST_ROOT/version"
`;

/** What `releaseScript` last wrote on an instance. */
export const versionOn = (sandbox: Sandbox, id: string) => sandbox.guests.read(id, 'version')?.trim();
