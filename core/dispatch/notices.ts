import { compact, groupBy, uniq } from 'es-toolkit';
import type { Alert } from '../channels/alert-view.ts';
import { channelsFor } from '../channels/channels.ts';
import { describeFleet, digestTitle, type Entry, type Overview } from '../channels/overview.ts';
import { isInUse } from '../channels/slack/routes.ts';
import { permalink } from '../channels/slack/workspace.ts';
import type { StoredAlert } from '../model/alert.ts';
import { alertDeliveryId, type Delivery, type DestinationState, shortDigest } from '../model/delivery.ts';
import { counted } from '../model/plural.ts';
import { scopeFromKey, scopeKey } from '../model/scope.ts';
import { newDelivery, readDelivery } from '../store/deliveries.ts';
import { latestDigest } from './digest-time.ts';
import { describeComparison, type Fleet, readFleet } from './fleet.ts';
import type { Invocation } from './invocation.ts';
import { deliver, type OutboxEntry } from './outbox.ts';

/** A message about the whole deployment, sent once for each revision. */
interface Notice {
  kind: Overview['kind'];
  /** The Slack channel that it is for. With none, it is for the webhook and the topic. */
  channel: string | undefined;
  /** For the first summary of a Region that was added later: its `scopeKey`. */
  scope?: string | undefined;
  revision: string;
  /** Undefined when there turns out to be nothing to say. */
  write: () => Promise<Pick<Overview, 'title' | 'lead' | 'entries'> | undefined>;
}

const idOf = ({ kind, channel = 'all', scope }: Notice): string => compact([kind, channel, scope]).join('#');

function noticeEntry({ service }: Invocation, notice: Notice, delivery: Delivery): OutboxEntry {
  const { accountId, region: homeRegion } = service.deployment;
  const destinations: OutboxEntry['destinations'] = {};
  for (const [name, { sendOverview }] of channelsFor(service, notice.channel)) {
    if (!sendOverview || (notice.channel && name !== 'slack')) continue;
    destinations[name] = async (checkpoint) => {
      const written = await notice.write();
      if (!written) return;
      await sendOverview(
        { ...written, kind: notice.kind, at: Date.now(), accountId, homeRegion },
        checkpoint,
      );
    };
  }
  return { delivery, revision: notice.revision, minInterval: 0, destinations };
}

function alertsIn({ alerts }: Fleet, channel: string | undefined): [string, Entry][] {
  return [...alerts].filter(([, { cause }]) => !channel || cause.channel === channel);
}

function summary(invocation: Invocation, channel: string | undefined, scope?: string): Notice {
  const write = async () => {
    const added = scope === undefined ? undefined : scopeFromKey(scope);
    const fleet = await (added ? readFleet({ ...invocation.service, scopes: [added] }) : invocation.fleet());
    const entries = alertsIn(fleet, channel).map(([, entry]) => entry);
    const where = channel
      ? 'Details are in the thread, or in a message of their own.'
      : 'These alerts were open:';
    const found = entries.length > 0 ? where : 'No alert was open here. Any drift gets a message of its own.';
    const title = `userdata-drift is watching ${counted(fleet.size, 'instance')}${added ? ` in ${added.region}` : ''}`;
    return { title, lead: `${describeFleet(fleet.counts, fleet.notCompared)} ${found}`, entries };
  };
  return { kind: 'summary', channel, scope, revision: 'once', write };
}

/** A Slack channel other than the default has a summary only because an alert asked for one, so no list holds it. */
export function summaryEntryById(invocation: Invocation, delivery: Delivery): OutboxEntry | undefined {
  const [kind, channel = '', ...scope] = delivery.id.split('#');
  if (kind !== 'summary' || !isInUse(invocation.service.config, channel)) return undefined;
  return noticeEntry(invocation, summary(invocation, channel, scope.join('#') || undefined), delivery);
}

