import { EC2Client, GetConsoleOutputCommand, RebootInstancesCommand } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ec2Helpers } from '../../sandbox/helpers/ec2.ts';
import { groupHelpers } from '../../sandbox/helpers/groups.ts';
import { MINUTE } from '../../sandbox/index.ts';
import { startWorld } from '../../sandbox/world.ts';

const FAILED = 'Failed to run module scripts-user';
let world;
let ec2;
beforeAll(async () => {
  world = await startWorld({});
  ec2 = ec2Helpers(world);
});
afterAll(() => world.stop());

async function read(InstanceId, Latest = true) {
  const { Output = '' } = await world
    .client(EC2Client)
    .send(new GetConsoleOutputCommand({ InstanceId, Latest }));
  return Buffer.from(Output, 'base64').toString();
}

it('prints a boot as the clock moves, and keeps the last 64 KB', async () => {
  const id = await ec2.launch({ userData: '#!/bin/sh\nexit 1\n' });
  world.consoles.set(id, { durationMs: 3 * MINUTE, output: 'x'.repeat(70_000) });
  expect(await read(id)).toMatch(/running 'modules:final'.*\r\n$/);
  await world.clock.skip(3 * MINUTE);
  expect(await read(id)).toMatch(new RegExp(`${FAILED}.*\r\n.*finished at`));
  expect(await read(id)).toHaveLength(65_536);
});

it('has only the posted copy without Nitro', async () => {
  const id = await ec2.launch();
  world.consoles.set(id, { nitro: false });
  await expect(read(id)).rejects.toMatchObject({ name: 'UnsupportedOperation' });
  expect(await read(id, false)).toBe('');
  await world.clock.skip(5 * MINUTE);
  expect(await read(id, false)).toContain('finished at');
});

it('keeps the first boot through a reboot and an edit, and loses it at a start', async () => {
  const id = await ec2.launch({ userData: '#!/bin/sh\n# sandbox: fails at boot\n' });
  await world.client(EC2Client).send(new RebootInstancesCommand({ InstanceIds: [id] }));
  await ec2.stop(id);
  await ec2.modify(id, '#!/bin/sh\n');
  expect(await read(id)).toContain(FAILED);
  await ec2.start(id);
  expect(await read(id)).not.toMatch(/Failed|Generating/);
});

it("goes by content and image for a group's later launches", async () => {
  const groups = groupHelpers(world);
  const content = '#!/bin/sh\necho web\n';
  const templateId = await groups.createTemplate('web', content);
  const [earlier] = await groups.create('web', { templateId, size: 1 });
  const { ImageId: imageId } = await ec2.describe(earlier);
  world.consoles.setFor({ content, imageId }, { outcome: 'failed' });
  world.consoles.setFor({ content, imageId: 'ami-00000000000000000' }, { outcome: 'succeeded' });
  const later = (await groups.resize('web', 2)).find((id) => id !== earlier);
  expect(await read(earlier)).not.toContain(FAILED);
  expect(await read(later)).toContain(FAILED);
});
