import { type Alert, isUrgent, openMembers } from '../channels/alert-view.ts';
import { endingOf } from '../channels/alert-wording.ts';
import type { Message } from '../channels/slack/blocks.ts';
import { renderAlert, renderMoved, renderNewcomers } from '../channels/slack/messages/alert.ts';
import { edit, type Place, permalink, post, threadOf } from '../channels/slack/send.ts';
import type { Memo, Posted } from '../model/delivery.ts';
import { SECOND } from '../model/time.ts';
import { currentAlert, isInherited, isSerious, markTold, newcomers } from './delivery-timing.ts';
import { readDetails } from './details.ts';
import { fingerprint } from './job.ts';
import { ensureSummary } from './notices.ts';
import type { Round } from './round.ts';
import { isAbandoned, isInUse, presentChannel } from './routes.ts';
import type { Snapshot } from './snapshot.ts';

const SUMMARY_WAIT = 30 * SECOND;

/** Edits the message that was posted. Where there is none, or it has been deleted, posts one. */
export async function keepMessage(
  round: Round,
  before: Pick<Memo, 'posted' | 'sent'>,
  place: Place,
  message: Message,
): Promise<{ posted: Posted; sent: string }> {
  const { posted } = before;
  const sent = fingerprint(message);
  if (posted && before.sent === sent) return { posted, sent };
  const client = await round.slack();
  if (posted && (await edit(client, posted, message))) return { posted, sent };
  return { posted: await post(client, place, message), sent };
}

async function announceNewcomers(round: Round, alert: Alert, memo: Memo, mentions: string[]): Promise<void> {
  const joined = newcomers(alert, memo);
  if (!memo.posted || joined.length === 0 || !isSerious(alert.cause)) return;
  const place = { ...threadOf(memo.posted), broadcast: true };
  await post(await round.slack(), place, renderNewcomers(alert, joined, mentions));
}

async function draw(round: Round, place: Place, snapshot: Snapshot, memo: Memo): Promise<void> {
  const { alert } = snapshot;
  const { details, staleAt } = await readDetails(round.service, snapshot);
  // A reply to the first summary moves to the channel once a newer instance joins it.
  const buried = memo.told && memo.posted?.threadTs && !place.threadTs ? memo.posted : undefined;
  const earlier = memo.told && !buried ? memo.posted : undefined;
  const mentions = isUrgent(alert.cause) ? details.mentions : [];
  const isOver = earlier !== undefined && openMembers(alert).length === 0;

  const message = renderAlert(alert, { ...details, mentions: isOver ? [] : mentions });
  const kept = await keepMessage(round, { posted: earlier, sent: memo.sent }, place, message);
  Object.assign(memo, kept);
  if (kept.posted === earlier) await announceNewcomers(round, alert, memo, mentions);
  memo.staleAt = staleAt;
  markTold(alert, memo, Date.now());
  if (buried) {
    const url = permalink(round.service.config.slack.apiUrl, kept.posted);
    await edit(await round.slack(), buried, renderMoved(url));
  }
}

/** What the first sweep found goes in the thread of its summary, and waits for that. */
async function sendTo(
  round: Round,
  channel: string,
  snapshot: Snapshot,
  memo: Memo,
): Promise<number | undefined> {
  let place: Place = { channel };
  if (isInherited(snapshot.alert)) {
    // The end of the first sweep changes every group's stamp, which brings this one back.
    if ((await round.sweepState()).firstCompletedAt === undefined) return undefined;
    const summary = (await ensureSummary(round, channel)).destinations.slack;
    if (summary?.memo.posted) {
      place = threadOf(summary.memo.posted);
    } else if (isInUse(round.service.config, channel)) {
      if (summary?.failing) throw new Error(summary.failing.problem);
      return Date.now() + SUMMARY_WAIT;
    }
  }
  await draw(round, place, snapshot, memo);
  return undefined;
}

/** Keeps the alert's one message in its channel up to date. Returns a time if it has to wait. */
export async function sendToChannel(
  round: Round,
  channel: string,
  snapshot: Snapshot,
  memo: Memo,
): Promise<number | undefined> {
  const { config } = round.service;
  const alert = currentAlert(snapshot, memo);
  if (!alert) return undefined;
  try {
    return await sendTo(round, channel, { ...snapshot, alert }, memo);
  } catch (error) {
    // The next sweep moves open instances to an alert in the new channel, which closes this one.
    if (!isAbandoned(config, channel, error) || openMembers(alert).length > 0) throw error;
    const successor = presentChannel(config, alert.cause);
    const isUnheardOf = !memo.told && endingOf(alert) !== 'Superseded';
    if (successor && isUnheardOf) return sendTo(round, successor, { ...snapshot, alert }, memo);
    markTold(alert, memo, Date.now());
    return undefined;
  }
}
