import { compact, groupBy, maxBy, uniq } from 'es-toolkit';
import pMap from 'p-map';
import type { Alert } from '../channels/alert-view.ts';
import { accountList } from '../channels/format.ts';
import { describeFleet, digestTitle, type Entry, MAX_ENTRIES, worstFirst } from '../channels/overview.ts';
import { isInUse } from '../channels/slack/routes.ts';
import { permalink } from '../channels/slack/workspace.ts';
import { describeUnread, unreadAccounts } from '../findings/outages.ts';
import { summaryDueAt, summaryKeyOf } from '../findings/summaries.ts';
import { accountKey, accountOf, accountsAmong, describeAccount, HOME } from '../model/accounts.ts';
import type { StoredAlert } from '../model/alert.ts';
import { alertDeliveryId, type Delivery, type DestinationState, shortDigest } from '../model/delivery.ts';
import { counted } from '../model/plural.ts';
import { REGION, type Scope } from '../model/scope.ts';
import { newDelivery, readDelivery } from '../store/deliveries.ts';
import { listScopeStates, type ScopeState } from '../store/scope-states.ts';
import { isHub, isWatched, type Service } from '../store/service.ts';
import type { SweepState } from '../store/sweeps.ts';
import { accountNotices, NEWS_FOR } from './account-notices.ts';
import { latestDigest } from './digest-time.ts';
import { describeComparison, type FleetPart, partOf } from './fleet.ts';
import type { Invocation } from './invocation.ts';
import { idOf, type Notice, noticeEntry } from './notice.ts';
import { deliver, type OutboxEntry } from './outbox.ts';

function alertsIn({ alerts }: FleetPart, channel: string | undefined): [string, Entry][] {
  return [...alerts].filter(([, { cause }]) => !channel || cause.channel === channel);
}

/** An account may join more than once, and each time has a summary. A Region's is as release 429cf8f named it. */
const subjectOf = ({ addedScopes }: SweepState, key: string | undefined): string | undefined =>
  key === undefined || REGION.test(key) ? key : `${key}@${addedScopes[key]?.startedAt}`;

/** The scopes that a summary is about, and how its title names them. */
function coverageOf(
  service: Service,
  sweeps: SweepState,
  key: string | undefined,
): { scopes: Scope[]; place: string } {
  if (key === undefined) {
    const scopes = service.scopes.filter(
      (scope) => summaryKeyOf(sweeps, scope) === undefined || !isHub(service),
    );
    const accounts = accountsAmong(service.accounts, scopes);
    return { scopes, place: isHub(service) ? ` in ${counted(accounts.length, 'account')}` : '' };
  }
  if (REGION.test(key))
    return { scopes: service.scopes.filter(({ region }) => region === key), place: ` in ${key}` };
  const account = accountOf(service.accounts, key === HOME ? {} : { account: key });
  return {
    scopes: service.scopes.filter((scope) => accountKey(scope) === key),
    place: ` in account ${describeAccount(account)}`,
  };
}

function summary(invocation: Invocation, channel: string | undefined, subject?: string): Notice {
  const { service } = invocation;
  const write = async () => {
    const [sweeps, whole] = await Promise.all([invocation.sweepState(), invocation.fleet()]);
    const key = subject?.split('@')[0];
    const { scopes, place } = coverageOf(service, sweeps, key);
    const fleet = partOf(whole, scopes);
    const entries = alertsIn(fleet, channel).map(([, entry]) => entry);
    const where = channel
      ? 'Details are in the thread, or in a message of their own.'
      : 'These alerts were open:';
    const found = entries.length > 0 ? where : 'No alert was open here. Any drift gets a message of its own.';
    const accounts = accountsAmong(service.accounts, scopes);
    const isOfOneAccount = key !== undefined && !REGION.test(key);
    const ofHub = [
      !isOfOneAccount && accounts.length > 0 && `Accounts: ${accountList(accounts)}.`,
      describeUnread(
        unreadAccounts(key === undefined ? service : { ...service, scopes }, sweeps, whole.states),
      ),
      key === undefined && sweeps.listing?.reason,
    ];
    const lead = [describeFleet(fleet.counts, fleet.notCompared), ...(isHub(service) ? ofHub : []), found];
    const title = `userdata-drift is watching ${counted(fleet.size, 'instance')}${place}`;
    return { title, lead: compact(lead).join(' '), entries };
  };
  return { kind: 'summary', channel, subject, revision: 'once', write };
}

/** A Slack channel other than the default has a summary only because an alert asked for one, so no list holds it. */
export function summaryEntryById(invocation: Invocation, delivery: Delivery): OutboxEntry | undefined {
  const [kind, channel = '', ...subject] = delivery.id.split('#');
  if (kind !== 'summary' || !isInUse(invocation.service.config, channel)) return undefined;
  return noticeEntry(invocation, summary(invocation, channel, subject.join('#') || undefined), delivery);
}

