import { uniq } from 'es-toolkit';
import { canCancel, cancelApproval } from '../../core/approvals/approve.ts';
import { listApprovals } from '../../core/approvals/progress.ts';
import { UserError } from '../../core/model/errors.ts';
import { INSTANCE_ID } from '../../core/model/instance.ts';
import { APPROVAL_ID, type Approval } from '../../core/model/remedy.ts';
import { memberRefs } from '../../core/remedies/targets.ts';
import { readManifest } from '../../core/store/manifests.ts';
import { deleteOwedStart, listOwedStarts } from '../../core/store/owed-starts.ts';
import type { Service } from '../../core/store/service.ts';
import { transact } from '../../core/store/table.ts';
import { approvalJson, callerAsApprover, printApproval } from '../approve/report.ts';
import { type AwsOptions, openService, warn } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { splitList } from '../support/selection.ts';
import { printJson } from '../support/terminal.ts';

interface CancelOptions extends AwsOptions {
  all?: boolean;
  json?: boolean;
}

function parseIds(typed: string[], { all }: CancelOptions): string[] {
  const ids = uniq(typed.flatMap((list) => splitList(list.toLowerCase())));
  const bad = ids.find((id) => !APPROVAL_ID.test(id) && !INSTANCE_ID.test(id));
  const listing = '"userdata-drift approvals" lists them.';
  if (bad) throw new UserError(`"${bad}" is the id of neither an approval nor an instance. ${listing}`);
  if (ids.length > 0 === Boolean(all))
    throw new UserError(`Either name approvals, or pass --all. ${listing}`);
  return ids;
}

/** The approvals that can still be cancelled, each with the instances that it covers. */
async function openApprovals(service: Service): Promise<{ id: string; instanceIds: string[] }[]> {
  const open = (await listApprovals(service)).filter(canCancel);
  const covering = open.map(async ({ id }) => {
    const targets = (await readManifest(service, id))?.targets ?? [];
    return { id, instanceIds: targets.flatMap(memberRefs).map(({ instanceId }) => instanceId) };
  });
  return Promise.all(covering);
}

/** Naming an instance that a finished restart left stopped says that it may stay so. */
async function waiveStarts(service: Service, ids: string[], open: { id: string }[]): Promise<string[]> {
  const cancellable = open.map(({ id }) => id);
  const waived = (await listOwedStarts(service.table)).filter(
    (owed) =>
      ids.includes(owed.instanceId) && owed.dueAt <= Date.now() && !cancellable.includes(owed.approvalId),
  );
  for (const owed of waived) await transact(service.table, [deleteOwedStart(service.table, owed)]);
  return waived.map(({ instanceId }) => instanceId);
}

export async function cancel(typed: string[], options: CancelOptions): Promise<ExitCode> {
  const ids = parseIds(typed, options);
  const service = await openService(options);
  const by = await callerAsApprover(service);
  const open = await openApprovals(service);
  const covering = open.filter(
    ({ instanceIds }) => options.all || ids.some((id) => instanceIds.includes(id)),
  );
  const mayStayStopped = await waiveStarts(service, ids, open);

  const found = [...covering.flatMap(({ instanceIds }) => instanceIds), ...mayStayStopped];
  const skipped = ids
    .filter((id) => INSTANCE_ID.test(id) && !found.includes(id))
    .map((id) => ({ id, why: 'No open approval covers it.' }));
  const named = ids.filter((id) => APPROVAL_ID.test(id));
  const cancelled: Approval[] = [];
  for (const id of uniq([...named, ...covering.map((each) => each.id)])) {
    const result = await cancelApproval(service, id, by);
    if (result.outcome === 'refused') skipped.push({ id, why: result.reason });
    else cancelled.push(result.approval);
  }

  for (const { id, why } of skipped) warn(`${id}: ${why}`);
  if (options.json) {
    printJson({ cancelled: cancelled.map(approvalJson), mayStayStopped, skipped });
  } else {
    for (const approval of cancelled) printApproval(approval);
    for (const id of mayStayStopped) console.log(`We will no longer try to start ${id}.`);
    if (options.all && open.length === 0) console.log('No approval is open.');
  }
  return skipped.length > 0 ? EXIT.undecided : EXIT.ok;
}
