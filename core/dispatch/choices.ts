import pMap from 'p-map';
import { saveManifest } from '../approvals/manifests.ts';
import { type Offers, offersFor } from '../approvals/offers.ts';
import { listApprovals } from '../approvals/progress.ts';
import type { Shown } from '../approvals/weigh.ts';
import type { Choice, Choices } from '../channels/alert-view.ts';
import { hasApprovers } from '../channels/slack/rights.ts';
import { topicOf } from '../checks/index.ts';
import { verdictsOf } from '../findings/verdicts.ts';
import { rightsOf } from '../model/config/alerts.ts';
import { type Approval, hasEnded, isRemedy, MAX_TARGETS, REMEDIES } from '../model/remedy.ts';
import { ignoresUserData, remediesFor } from '../remedies/definitions.ts';
import { readManifest } from '../store/manifests.ts';
import type { Service } from '../store/service.ts';
import { acceptAndSnooze, type Candidate } from './accept-and-snooze-buttons.ts';
import type { Snapshot } from './snapshot.ts';

const IDS_IN_A_COMMAND = 10;

const NO_OFFERS: Offers = { offers: [], missing: [], advice: [] };

/** The ids of the instances that a rollout is working through. They need no second offer. */
async function instancesInRollout(service: Service, approvals: Approval[]): Promise<Set<string>> {
  const active = approvals.filter(
    (approval) => !hasEnded(approval) && approval.state !== 'needs-second' && approval.state !== 'scheduled',
  );
  const manifests = await Promise.all(active.map(({ id }) => readManifest(service, id)));
  const targets = manifests.flatMap((manifest) => manifest?.targets ?? []);
  return new Set(targets.flatMap(({ instanceId, group }) => group?.members ?? instanceId));
}

/** Warnings and refusals can name commands, keys and files, so a summary only says where to read them. */
function withoutContent({ offers, missing, advice }: Offers): Offers {
  const warning = 'It has warnings. Read them with userdata-drift approve --dry-run.';
  return {
    offers: offers.map((offer) => ({ ...offer, warnings: offer.warnings.length > 0 ? [warning] : [] })),
    missing: missing.map(({ remedy }) => ({
      remedy,
      why: 'userdata-drift approve --dry-run gives the reason.',
    })),
    advice,
  };
}

/** What can be done about an open alert. Each button gets a manifest of exactly the rows that it is shown for. */
export async function readChoices(
  service: Service,
  { alert, rows, reported }: Snapshot,
): Promise<Choices | undefined> {
  const { config } = service;
  const { id: groupId, cause } = alert;
  if (rows.length === 0 || topicOf(cause).alerts === 'never') return undefined;
  const underWay = await listApprovals(service, { groupId, open: true });
  const inRollout = await instancesInRollout(service, underWay);
  // An instance that cannot be read just now keeps its finding, but a decision on it would be on the wrong thing.
  const decidable = new Set(reported.map(({ row }) => row));
  const unreadable = rows
    .filter((row) => !decidable.has(row))
    .flatMap((row) => verdictsOf(row).find(({ status }) => status === 'unknown') ?? []);
  const free = reported.filter(({ row }) => !inRollout.has(row.instance.instanceId)).slice(0, MAX_TARGETS);
  // A remedy acts on the finding behind an instance's status. Another finding's alert offers only those that name it.
  const topic = remediesFor(cause.topic).length > 0 ? cause.topic : undefined;
  const remediable = free
    .filter(
      ({ row, verdict }) =>
        topic !== undefined ||
        (verdict.fingerprint === row.assessment.fingerprint && verdict.status !== 'unknown'),
    )
    .map(({ row }) => row);

  const fitting = topic ? remediesFor(topic) : REMEDIES.filter((name) => !ignoresUserData(name));
  const found = remediable.length === 0 ? NO_OFFERS : await offersFor(service, remediable, topic, fitting);
  // In detect mode no content is looked at for an offer, so there is none to hide.
  const hidesContent = config.slack.content === 'summary' && config.mode === 'remediate';
  const { offers, missing, advice } = hidesContent ? withoutContent(found) : found;
  const matter = { critical: cause.critical, teams: [cause.team ?? null] };
  const toChoice = async ({ rows, shown, ...choice }: Candidate & { shown?: Shown }): Promise<Choice> => {
    const { action } = choice;
    const hasButton = hasApprovers(config, { ...matter, action });
    return {
      ...choice,
      count: rows.length,
      instanceIds: rows.slice(0, IDS_IN_A_COMMAND).map(({ instance }) => instance.instanceId),
      manifestId: hasButton ? await saveManifest(service, { action, rows, groupId, shown }) : undefined,
    };
  };
  const candidates = [
    ...offers.map(({ remedy, ...offer }) => ({ ...offer, action: remedy })),
    ...acceptAndSnooze(cause, free),
  ];
  // A manifest of thousands of instances takes megabytes to build, so those are built one at a time.
  const concurrency = free.length > 1000 ? 1 : candidates.length || 1;
  return {
    offered: await pMap(candidates, toChoice, { concurrency }),
    missing,
    advice,
    unreadable: unreadable[0] && { count: unreadable.length, why: unreadable[0].reason },
    underWay: underWay.filter(({ action, state }) => isRemedy(action) || state === 'needs-second'),
    secondApprover: rightsOf(config, cause.team).secondApprover,
    hasButtons: hasApprovers(config, { ...matter, action: REMEDIES[0] }),
  };
}