/** Posts the summary of the first sweep that found this alert, unless that has been done or the Slack channel is out of use. */
export async function ensureSummary(
  invocation: Invocation,
  { members }: Alert,
  channel: string,
): Promise<DestinationState | undefined> {
  const sweeps = await invocation.sweepState();
  // An alert may span accounts, and one whose first sweep is slow must not hold it back from the others.
  const due = uniq(members.map((member) => summaryKeyOf(sweeps, member))).flatMap((key) => {
    const at = summaryDueAt(sweeps, key);
    return at === undefined ? [] : [{ key, at }];
  });
  const latest = maxBy(due, ({ at }) => at);
  if (!latest) return undefined;
  const id = idOf({ kind: 'summary', channel, subject: subjectOf(sweeps, latest.key) });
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
    const [sweeps, whole] = await Promise.all([invocation.sweepState(), invocation.fleet()]);
    const fleet = partOf(whole, service.scopes);
    const alerts = alertsIn(fleet, channel).map(([id, entry]) => ({ ...entry, id }));
    // An alert that opened after the digest's hour has only just been announced.
    if (!alerts.some(({ since }) => since < at)) return undefined;
    const withLink = async ({ id, ...entry }: Entry & { id: string }, position: number) => {
      const { posted, told } = deliveries.get(alertDeliveryId(id))?.destinations.slack?.memo ?? {};
      const isLinked = channel && posted && told && position < MAX_ENTRIES;
      return { ...entry, url: isLinked ? await permalink(service, posted) : undefined };
    };
    const entries = await pMap(worstFirst(alerts), withLink);
    const unread = isHub(service) ? unreadAccounts(service, sweeps, whole.states) : [];
    const lead = compact([
      `The daily digest for ${date}.`,
      await describeComparison(service, fleet, unread.length === 0),
      describeUnread(unread),
    ]).join(' ');
    return { title: digestTitle(entries), lead, entries };
  };
  return { kind: 'digest', channel, revision: date, write };
}

/** Members are told apart only by their problems, or every blip in one of hundreds of scopes would be a new warning. */
function trailWarning(
  service: Service,
  { trails }: SweepState,
  states: ScopeState[],
  channel: string | undefined,
): Notice[] {
  const ofHome = Object.entries(trails)
    .flatMap(([region, { problem }]) => (problem ? [{ region, problem }] : []))
    .sort((a, b) => a.region.localeCompare(b.region));
  const blind = states.filter(
    ({ scope, trail }) => scope.account && trail.problem && isWatched(service, scope),
  );
  const ofMembers = groupBy(blind, ({ trail }) => trail.problem ?? '');
  const sentences = [
    ...Object.entries(groupBy(ofHome, ({ problem }) => problem)).map(
      ([problem, same]) => `${same.map(({ region }) => region).join(', ')}: ${problem}`,
    ),
    ...Object.entries(ofMembers).map(
      ([problem, same]) =>
        `${accountList(
          accountsAmong(
            service.accounts,
            same.map(({ scope }) => scope),
          ),
        )}: ${problem}`,
    ),
  ];
  if (sentences.length === 0) return [];
  const lead = `${sentences.join(' ')} While that lasts, drift is still found, but alerts may not say who made a change. "userdata-drift doctor" says whether it still does.`;
  const write = async () => ({ title: 'CloudTrail could not be read', lead, entries: [] });
  return [
    { kind: 'warning', channel, revision: shortDigest([...ofHome, ...Object.keys(ofMembers).sort()]), write },
  ];
}

/** The summaries, digests and warnings that should have gone out by now. */
export async function noticeEntries(
  invocation: Invocation,
  alerts: StoredAlert[],
  deliveries: Map<string, Delivery>,
): Promise<OutboxEntry[]> {
  const { service } = invocation;
  const { slack, digest: schedule } = service.config;
  const sweeps = await invocation.sweepState();
  const { firstCompletedAt } = sweeps;
  if (firstCompletedAt === undefined) return [];
  const states = sweeps.hasMembers ? await listScopeStates(service.table) : [];
  const withChannels = (channels: (string | undefined)[]) => [
    undefined,
    ...(slack.webhook ? [] : uniq(compact(channels))),
  ];
  const isDigestDue = schedule.enabled && firstCompletedAt < latestDigest(schedule, Date.now()).at;

  const summarized = uniq([undefined, ...service.scopes.map((scope) => summaryKeyOf(sweeps, scope))]).filter(
    (key) => {
      const at = summaryDueAt(sweeps, key);
      return at !== undefined && (key === undefined || REGION.test(key) || Date.now() - at < NEWS_FOR);
    },
  );

  const notices = withChannels([slack.channel]).flatMap((channel) => [
    ...summarized.map((key) => summary(invocation, channel, subjectOf(sweeps, key))),
    ...accountNotices(service, { sweeps, states }, deliveries, channel),
    ...trailWarning(service, sweeps, states, channel),
  ]);
  if (isDigestDue && alerts.length > 0) {
    const busy = withChannels(alerts.map(({ cause }) => cause.channel));
    notices.push(...busy.map((channel) => digest(invocation, channel, deliveries)));
  }
  return notices.map((notice) =>
    noticeEntry(invocation, notice, deliveries.get(idOf(notice)) ?? newDelivery(idOf(notice))),
  );
}
