import { ACCOUNT, MINUTE, type Sandbox, SECOND, textOf } from '../../sandbox/index.ts';

/** Harmless, and leaves a line in the guest for each run. */
export const script = (name: string, version: number) =>
  `#!/bin/sh\necho ${name}-${version} >> "$GUEST_ROOT/runs"\n`;

/** Long enough for any edit that is waiting its turn. */
export const NEXT_EDIT = 25 * SECOND;
export const GRACE = 2.5 * MINUTE;

/** Causes drift in a sandbox, and finds what Slack was told. Each source and its instances share a name. */
export function alertHelpers(sb: Sandbox) {
  const launch = (name: string, count = 1, tags: Record<string, string> = {}) =>
    sb.ec2.launchMany(count, {
      userData: script(name, 1),
      tags: { Name: name, 'userdata-drift:desired': name, 'userdata-drift:allow': 'run', ...tags },
    });

  async function inSync(name: string, count = 1, tags: Record<string, string> = {}) {
    await sb.publish(name, script(name, 1));
    const ids = await launch(name, count, tags);
    await sb.settle();
    return ids;
  }

  async function outdated(name: string, count = 1, tags: Record<string, string> = {}) {
    const ids = await inSync(name, count, tags);
    await sb.guests.allow(script(name, 2));
    await sb.publish(name, script(name, 2));
    await sb.advance(GRACE);
    return ids;
  }

  /** A rule that runs the desired version, after half an hour, on the instances of `outdatedUnderRule`. */
  const addRule = () =>
    sb.reconfigure((config) => {
      config.autoRemediate = [
        {
          name: 'auto',
          sources: ['*'],
          tags: { Name: '*' },
          instanceProfiles: ['web'],
          remedy: 'run',
          delayMinutes: 30,
        },
      ];
    });

  async function outdatedUnderRule(name: string) {
    await sb.publish(name, script(name, 1));
    const id = await sb.ec2.launch({
      userData: script(name, 1),
      tags: { Name: name, 'userdata-drift:desired': name, 'userdata-drift:allow': 'run' },
      attributes: { IamInstanceProfile: { Arn: `arn:aws:iam::${ACCOUNT}:instance-profile/web` } },
    });
    await sb.settle();
    await sb.publish(name, script(name, 2));
    await sb.advance(GRACE);
    return id;
  }

  /** Edits a stopped instance, and runs no function. */
  async function tamper(id: string, content: string) {
    await sb.ec2.stop(id);
    await sb.ec2.modify(id, content, { as: { user: 'mallory' } });
  }

  const postsAbout = (name: string) =>
    sb.slack.posts().filter((message) => textOf(message).includes(`\`${name}\``));

  function postAbout(name: string) {
    const [message, ...others] = postsAbout(name);
    if (!message || others.length > 0)
      throw new Error(`${postsAbout(name).length} messages are about ${name}`);
    return message;
  }

  return { addRule, outdatedUnderRule, launch, inSync, outdated, tamper, postsAbout, postAbout };
}
