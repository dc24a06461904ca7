import { compact, groupBy, memoize, sortBy, uniq } from 'es-toolkit';
import pMap from 'p-map';
import { accountKey } from '../../model/accounts.ts';
import type { StoredAlert } from '../../model/alert.ts';
import { newApproval } from '../../model/approval-state.ts';
import type { Rule } from '../../model/config/remedies.ts';
import { refKey } from '../../model/instance.ts';
import { type Approval, hasEnded, type Stop, wasCalledOff } from '../../model/remedy.ts';
import { findingsOf, type Row } from '../../model/row.ts';
import { isDrift } from '../../model/status.ts';
import { DEFINITIONS, ignoresUserData, remediesFor } from '../../remedies/definitions.ts';
import { imageOf } from '../../remedies/failures.ts';
import { obstacleTo } from '../../remedies/fit.ts';
import { subjectTrack } from '../../remedies/needs.ts';
import { rowsByTarget, targetFor } from '../../remedies/targets.ts';
import { putApproval, readApproval } from '../../store/approvals.ts';
import type { HeldVersion } from '../../store/holds.ts';
import type { LedgerEntry } from '../../store/ledger.ts';
import { meaningOf } from '../../store/meanings.ts';
import { readPause } from '../../store/pause.ts';
import { isHub, type Service } from '../../store/service.ts';
import { transact } from '../../store/table.ts';
import { heldVersionOf, wasRevised } from '../holds.ts';
import { requireManifest, saveOwnManifest } from '../manifests.ts';
import { type Memory, openMemory } from '../memory.ts';
import { gatherFacts, weigh } from '../weigh.ts';
import { scheduleOf } from './delay.ts';
import { hasRoom, openLedgers, type RuleHistory, type RuleLedgers } from './ledgers.ts';
import { ruleMatches, whyRuleMayNotTouch } from './match.ts';
import { unreachedBy } from './unreached.ts';

/** An approval is saved in one transaction with its ledgers, and that takes 100 items. The rest get the next approval. */
const MAX_LEDGERS = 90;

/** One rule's pass over the findings of one release, or of one content. */
interface Pass {
  service: Service;
  rule: Rule;
  memory: Memory;
  ledgers: RuleLedgers;
  /** Set if the findings are not those behind the rows' status. */
  topic: string | undefined;
  approvalOf(id: string): Promise<Approval | undefined>;
  unreachedBy(approval: Approval): Promise<string[]>;
}

type RuleAlert = { id: string } & Pick<Pass, 'topic'>;

/** One instance, or the members of one group, that the rule may yet approve. */
interface Eligible {
  rows: [Row, ...Row[]];
  version: HeldVersion;
  history: RuleHistory;
}

const failedElsewhere = (stop: Stop | undefined, { instance }: Row): boolean =>
  stop?.reportedBy !== undefined && stop.reportedBy !== accountKey(instance);

/** An account that halts a rollout must not keep the rule's cap for instances that were never touched. */
async function freeUnusedRoom(pass: Pass, row: Row, { own }: RuleHistory): Promise<void> {
  for (const { entries } of isHub(pass.service) ? own : []) {
    for (const id of uniq(Object.values(entries).map(({ approvalId }) => approvalId))) {
      const approval = await pass.approvalOf(id);
      if (!approval || !hasEnded(approval) || !failedElsewhere(approval.stop, row)) continue;
      for (const instanceId of await pass.unreachedBy(approval))
        if (entries[instanceId]?.approvalId === id) delete entries[instanceId];
    }
  }
}

/** A rule tries content on an instance once, unless that try never reached it or was undone by other content. */
async function countsAsTried(
  { service, approvalOf }: Pass,
  row: Row,
  version: HeldVersion,
  entry: LedgerEntry,
): Promise<boolean> {
  if (entry.image !== undefined && entry.image !== version.image) return false;
  const { attempt } = subjectTrack(row);
  const isRollback =
    attempt && attempt.at > entry.at && (await meaningOf(service, attempt.hash)) !== version.meaning;
  if (isRollback && entry.at > 0) return false;
  const { stop } = (await approvalOf(entry.approvalId)) ?? {};
  // Whatever made us withdraw an approval is remembered elsewhere, for as long as it holds.
  const wasWithdrawn = stop?.as === 'superseded' || (stop?.as === 'cancelled' && stop.by === undefined);
  // So is a failure in another account, which says nothing of this instance.
  return !(wasWithdrawn || failedElsewhere(stop, row)) || attempt?.approvalId === entry.approvalId;
}

/** Format 1 did not put the release in its manifests, so its ledgers say which release a cancelled approval was for. */
async function isStoppedInFormatOne(
  { approvalOf, memory }: Pass,
  { history, version }: Eligible,
): Promise<boolean> {
  for (const id of history.formatOneApprovalIds) {
    const approval = await approvalOf(id);
    if (!approval || !wasCalledOff(approval)) continue;
    const hold = (await memory.holds()).find(({ approvalId }) => approvalId === id);
    if (!hold || !wasRevised(hold, version)) return true;
  }
  return false;
}

/** Two approvals at once would each have a canary of their own. */
async function hasOpenApproval({ approvalOf, rule }: Pass, { history }: Eligible): Promise<boolean> {
  const ids = [
    ...compact(history.own.map(({ latestApprovalId }) => latestApprovalId)),
    ...history.formatOneApprovalIds,
  ];
  const approvals = compact(await Promise.all(ids.map((id) => approvalOf(id))));
  return approvals.some((approval) => approval.approvers[0]?.id === rule.name && !hasEnded(approval));
}