/** Posts the summary of the first sweep that found this alert, unless that has been done or the Slack channel is out of use. */
export async function ensureSummary(
  invocation: Invocation,
  { members }: Alert,
  channel: string,
): Promise<DestinationState | undefined> {
  const { firstCompletedAt, addedScopes } = await invocation.sweepState();
  const scope = members.map(scopeKey).findLast((key) => key in addedScopes);
  if ((scope ? addedScopes[scope]?.completedAt : firstCompletedAt) === undefined) return undefined;
  const id = idOf(summary(invocation, channel, scope));
  const delivering =
    invocation.summaries.get(id) ??
    readDelivery(invocation.service.table, id).then((delivery) => {
      const entry = summaryEntryById(invocation, delivery);
      return entry ? deliver(invocation, entry) : delivery;
    });
  invocation.summaries.set(id, delivering);
  return (await delivering).destinations.slack ?? { memo: {} };
}

function digest(
  invocation: Invocation,
  channel: string | undefined,
  deliveries: Map<string, Delivery>,
): Notice {
  const { service } = invocation;
  const { date, at } = latestDigest(service.config.digest, Date.now());
  const write = async () => {
    const alerts = alertsIn(await invocation.fleet(), channel);
    // An alert that opened after the digest's hour has only just been announced.
    if (!alerts.some(([, { since }]) => since < at)) return undefined;
    const entries = await Promise.all(
      alerts.map(async ([id, entry]) => {
        const { posted, told } = deliveries.get(alertDeliveryId(id))?.destinations.slack?.memo ?? {};
        return { ...entry, url: channel && posted && told ? await permalink(service, posted) : undefined };
      }),
    );
    const lead = `The daily digest for ${date}. ${await describeComparison(await invocation.fleet())}`;
    return { title: digestTitle(entries), lead, entries };
  };
  return { kind: 'digest', channel, revision: date, write };
}

function trailWarning(channel: string | undefined, problems: { region: string; problem: string }[]): Notice {
  const sentences = Object.entries(groupBy(problems, ({ problem }) => problem)).map(
    ([problem, same]) => `${same.map(({ region }) => region).join(', ')}: ${problem}`,
  );
  const lead = `${sentences.join(' ')} While that lasts, drift is still found, but alerts may not say who made a change. "userdata-drift doctor" says whether it still does.`;
  const write = async () => ({ title: 'CloudTrail could not be read', lead, entries: [] });
  return { kind: 'warning', channel, revision: shortDigest(problems), write };
}

/** The summaries, digests and warnings that should have gone out by now. */
export async function noticeEntries(
  invocation: Invocation,
  alerts: StoredAlert[],
  deliveries: Map<string, Delivery>,
): Promise<OutboxEntry[]> {
  const { slack, digest: schedule } = invocation.service.config;
  const { firstCompletedAt, trails, addedScopes } = await invocation.sweepState();
  if (firstCompletedAt === undefined) return [];
  const withChannels = (channels: (string | undefined)[]) => [
    undefined,
    ...(slack.webhook ? [] : uniq(compact(channels))),
  ];
  const problems = Object.entries(trails)
    .flatMap(([region, { problem }]) => (problem ? [{ region, problem }] : []))
    .sort((a, b) => a.region.localeCompare(b.region));
  const isDigestDue = schedule.enabled && firstCompletedAt < latestDigest(schedule, Date.now()).at;

  const home = withChannels([slack.channel]);
  const notices = home.map((channel) => summary(invocation, channel));
  for (const scope of invocation.service.scopes.map(scopeKey)) {
    if (addedScopes[scope]?.completedAt)
      notices.push(...home.map((channel) => summary(invocation, channel, scope)));
  }
  if (problems.length > 0) notices.push(...home.map((channel) => trailWarning(channel, problems)));
  if (isDigestDue && alerts.length > 0) {
    const busy = withChannels(alerts.map(({ cause }) => cause.channel));
    notices.push(...busy.map((channel) => digest(invocation, channel, deliveries)));
  }
  return notices.map((notice) =>
    noticeEntry(invocation, notice, deliveries.get(idOf(notice)) ?? newDelivery(idOf(notice))),
  );
}
