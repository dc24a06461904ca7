import { groupBy, pickBy, sortBy } from 'es-toolkit';
import { newApproval } from '../../model/approval-state.ts';
import type { Rule } from '../../model/config/remedies.ts';
import type { Group } from '../../model/group.ts';
import type { Desired } from '../../model/knowledge.ts';
import { type Approval, hasEnded, wasCalledOff } from '../../model/remedy.ts';
import type { Row } from '../../model/row.ts';
import { subjectTrack } from '../../remedies/needs.ts';
import { byScalingGroup } from '../../remedies/targets.ts';
import { putApproval, readApproval } from '../../store/approvals.ts';
import {
  hasFailedBefore,
  type Ledger,
  ledgerId,
  putLedger,
  readLedger,
  versionKey,
} from '../../store/ledger.ts';
import { readPause } from '../../store/pause.ts';
import type { Service } from '../../store/service.ts';
import { transact } from '../../store/table.ts';
import { requireManifest, saveOwnManifest } from '../manifests.ts';
import { weigh } from '../offers.ts';
import { scheduleOf } from './delay.ts';
import { isSetAside, ruleMatches } from './match.ts';

interface Candidate {
  row: Row;
  rule: Rule;
  desired: Desired;
}

const idOf = ({ row }: Candidate): string => row.instance.instanceId;

/** An instance that is back with other content shows that the release's name has been used again. */
function currentRound(ledger: Ledger, untried: Candidate[]): Ledger {
  if (!untried.some((each) => ledger.approved[idOf(each)]?.round === ledger.round)) return ledger;
  const approved = pickBy(ledger.approved, ({ round }) => round === ledger.round) as Ledger['approved'];
  return { version: ledger.version, round: ledger.round + 1, approved, latest: {} };
}

/** A rule has one approval open at a time, and no rule goes on once any has been halted or cancelled. */
async function isClear({ table }: Service, { latest }: Ledger, rule: Rule): Promise<boolean> {
  for (const [name, id] of Object.entries(latest)) {
    const approval = await readApproval(table, id);
    if (approval && (wasCalledOff(approval) || (name === rule.name && !hasEnded(approval)))) return false;
  }
  return true;
}

async function withoutFailed({ table }: Service, candidates: Candidate[]): Promise<Candidate[]> {
  const kept: Candidate[] = [];
  for (const [hash, sharing] of Object.entries(groupBy(candidates, ({ desired }) => desired.hash))) {
    if (!(await hasFailedBefore(table, hash))) kept.push(...sharing);
  }
  return kept;
}

/** As many as the rule has room for. A refresh takes a whole group, so the whole group must fit. */
async function choose(service: Service, rule: Rule, rows: Row[], room: number): Promise<Row[]> {
  const { covered } = await weigh(service, rule.remedy, rows);
  const safe = covered.filter(({ destructive }) => !destructive);
  const ordered = sortBy(safe, [({ row }) => row.instance.instanceId]);
  if (rule.remedy !== 'refresh') return ordered.slice(0, room).map(({ row }) => row);
  const group = ordered.find(({ replaces = Infinity }) => replaces <= room)?.row;
  const groups = byScalingGroup(ordered.map(({ row }) => row));
  return groups.find((members) => group && members.includes(group)) ?? [];
}

async function draftApproval(service: Service, rule: Rule, rows: Row[], groupId: string): Promise<Approval> {
  const id = await saveOwnManifest(service, { action: rule.remedy, rows, groupId });
  const manifest = await requireManifest(service, id);
  const { validUntil } = scheduleOf(service.config, rule, Date.now());
  return {
    ...newApproval(id, manifest, { kind: 'rule', id: rule.name }, validUntil),
    state: 'scheduled',
  };
}

async function approveUnder(
  service: Service,
  groupId: string,
  id: string,
  rule: Rule,
  all: Candidate[],
): Promise<void> {
  const { table } = service;
  const saved = await readLedger(table, id);
  const untried = all.filter((each) => saved.approved[idOf(each)]?.versionKey !== versionKey(each.desired));
  const ledger = currentRound(saved, untried);
  const spent = Object.values(ledger.approved).filter(
    (entry) => entry.round === ledger.round && entry.rule === rule.name,
  );
  const room = rule.maxInstances - spent.length;
  if (untried.length === 0 || room <= 0 || !(await isClear(service, ledger, rule))) return;

  const eligible = await withoutFailed(service, untried);
  const rows = await choose(
    service,
    rule,
    eligible.map(({ row }) => row),
    room,
  );
  if (rows.length === 0) return;
  const approval = await draftApproval(service, rule, rows, groupId);
  const approved = { ...ledger.approved };
  for (const each of eligible.filter(({ row }) => rows.includes(row))) {
    approved[idOf(each)] = { versionKey: versionKey(each.desired), rule: rule.name, round: ledger.round };
  }
  const next = { ...ledger, approved, latest: { ...ledger.latest, [rule.name]: approval.id } };
  await transact(table, [putApproval(table, approval), putLedger(table, id, next)]);
}

/** Lets the config's rules approve remedies for a group's open findings. Safe to repeat. */
export async function autoApprove(service: Service, group: Pick<Group, 'id'>, rows: Row[]): Promise<void> {
  const { mode, autoRemediate } = service.config;
  const candidates = rows.flatMap((row): Candidate[] => {
    const rule = autoRemediate.find((each) => ruleMatches(each, row));
    const { desired } = subjectTrack(row);
    const alerting = row.findings.drift?.alert?.groupId === group.id;
    return rule && desired && alerting && !isSetAside(row) ? [{ row, rule, desired }] : [];
  });
  if (mode === 'detect' || candidates.length === 0 || (await readPause(service.table))) return;
  const lots = groupBy(candidates, ({ rule, desired }) => `${ledgerId(desired)} ${rule.name}`);
  for (const lot of Object.values(lots)) {
    const [first] = lot;
    if (first) await approveUnder(service, group.id, ledgerId(first.desired), first.rule, lot);
  }
}
