import { expect } from 'vitest';
import type { ConfigInput } from '../../core/model/config.ts';
import type { Remedy } from '../../core/model/remedy.ts';
import { ACCOUNT, type Call, HOUR, MINUTE, type Sandbox } from '../../sandbox/index.ts';
import { remedyHelpers } from './remedies.ts';

type Crash = 'crash-before' | 'crash-after';

/** Where the remediator is killed: at its first call with this action, or at its nth call that changes anything. */
type CrashPoint = string | number;

/** With `refreshRoles`, a refresh names its version, and so has a group's `$Latest` to put back. */
export const CRASH_CONFIG = {
  mode: 'remediate',
  grace: { instanceMinutes: 0 },
  refreshRoles: [`arn:aws:iam::${ACCOUNT}:role/web`],
} satisfies ConfigInput;

const READS = /^(Describe|Get|List|Query|BatchGet|Head|Lookup|Checkpoint)/;

/** All progress is in the table, so a crash at a read or a checkpoint is the same as one after the write before it. */
const isWrite = ({ action }: Call) => !READS.test(action);

/** Kills the remediator once during a remedy, lets it recover, and checks what must hold whatever happened. */
export function crashTester(sb: Sandbox, t = remedyHelpers(sb)) {
  async function onInstance(remedy: Remedy, inject: () => void) {
    const earlierCalls = sb.calls.length;
    const { ids, v1, v2 } = await t.outdated({ size: 2, allow: 'restart' });
    const [id = '', bystander = ''] = ids;
    const stores = remedy === 'store' || remedy === 'run-and-store';
    const approvalId = await t.approve(id, remedy);
    inject();
    const approval = await t.finish(approvalId, HOUR);
    if (stores) {
      await sb.ec2.stop(id);
      await sb.advance(12 * MINUTE);
    }

    expect(t.calls('SendCommand', id).length).toBeLessThanOrEqual(1);
    expect(
      t.calls('ModifyInstanceAttribute', id).filter(({ status }) => status === 200).length,
    ).toBeLessThanOrEqual(1);
    const row = await t.row(id);
    expect(row.lease).toBeUndefined();
    if (!stores) expect(await t.state(id)).toBe('running');
    if (approval.state === 'halted') {
      // Cut off between deciding to send and sending, it cannot know which came first, and says so.
      expect([t.runs(id), row.knowledge.userData.attempt?.outcome]).toEqual([0, 'unknown']);
    } else {
      expect([approval.state, approval.counts.done, t.runs(id)]).toEqual([
        'done',
        1,
        remedy === 'store' ? 0 : 1,
      ]);
      expect(await t.stored(id)).toBe(remedy === 'run' ? v1 : v2);
      expect((await t.approval(approvalId)).stores).toEqual({
        waiting: 0,
        written: Number(stores),
        dropped: 0,
      });
      const told = (await t.history(id)).filter(({ summary }) => /user data (is|was) stored/.test(summary));
      if (stores) expect(told.filter(({ type }) => type === 'remedy')).toHaveLength(1);
    }
    expect(
      sb.calls
        .slice(earlierCalls)
        .filter((call) => call.caller === 'remediate' && JSON.stringify(call.params).includes(bystander)),
    ).toEqual([]);
    await sb.ec2.terminate(ids);
    return approval.state;
  }

  async function onGroup(inject: () => void) {
    const { name, ids } = await t.outdatedGroup({ size: 1 });
    const approvalId = await t.approve(ids, 'refresh');
    inject();
    const { state } = await t.finish(approvalId, HOUR);
    const started = t.calls('StartInstanceRefresh', name).filter(({ status }) => status === 200).length;
    const replaced = (await sb.groups.members(name))[0] !== ids[0];
    expect([state, replaced]).toEqual(replaced ? ['done', true] : ['halted', false]);
    expect(started).toBeLessThanOrEqual(1);
    if (replaced) expect(t.calls('UpdateAutoScalingGroup', name).length).toBeGreaterThan(0);
    return state;
  }

  /** `crashed` is false when the remedy ended before it reached that point. */
  return async function crash(remedy: Remedy, how: Crash, point: CrashPoint) {
    const matcher = typeof point === 'string' ? { action: point } : { when: isWrite };
    const skip = typeof point === 'number' ? point : 0;
    let fault = { hits: 0 };
    const inject = () => {
      fault = sb.faults.add({ caller: 'remediate', ...matcher }, how, { skip, times: 1 });
    };
    const state = await (remedy === 'refresh' ? onGroup(inject) : onInstance(remedy, inject));
    sb.faults.clear();
    return { crashed: fault.hits > 0, state };
  };
}
