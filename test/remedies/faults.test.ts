import { describe, expect, it } from 'vitest';
import { MINUTE } from '../../sandbox/index.ts';
import { CRASH_CONFIG } from '../support/crashes.ts';
import { remedyHelpers } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({ config: CRASH_CONFIG });
const t = remedyHelpers(sb);
const by = (action: string) => ({ caller: 'remediate', action });

describe('run', () => {
  it('reports a send that is never confirmed as not known, and does not send it again', async () => {
    const { id } = await t.outdated();
    sb.faults.add(by('SendCommand'), 'server-error', { times: 1 });
    expect((await t.finish(await t.approve(id, 'run'))).state).toBe('halted');
    expect(t.calls('SendCommand', id)).toHaveLength(1);
    expect((await t.row(id)).assessment).toMatchObject({
      status: 'failed',
      reason: expect.stringContaining('not known'),
    });
  });

  it('sends again only when SSM has said that it turned the request away', async () => {
    const { id } = await t.outdated();
    sb.faults.add(by('SendCommand'), 'throttle', { times: 2 });
    expect((await t.finish(await t.approve(id, 'run'))).state).toBe('done');
    expect(t.runs(id)).toBe(1);
  });

  it('takes over from an execution that has died', async () => {
    const { id } = await t.outdated();
    sb.faults.add({ caller: 'dispatch', action: 'Invoke' }, 'deny');
    const approval = await t.approve(id, 'run');
    await sb.advance(11 * MINUTE);
    sb.faults.clear();
    await sb.sweep();
    expect([(await t.finish(approval)).state, t.runs(id)]).toEqual(['done', 1]);
  });
});

describe('restart', () => {
  it('starts the instance again when the write is refused', async () => {
    const { id, v1 } = await t.outdated({ allow: 'restart' });
    sb.faults.add(by('ModifyInstanceAttribute'), 'deny');
    const { state } = await t.finish(await t.approve(id, 'restart'));
    expect([state, await t.state(id), await t.stored(id), t.runs(id)]).toEqual(['halted', 'running', v1, 0]);
  });

  it('retries a start that lacks capacity', async () => {
    const { id } = await t.outdated({ allow: 'restart' });
    sb.faults.add(by('StartInstances'), { error: 'InsufficientInstanceCapacity', status: 500 }, { times: 4 });
    const { state } = await t.finish(await t.approve(id, 'restart'));
    expect([state, await t.status(id)]).toEqual(['done', 'in-sync']);
  });
});

describe('refresh', () => {
  it('refreshes without naming the version when the role may not launch instances', async () => {
    const { name, ids } = await t.outdatedGroup({ size: 1 });
    sb.faults.add(by('StartInstanceRefresh'), 'deny', { times: 1 });
    expect((await t.finish(await t.approve(ids, 'refresh'))).state).toBe('done');
    const namedVersion = t
      .calls('StartInstanceRefresh', name)
      .map(({ params }) => JSON.stringify(params).includes('DesiredConfiguration'));
    expect(namedVersion).toEqual([true, false]);
  });
});
