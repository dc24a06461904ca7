import { compact, keyBy, uniqBy } from 'es-toolkit';
import { type Alert, openMembers } from '../channels/alert-view.ts';
import type { Evidence } from '../model/delivery.ts';
import type { Group, Member } from '../model/group.ts';
import { refKey } from '../model/instance.ts';
import { trackOf } from '../model/knowledge.ts';
import type { Row } from '../model/row.ts';
import { listMembers } from '../store/groups.ts';
import { readRows } from '../store/rows.ts';
import type { Service } from '../store/service.ts';
import { evidenceOf, pastEvidenceOf } from './evidence.ts';

const LEAVERS_READ = 20;

/** A group as it is now. Every destination is served from the same one. */
export interface Snapshot {
  alert: Alert;
  /** The rows of the open members. */
  rows: Row[];
}

async function rowsOf({ table }: Service, members: Member[]): Promise<Row[]> {
  const rows = keyBy(await readRows(table, members), ({ instance }) => refKey(instance));
  return compact(members.map((member) => rows[refKey(member)]));
}

function decisionOn({ snoozed, knowledge, assessment }: Row): Alert['decisions'][number] | undefined {
  if (snoozed) return { by: snoozed.by, until: snoozed.until };
  const accepted = trackOf(knowledge, assessment.subject).accepted;
  return accepted && { by: accepted.by };
}

/** `remembered` is what was shown last time, for when the rows have moved on. */
export async function readSnapshot(service: Service, group: Group, remembered?: Evidence): Promise<Snapshot> {
  const { id, cause } = group;
  const members = (await listMembers(service.table, id)).sort((a, b) => a.joinedAt - b.joinedAt);
  const open = openMembers({ members });
  const decided = members.filter(({ left }) => left?.outcome === 'accepted' || left?.outcome === 'snoozed');
  const [memberRows, decidedRows] = await Promise.all([
    rowsOf(service, open),
    rowsOf(service, decided.slice(-LEAVERS_READ)),
  ]);
  // A row can have moved to another cause since the members were listed, and no button here may cover that.
  const rows = memberRows.filter(({ findings }) =>
    Object.values(findings).some(({ alert }) => alert?.groupId === id),
  );

  let evidence = evidenceOf(cause, rows) ?? remembered;
  if (!evidence && cause.edit) {
    const [row] = await rowsOf(service, members.slice(0, 1));
    evidence = row && pastEvidenceOf(cause, row);
  }
  const { accountId, region: homeRegion } = service.deployment;
  const decisions = uniqBy(compact(decidedRows.map(decisionOn)), ({ by }) => by);
  return { rows, alert: { id, accountId, homeRegion, cause, members, evidence, decisions } };
}
