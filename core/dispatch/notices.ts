import { compact, groupBy, uniq } from 'es-toolkit';
import { publishToTopic } from '../aws/topics.ts';
import { describeFleet, digestTitle, type Entry, type Overview } from '../channels/overview.ts';
import { renderOverview } from '../channels/slack/messages/overview.ts';
import { permalink, post } from '../channels/slack/send.ts';
import { overviewMail } from '../channels/sns.ts';
import type { Delivery } from '../model/delivery.ts';
import type { Group } from '../model/group.ts';
import { counted } from '../model/plural.ts';
import { newDelivery, readDelivery } from '../store/deliveries.ts';
import { latestDigest } from './digest-time.ts';
import { fingerprint, groupDeliveryId, type Job } from './job.ts';
import { deliver } from './outbox.ts';
import type { Round } from './round.ts';
import { isInUse } from './routes.ts';

/** Said once for each stamp: in one Slack channel or, with none, to the webhook and the topic. */
interface Notice {
  kind: 'summary' | 'digest' | 'warning';
  channel: string | undefined;
  stamp: string;
  /** Undefined when there turns out to be nothing to say. */
  write: () => Promise<Pick<Overview, 'title' | 'lead' | 'entries'> | undefined>;
}

const idOf = ({ kind, channel }: Notice): string => `${kind}#${channel ?? 'all'}`;

function noticeJob(round: Round, notice: Notice, delivery: Delivery): Job {
  const { config, deployment } = round.service;
  const { channel } = notice;
  const { topicArn } = config.notify;
  const say = async (send: (overview: Overview) => Promise<unknown>): Promise<void> => {
    const written = await notice.write();
    if (written) await send({ ...written, accountId: deployment.accountId, homeRegion: deployment.region });
  };
  const destinations: Job['destinations'] = {};
  if (channel) {
    destinations.slack = (memo) =>
      say(async (overview) => {
        memo.posted = await post(await round.slack(), { channel }, renderOverview(overview));
      });
  }
  if (!channel && config.slack.webhook) {
    destinations.webhook = () => say((overview) => round.postToWebhook(renderOverview(overview)));
  }
  if (!channel && topicArn) {
    destinations.sns = () => say((overview) => publishToTopic(topicArn, overviewMail(notice.kind, overview)));
  }
  return { delivery, stamp: notice.stamp, pace: 0, destinations };
}

async function alertsIn(round: Round, channel: string | undefined): Promise<[string, Entry][]> {
  const { alerts } = await round.fleet();
  return [...alerts].filter(([, { cause }]) => !channel || cause.channel === channel);
}

function summary(round: Round, channel: string | undefined): Notice {
  const write = async () => {
    const { size, counts } = await round.fleet();
    const entries = (await alertsIn(round, channel)).map(([, entry]) => entry);
    const where = channel
      ? 'Details are in the thread, or in a message of their own.'
      : 'These are open now:';
    const found =
      entries.length > 0 ? where : 'No alert is open here. Any drift will get a message of its own.';
    const title = `userdata-drift is watching ${counted(size, 'instance')}`;
    return { title, lead: `${describeFleet(counts)} ${found}`, entries };
  };
  return { kind: 'summary', channel, stamp: 'once', write };
}

export async function summaryJob(round: Round, channel: string): Promise<Job> {
  const notice = summary(round, channel);
  return noticeJob(round, notice, await readDelivery(round.service.table, idOf(notice)));
}

/** Posts the channel's summary, unless that has been done or the channel is no longer used. Inherited findings go in its thread. */
export function ensureSummary(round: Round, channel: string): Promise<Delivery> {
  const delivery =
    round.summaries.get(channel) ??
    summaryJob(round, channel).then((job) =>
      isInUse(round.service.config, channel) ? deliver(round, job) : job.delivery,
    );
  round.summaries.set(channel, delivery);
  return delivery;
}

function digest(round: Round, channel: string | undefined, deliveries: Map<string, Delivery>): Notice {
  const { config } = round.service;
  const { date, at } = latestDigest(config.digest, Date.now());
  const write = async () => {
    const entries = (await alertsIn(round, channel)).map(([groupId, entry]) => {
      const posted = channel && deliveries.get(groupDeliveryId(groupId))?.destinations.slack?.memo.posted;
      return { ...entry, url: posted ? permalink(config.slack.apiUrl, posted) : undefined };
    });
    // An alert that opened after the digest's hour has only just been announced.
    if (!entries.some(({ since }) => since < at)) return undefined;
    return { title: digestTitle(entries), lead: `The daily digest for ${date}.`, entries };
  };
  return { kind: 'digest', channel, stamp: date, write };
}

function trailWarning(channel: string | undefined, problems: { region: string; problem: string }[]): Notice {
  const sentences = Object.entries(groupBy(problems, ({ problem }) => problem)).map(
    ([problem, same]) => `${same.map(({ region }) => region).join(', ')}: ${problem}`,
  );
  const lead = `${sentences.join(' ')} Drift is still found, but alerts may not say who made a change.`;
  const write = async () => ({ title: 'CloudTrail cannot be read', lead, entries: [] });
  return { kind: 'warning', channel, stamp: fingerprint(problems), write };
}

/** The summaries, digests and warnings that should have gone out by now. */
export async function noticeJobs(
  round: Round,
  groups: Group[],
  deliveries: Map<string, Delivery>,
): Promise<Job[]> {
  const { slack, digest: schedule } = round.service.config;
  const { firstCompletedAt, trails } = await round.sweepState();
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
  const notices = home.map((channel) => summary(round, channel));
  if (problems.length > 0) notices.push(...home.map((channel) => trailWarning(channel, problems)));
  if (isDigestDue && groups.length > 0) {
    const busy = withChannels(groups.map(({ cause }) => cause.channel));
    notices.push(...busy.map((channel) => digest(round, channel, deliveries)));
  }
  return notices.map((notice) =>
    noticeJob(round, notice, deliveries.get(idOf(notice)) ?? newDelivery(idOf(notice))),
  );
}
