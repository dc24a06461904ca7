import { gzipSync } from 'node:zlib';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { MINUTE } from '../../sandbox/index.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { PROFILE, RULES_CONFIG, ruled, ruleHelpers } from '../support/rules.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({ config: RULES_CONFIG });
const t = remedyHelpers(sb);
const r = ruleHelpers(sb);
const OTHER_IMAGE = 'ami-0fedcba9876543210';

beforeAll(() => sb.sweep());
afterEach(() => expect(sb.denials).toEqual([]));

describe("a rule's Cancel", () => {
  it('holds when the same bytes are uploaded again, also under a new release name', async () => {
    const { id, name, v2 } = await t.outdated(ruled('run'));
    await r.cancelLatest();
    await r.upload(name, v2);
    await r.giveRulesTime();
    await r.upload(name, v2, 'next-commit');
    await r.giveRulesTime();
    expect(t.runs(id)).toBe(0);
  });

  it('holds for the instances past the cap when the release is uploaded again, until its content changes', async () => {
    await r.upload('cancelled', script('cancelled'), 'r1');
    const ids = await r.launchBehind('cancelled', 4);
    await r.cancelLatest();
    await r.upload('cancelled', script('cancelled'), 'r1');
    await r.giveRulesTime();
    expect(ids.map(t.runs)).toEqual([0, 0, 0, 0]);

    await r.upload('cancelled', script('corrected'), 'r1');
    await r.giveRulesTime();
    expect(ids.map(t.runs)).toEqual([1, 1, 0, 0]);
  });

  it('holds for every source of the release, so retagging an instance starts nothing', async () => {
    for (const name of ['host-a', 'host-b']) await r.upload(name, script(name), 'r2');
    const ids = await r.launchBehind('host-a', 4);
    await r.cancelLatest();
    await sb.ec2.tag(ids[0], { 'userdata-drift:desired': 'host-b' });
    await r.giveRulesTime();
    expect(ids.map(t.runs)).toEqual([0, 0, 0, 0]);
  });

  it('holds for a refresh when a template version changes only the image', async () => {
    const { ids, release, survivors } = await r.ruledGroup('new-image', 2);
    await release();
    await r.cancelLatest();
    await release(OTHER_IMAGE);
    await r.giveRulesTime();
    await sb.advance(5 * MINUTE);
    expect(await survivors()).toEqual(ids);
  });
});

describe("a rule's cap", () => {
  it('does not start from zero for the same content', async () => {
    await r.upload('capped', script('capped'), 'r3');
    const ids = await r.launchBehind('capped', 4);
    await r.giveRulesTime();
    await r.upload('capped', `${script('capped')}\n`, 'r4');
    await r.giveRulesTime();
    expect(ids.map(t.runs)).toEqual([1, 1, 0, 0]);
  });

  it('is not spent by an approval that an equivalent upload superseded in its delay', async () => {
    await r.upload('rebuilt', script('rebuilt'));
    const ids = await r.launchBehind('rebuilt', 3);
    await r.upload('rebuilt', `${script('rebuilt')}\n`);
    await r.giveRulesTime();
    await r.giveRulesTime();
    expect(ids.map(t.runs)).toEqual([1, 1, 0]);
  });

  it("lets a thin bootstrap's script be rolled back, and forward again", async () => {
    await r.upload('thin', script('thin v1'));
    await sb.advance(MINUTE);
    const tags = { 'userdata-drift:script': 'thin', 'userdata-drift:allow': 'run', auto: 'run' };
    const id = await sb.ec2.launch({ userData: '#!/bin/sh\necho loader\n', attributes: PROFILE, tags });
    await sb.advance(MINUTE);
    for (const version of ['v2', 'v1', 'v2']) {
      await r.upload('thin', script(`thin ${version}`));
      await r.giveRulesTime();
    }
    await r.giveRulesTime();
    expect([sb.guests.read(id, 'runs'), await t.status(id)]).toEqual([
      'thin v2\nthin v1\nthin v2\n',
      'in-sync',
    ]);
  });
});

describe('a failure', () => {
  it('belongs to the content, however often it is gzipped anew', async () => {
    const failing = script('failing', 1);
    await sb.guests.allow(failing);
    const gzippedAt = (time) => {
      const bytes = gzipSync(failing);
      bytes.writeUInt32LE(time, 4);
      return bytes;
    };
    await sb.publish('gzipped', gzippedAt(1));
    const ids = await r.launchBehind('gzipped', 3);
    await r.giveRulesTime();
    await sb.publish('gzipped', gzippedAt(2));
    await r.giveRulesTime();
    expect(ids.map(t.runs)).toEqual([1, 0, 0]);
    const { stderr } = await sb.cli(['approve', ids[1], '--dry-run']);
    expect(stderr).toContain('has failed before');
  });

  it('of a refresh belongs to its content and image together', async () => {
    const { name, release, survivors } = await r.ruledGroup('bad-image', 2);
    sb.groups.failingRefreshes.add(name);
    await release(OTHER_IMAGE);
    expect((await t.finish((await r.latestByRule()).id)).state).toBe('halted');
    sb.groups.failingRefreshes.delete(name);
    const failed = await r.latestByRule();
    await release(OTHER_IMAGE);
    await r.giveRulesTime();
    expect((await r.latestByRule()).id).toBe(failed.id);

    await release();
    await r.giveRulesTime();
    await sb.advance(5 * MINUTE);
    expect(await survivors()).toEqual([]);
  });

  it('is not put down to a script whose instance was terminated under it', async () => {
    const { ids } = await t.outdated({ size: 3 });
    sb.guests.set(ids[1], { silentAgent: true });
    const approval = await t.approve(ids.slice(0, 2), 'run');
    await t.until(() => t.calls('SendCommand', ids[1]).length > 0);
    await sb.ec2.terminate(ids[1]);
    expect((await t.finish(approval, 60 * MINUTE)).state).toBe('halted');
    expect((await sb.cli(['approve', ids[2], '--dry-run', '--json'])).json().warnings.join()).not.toContain(
      'failed',
    );
  });
});