async function eligible(pass: Pass, rows: [Row, ...Row[]]): Promise<Eligible | undefined> {
  const { service, rule, memory, ledgers } = pass;
  const target = targetFor(service.config, rule.remedy, rows);
  const version = await heldVersionOf(service, target, await imageOf(target));
  const [row] = rows;
  const history = await ledgers.historyOf(row, target, version);
  const candidate = { rows, version, history };
  await freeUnusedRoom(pass, row, history);
  if (!hasRoom(history, rule, [row.instance.instanceId]) || (await hasOpenApproval(pass, candidate)))
    return undefined;
  for (const entry of history.earlier) if (await countsAsTried(pass, row, version, entry)) return undefined;
  const isStopped =
    ((await memory.whyNoRule(target, version)) ??
      (await memory.whyBootFailed(target, target.group && row))) !== undefined ||
    (await isStoppedInFormatOne(pass, candidate));
  return isStopped ? undefined : candidate;
}

/** As many as the rule has room for, each counted in its ledgers. A group counts with every member that it would lose. */
async function choose({ service, rule, ledgers, topic }: Pass, candidates: Eligible[]): Promise<Row[]> {
  const all = candidates.flatMap(({ rows }) => rows);
  const { covered } = await weigh(service, rule.remedy, all, {
    rule,
    facts: gatherFacts(service, all, topic),
  });
  const proposals = new Map(covered.map((proposal) => [proposal.row, proposal]));
  const chosen: Row[] = [];
  for (const { rows, version, history } of candidates) {
    const proposal = proposals.get(rows[0]);
    if (!proposal || proposal.destructive) continue;
    if (!ledgers.reserve(history, proposal.replaces?.instanceIds ?? [rows[0].instance.instanceId], version))
      continue;
    chosen.push(...rows.filter((row) => proposals.has(row)));
    if (proposal.replaces || ledgers.editedCount() >= MAX_LEDGERS) break;
  }
  return chosen;
}

/** It has no start time yet: its delay begins when its notice has been delivered. */
async function draftApproval({ service, rule }: Pass, rows: Row[], alertId: string): Promise<Approval> {
  const id = await saveOwnManifest(service, { action: rule.remedy, rows, groupId: alertId });
  const { validUntil } = scheduleOf(service.config, rule, Date.now());
  const approval = newApproval(
    id,
    await requireManifest(service, id),
    { kind: 'rule', id: rule.name },
    validUntil,
  );
  return { ...approval, state: 'scheduled' };
}

async function applyRule(service: Service, rule: Rule, rows: Row[], alert: RuleAlert): Promise<void> {
  const { table } = service;
  const ledgers = openLedgers(service, rule);
  const approvalOf = memoize((id: string) => readApproval(table, id));
  const unreached = memoize((approval: Approval) => unreachedBy(service, approval));
  const pass = {
    service,
    rule,
    ledgers,
    approvalOf,
    unreachedBy: unreached,
    topic: alert.topic,
    memory: openMemory(service),
  };
  const targets = rowsByTarget(rule.remedy, sortBy(rows, [({ instance }) => refKey(instance)]));
  const candidates = compact(await pMap(targets, (each) => eligible(pass, each), { concurrency: 16 }));

  // What was taken over from format 1 is saved first, by itself, whether or not anything can be approved.
  const inherited = ledgers.writes();
  if (inherited.length > 0) {
    for (const write of inherited) await transact(table, [write]);
    return applyRule(service, rule, rows, alert);
  }
  const chosen = candidates.length > 0 ? await choose(pass, candidates) : [];
  if (chosen.length === 0) return;
  const approval = await draftApproval(pass, chosen, alert.id);
  await transact(table, [putApproval(table, approval), ...ledgers.writes(approval.id)]);
}

/** Lets the config's rules approve remedies for an alert's open findings. Safe to repeat. */
export async function autoApprove(service: Service, { id, cause }: StoredAlert, rows: Row[]): Promise<void> {
  const { mode, autoRemediate } = service.config;
  const fixes = remediesFor(cause.topic);
  const topic = fixes.length > 0 ? cause.topic : undefined;
  const rules = autoRemediate.filter(
    ({ remedy }) => !ignoresUserData(remedy) && (!topic || fixes.includes(remedy)),
  );
  const matched = rows.flatMap((row) => {
    const rule = rules.find((each) => ruleMatches(each, row, topic ?? row.assessment.status));
    const findings = topic ? findingsOf(row) : [row.findings.drift];
    if (!rule || !findings.some((finding) => finding?.alert?.groupId === id)) return [];
    // Drift of the user data has an alert, a grace period and a cap of its own, which this finding must not bypass.
    if (topic && isDrift(row.assessment.status)) return [];
    return (whyRuleMayNotTouch(rule, row) ?? obstacleTo(DEFINITIONS[rule.remedy], row))
      ? []
      : [{ row, rule }];
  });
  if (mode === 'detect' || matched.length === 0 || (await readPause(service.table))) return;
  const batches = groupBy(matched, ({ row, rule }) => {
    const { release, source, hash } = subjectTrack(row).desired ?? {};
    return JSON.stringify([rule.name, release ?? [source, hash]]);
  });
  for (const batch of Object.values(batches)) {
    const rule = batch[0]?.rule;
    if (rule)
      await applyRule(
        service,
        rule,
        batch.map(({ row }) => row),
        { id, topic },
      );
  }
}
