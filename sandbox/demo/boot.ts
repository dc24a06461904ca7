import { TAGS } from '../../core/model/tags.ts';
import { IMAGE_ID } from '../helpers/ec2.ts';
import { type Message, MINUTE, SECOND, textOf } from '../index.ts';
import { releaseScript, type Stage, type Story } from './stage.ts';

const GROUP_SIZE = 3;
const NEW_IMAGE = 'ami-0fedcba9876543210';
/** A group's members alert only after this long, which leaves its own rolling update time to finish. */
const GROUP_GRACE = 31 * MINUTE;

const groupTags = (name: string) => ({ Name: name, [TAGS.allow]: 'replace' });

async function waitOutGrace({ sandbox }: Stage) {
  await sandbox.advance(GROUP_GRACE);
  await sandbox.sweep();
  await sandbox.advance(MINUTE);
}

/** The boot outcomes or the images that `status` gives for a group's instances. */
async function reportsOn({ sandbox }: Stage, group: string) {
  const { code, json } = await sandbox.cli(['status', '--group', group, '--json']);
  const instances: { boot: { outcome: string }; image: { id: string } }[] = json().instances;
  return {
    code,
    boots: instances.map(({ boot }) => boot.outcome).sort(),
    images: instances.map(({ image }) => image.id),
  };
}

const says = (message: Message, words: string): boolean => textOf(message).includes(words);

const badRelease: Story = {
  title: 'A bad release, caught at its first launch',
  async play(stage) {
    const { sandbox, tell, show, showOutcome, check, nextAlert } = stage;
    const broken = `${releaseScript(2)}if [ -f /etc/search.conf ]; then\n  systemctl start search\n`;
    sandbox.boots.setFor(
      { content: broken },
      { outcome: 'failed', durationMs: 70 * SECOND, output: 'TOKEN=s3cr3t' },
    );
    const templateId = await sandbox.groups.createTemplate('search', broken);

    tell(
      'The group "search" launches its first member. Its script lacks a "fi", and fails after 70 seconds.',
    );
    await sandbox.groups.create('search', { templateId, size: 1, tags: groupTags('search') });
    await sandbox.advance(2 * MINUTE);
    const alert = nextAlert();
    show(alert);
    check('the alert says what the lint finds', says(alert, 'shell-syntax'), true);
    check('nothing that the script printed has left the console', says(alert, 's3cr3t'), false);

    tell('The member is terminated. Two more are launched, fail, and are terminated too.');
    const posted = sandbox.slack.messages.length;
    await sandbox.groups.resize('search', 0);
    await sandbox.groups.resize('search', 2);
    await sandbox.advance(2 * MINUTE);
    await sandbox.groups.resize('search', 0);
    await sandbox.advance(MINUTE);
    check(
      'the same message counts all three, and is still open',
      says(alert, 'The first boot failed on 3'),
      true,
    );
    check('no new message was posted', sandbox.slack.messages.length, posted);
    check('userdata-drift status exits 1', (await reportsOn(stage, 'search')).code, 1);

    tell('The script is fixed, and the group launches a member that boots.');
    await sandbox.groups.addVersion(templateId, `${broken}fi\n`);
    await sandbox.groups.resize('search', 1);
    await sandbox.advance(MINUTE);
    await sandbox.sweep();
    await sandbox.advance(MINUTE);
    showOutcome(alert);
    check('the alert is resolved', says(alert, 'Resolved'), true);
  },
};

const stoppedRefresh: Story = {
  title: 'A refresh, stopped at its canary',
  async play(stage) {
    const { sandbox, tell, show, showOutcome, check, nextAlert } = stage;
    const templateId = await sandbox.groups.createTemplate('cart', releaseScript(1));
    const before = await sandbox.groups.create('cart', {
      templateId,
      size: GROUP_SIZE,
      tags: groupTags('cart'),
    });
    await sandbox.advance(MINUTE);

    tell(
      `The ${GROUP_SIZE} members of "cart" run version 1. Version 2 needs a package that the image lacks.`,
    );
    const needy = `${releaseScript(2)}cart-agent --register\n`;
    sandbox.boots.setFor({ content: needy }, { outcome: 'failed', durationMs: 70 * SECOND });
    await sandbox.groups.addVersion(templateId, needy);
    await waitOutGrace(stage);
    const outdated = nextAlert();
    show(outdated);

    tell('Alice approves a refresh. The first new member passes its health checks, but its boot fails.');
    await sandbox.slack.click(outdated, 'approve:refresh');
    await sandbox.advance(20 * MINUTE);
    show(nextAlert());
    showOutcome(outdated);
    const kept = (await sandbox.groups.members('cart')).filter((id) => before.includes(id));
    check('only the canary was replaced', kept.length, GROUP_SIZE - 1);
    check('one boot failed', (await reportsOn(stage, 'cart')).boots, ['failed', 'succeeded', 'succeeded']);
  },
};

const goldenImage: Story = {
  title: 'A golden image, rolled out',
  async play(stage) {
    const { sandbox, tell, show, showOutcome, check, nextAlert } = stage;
    const path = '/golden/api';
    await sandbox.sources.putParameter(path, IMAGE_ID);
    const data = { ImageId: `resolve:ssm:${path}` };
    const templateId = await sandbox.groups.createTemplate('api', releaseScript(1), { data });
    const tags = { ...groupTags('api'), [TAGS.image]: `ssm:${path}` };
    await sandbox.groups.create('api', { templateId, size: GROUP_SIZE, tags });
    await sandbox.advance(MINUTE);

    tell(`The group "api" launches the image in ${path}. A pipeline bakes a new one.`);
    await sandbox.sources.putParameter(path, NEW_IMAGE);
    await waitOutGrace(stage);
    const alert = nextAlert();
    show(alert);

    tell('Alice approves a refresh. Its canary boots, so the rest follow.');
    await sandbox.slack.click(alert, 'approve:refresh');
    await sandbox.advance(40 * MINUTE);
    showOutcome(alert);
    check('every member has booted on the new image', await reportsOn(stage, 'api'), {
      code: 0,
      boots: Array(GROUP_SIZE).fill('succeeded'),
      images: Array(GROUP_SIZE).fill(NEW_IMAGE),
    });
  },
};

export const BOOT_STORIES = [badRelease, stoppedRefresh, goldenImage];
