import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDBDocumentClient } from '@aws-sdk/lib-dynamodb';
import { expect } from 'vitest';
import { hasEnded } from '../../core/model/remedy.ts';
import { readApproval } from '../../core/store/approvals.ts';
import { readHistory } from '../../core/store/history.ts';
import { readRow } from '../../core/store/rows.ts';
import type { LaunchOptions } from '../../sandbox/helpers/ec2.ts';
import { HOUR, type Sandbox, SECOND } from '../../sandbox/index.ts';

/** A script that leaves its name in the guest's `runs` file each time it executes. */
export const script = (name: string, exitCode = 0) =>
  `#!/bin/sh\necho ${name} >> "$GUEST_ROOT/runs"\nexit ${exitCode}\n`;

interface FleetOptions extends LaunchOptions {
  size?: number;
  allow?: string;
  exitCode?: number;
}

/** What tests of remedies arrange and look at. Every fleet has a source and scripts of its own. */
export function remedyHelpers(sb: Sandbox) {
  let fleets = 0;
  const table = () => ({
    name: sb.deployment.table,
    client: DynamoDBDocumentClient.from(sb.client(DynamoDBClient)),
  });

  async function publish(name: string, content: string) {
    await sb.guests.allow(content);
    await sb.publish(name, content);
    await sb.settle();
  }

  /** Instances that booted with `v1` while `v2` is desired. The first id is the canary. */
  async function outdated({ size = 1, allow = 'run', exitCode = 0, tags, ...launch }: FleetOptions = {}) {
    const name = `app-${++fleets}`;
    const [v1, v2] = [script(`v1 # ${name}\n:`), script(`v2 ${name}`, exitCode)];
    await publish(name, v2);
    const allTags = { 'userdata-drift:desired': name, 'userdata-drift:allow': allow, ...tags };
    const ids = (await sb.ec2.launchMany(size, { ...launch, userData: v1, tags: allTags })).sort();
    await sb.settle();
    return { name, ids, id: String(ids[0]), v1, v2 };
  }

  /** A group that launched version 1 and is now set to version 2. */
  async function outdatedGroup({
    follows = true,
    allow = 'replace',
    size = 2,
    data = {},
    mixed = false,
  } = {}) {
    const name = `group-${++fleets}`;
    const templateId = await sb.groups.createTemplate(name, script('v1'));
    const tags = { 'userdata-drift:allow': allow };
    const ids = await sb.groups.create(name, {
      templateId,
      version: follows ? '$Latest' : '1',
      size,
      tags,
      mixed,
    });
    await sb.groups.addVersion(templateId, script(`v2 ${name}`), { data });
    if (!follows) await sb.groups.useVersion(name, templateId, '2');
    await sb.settle();
    return { name, templateId, ids };
  }

  /** Returns the approval's id. No function has run for it yet. */
  async function approve(ids: string | string[], remedy: string, ...flags: string[]): Promise<string> {
    const result = await sb.cli(['approve', ...[ids].flat(), '--remedy', remedy, '--json', ...flags]);
    return result.json().approval.id;
  }

  async function approval(id: string) {
    return (await readApproval(table(), id)) ?? expect.unreachable(`no approval ${id}`);
  }

  async function row(instanceId: string, region = sb.region) {
    return (await readRow(table(), { region, instanceId })) ?? expect.unreachable(`no row for ${instanceId}`);
  }

  /** Moves the clock on until the condition holds. */
  async function until(holds: () => Promise<boolean> | boolean, limit = HOUR) {
    const began = sb.now();
    await sb.settle();
    while (!(await holds())) {
      if (sb.now() - began > limit) expect.unreachable(`still waiting for ${holds}`);
      await sb.advance(Math.max(2 * SECOND, (sb.now() - began) / 20));
    }
  }

  async function finish(id: string, limit?: number) {
    await until(async () => hasEnded(await approval(id)), limit);
    return approval(id);
  }

  return {
    table,
    publish,
    outdated,
    outdatedGroup,
    approve,
    approval,
    row,
    until,
    finish,
    reach: (id: string, state: string) => until(async () => (await approval(id)).state === state),
    status: async (id: string) => (await row(id)).assessment.status,
    history: (id: string) => readHistory(table(), 0, id),
    stored: async (id: string) => String(await sb.ec2.userData(id)),
    state: async (id: string) => (await sb.ec2.describe(id))?.State?.Name,
    /** How many times a script has really executed on the instance. */
    runs: (id: string) => (sb.guests.read(id, 'runs') ?? '').split('\n').length - 1,
    /** The remediator's requests with this action that name the instance or group. */
    calls: (action: string, about: string) =>
      sb.calls.filter(
        (call) =>
          call.caller === 'remediate' &&
          call.action === action &&
          JSON.stringify(call.params).includes(about),
      ),
  };
}
