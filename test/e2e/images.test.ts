import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { IMAGE_ID } from '../../sandbox/helpers/ec2.ts';
import { buttonsOf, HOUR, MINUTE, SLACK_CONFIG, textOf } from '../../sandbox/index.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({
  config: {
    mode: 'remediate',
    slack: SLACK_CONFIG,
    grace: { instanceMinutes: 0, groupMinutes: 0 },
    sources: { parameterPaths: ['/golden'] },
    rollout: { bakeMinutes: 0 },
  },
});
const t = remedyHelpers(sb);

const [NEW, NEWER] = ['ami-0aaaaaaaaaaaaaaa1', 'ami-0aaaaaaaaaaaaaaa2'];
const TAG = 'userdata-drift:image';

const show = async (id) => (await sb.cli(['show', id, '--json'])).json();
const postsAbout = (name) => sb.slack.posts().filter((message) => textOf(message).includes(`\`${name}\``));
const labelsOf = (message) => buttonsOf(message).map(({ label }) => label);

async function launch(Name, image) {
  const id = await sb.ec2.launch({ userData: script(Name), tags: { Name, [TAG]: image } });
  await sb.advance(MINUTE);
  return id;
}

async function group(Name, tags = {}, ImageId = IMAGE_ID) {
  const templateId = await sb.groups.createTemplate(Name, '', { data: { ImageId } });
  const all = { Name, 'userdata-drift:allow': 'replace', ...tags };
  const [id] = await sb.groups.create(Name, { templateId, size: 1, tags: all });
  await sb.advance(MINUTE);
  return { id, templateId };
}

beforeAll(() => sb.sweep());
afterEach(() => expect(sb.denials).toEqual([]));

describe('where nobody has asked for alerts', () => {
  let id;
  beforeAll(async () => {
    const quiet = await group('quiet');
    id = quiet.id;
    await sb.groups.addVersion(quiet.templateId, '', { data: { ImageId: NEW } });
    await sb.advance(MINUTE);
  });

  it("shows that a member's image is outdated, and neither alerts, fails nor offers a remedy", async () => {
    const status = await sb.cli(['status']);
    expect([status.code, status.stdout]).toEqual([0, expect.stringContaining('Images: 1 outdated.')]);
    expect(await show(id)).toMatchObject({
      status: 'in-sync',
      offers: [],
      image: { id: IMAGE_ID, desired: NEW, status: 'outdated', source: 'group:quiet' },
    });
    expect(postsAbout('quiet')).toEqual([]);
  });

  it('finds by the next sweep that an image is deprecated, deregistered or not allowed', async () => {
    expect((await show(id)).image).toMatchObject({ deprecated: false, deregistered: false, allowed: null });
    const ago = (hours) => new Date(sb.now() - hours * HOUR).toISOString();
    await sb.setImage(IMAGE_ID, {
      CreationDate: ago(24 * 40 + 1),
      DeprecationTime: ago(1),
      State: 'deregistered',
      ImageAllowed: false,
    });
    await sb.sweep();
    const expected = { ageDays: 40, deprecated: true, deregistered: true, allowed: false };
    expect((await show(id)).image).toMatchObject(expected);
    expect((await sb.cli(['scan', '--json'])).json().instances[0].image).toMatchObject(expected);
  });

  it('lets scan warn once, and judge the rest, when images cannot be described', async () => {
    await launch('current', ` ${IMAGE_ID.toUpperCase()} `);
    const denial = sb.faults.add(
      { action: 'DescribeInstanceImageMetadata' },
      { error: 'UnauthorizedOperation', status: 403 },
      { times: 99 },
    );
    const scan = await sb.cli(['scan', '--json']);
    denial.remove();
    expect([scan.code, scan.stderr.match(/DescribeInstanceImageMetadata was denied/g)?.length]).toEqual([
      0, 1,
    ]);
    expect(
      scan
        .json()
        .instances.map(({ image }) => [image.status, image.ageDays])
        .sort(),
    ).toEqual([
      ['current', null],
      ['outdated', null],
    ]);
  });
});

describe('with the image tag', () => {
  it('alerts when the parameter moves, offers a standalone instance no remedy, and keeps an Accept until it moves again', async () => {
    await sb.sources.putParameter('/golden/solo', IMAGE_ID);
    const id = await launch('solo', 'ssm:/golden/solo');
    await sb.sources.putParameter('/golden/solo', NEW);
    await sb.advance(MINUTE);
    const [alert] = postsAbout('solo');
    expect(textOf(alert)).toMatch(new RegExp(`image of 1 instance is outdated[^]*${NEW}[^]*replace it`));
    expect(labelsOf(alert)).toEqual(['Accept', expect.stringContaining('Snooze')]);
    expect([(await sb.cli(['status', id])).code, await t.status(id)]).toEqual([1, 'in-sync']);
    expect((await sb.cli(['approve', id, '--dry-run'])).stdout).toContain(
      `No remedy applies to those instances.\n  ${id}: Its image-outdated finding stays open.`,
    );

    await sb.slack.click(alert, 'Accept');
    await sb.advance(MINUTE);
    expect((await sb.cli(['status', id])).code).toBe(0);
    await sb.sources.putParameter('/golden/solo', NEWER);
    await sb.advance(MINUTE);
    expect(postsAbout('solo')).toHaveLength(2);
  });

  it.each([
    ['a value that is no AMI id', 'ssm:/golden/secret', 'holds no AMI id'],
    ['a path that is not listed', 'ssm:/database/password', 'is not listed'],
    ['a tag that names no image', 'hunter2', 'names no image'],
  ])('is unknown, and shows nothing of it, for %s', async (_, tag, cause) => {
    await sb.sources.putParameter('/golden/secret', 'hunter2');
    await sb.sources.putParameter('/database/password', 'hunter2');
    const id = await launch('unreadable', tag);
    const { code, stdout } = await sb.cli(['show', id, '--json']);
    expect([code, JSON.parse(stdout).image]).toMatchObject([
      2,
      { status: 'unknown', desired: null, reason: expect.stringContaining(cause) },
    ]);
    expect(stdout).not.toContain('hunter2');
    expect(
      sb.calls.filter(({ caller, params }) => caller === 'check' && params.Name === '/database/password'),
    ).toEqual([]);
  });

  it('offers a refresh only once the group would launch the desired image, also with no user data', async () => {
    await sb.sources.putParameter('/golden/web', IMAGE_ID);
    const { id, templateId } = await group('web', { [TAG]: 'ssm:/golden/web' });
    await sb.sources.putParameter('/golden/web', NEW);
    await sb.advance(MINUTE);
    const [alert] = postsAbout('web');
    expect(textOf(alert)).toContain(`The group would launch ${IMAGE_ID}, not the desired ${NEW}`);
    expect(labelsOf(alert)).not.toContain('Refresh the group');

    await sb.groups.addVersion(templateId, '', { data: { ImageId: 'resolve:ssm:/golden/web' } });
    await sb.advance(MINUTE);
    await sb.slack.click(alert, 'Refresh the group');
    await t.until(() => textOf(alert).includes('Closed'));
    await sb.advance(MINUTE);
    const [member] = await sb.groups.members('web');
    expect([member === id, (await show(member)).image.status]).toEqual([false, 'current']);
  });
});
