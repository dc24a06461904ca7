import type { Config } from '../../model/config.ts';
import type { Checkpoint } from '../../model/delivery.ts';
import { SECOND } from '../../model/time.ts';
import type { Service } from '../../store/service.ts';
import { type Alert, isNote, isUrgent, openMembers } from '../alert-view.ts';
import { endingOf } from '../alert-wording.ts';
import type { AlertExtras } from '../channel.ts';
import { announcesEachMember, belongsInFirstSummary, markAnnounced, newcomers } from '../delivery-timing.ts';
import { renderAlert, renderMoved, renderNewcomers } from './messages/alert.ts';
import { mentionsFor } from './rights.ts';
import { isAbandoned, isInUse, presentChannel } from './routes.ts';
import { edit, type MessagePlace, post, postOrEdit, threadOf } from './send.ts';
import { botClient, permalink } from './workspace.ts';

const SUMMARY_WAIT = 30 * SECOND;

/** Who an alert's message mentions. The closing of an alert that people have seen disturbs nobody. */
export function alertMentions(config: Config, alert: Alert, wasAnnounced: boolean): string[] {
  const { critical, team = null } = alert.cause;
  if (!isUrgent(alert.cause) || (wasAnnounced && openMembers(alert).length === 0)) return [];
  return mentionsFor(config, { critical, teams: [team] });
}

async function showAlert(
  service: Service,
  place: MessagePlace,
  alert: Alert,
  checkpoint: Checkpoint,
  extras: AlertExtras,
): Promise<void> {
  const { config } = service;
  const client = () => botClient(service);
  const current = checkpoint.told && checkpoint.posted;
  // A reply to the first summary moves to the channel once an instance that is not in that summary joins it.
  const leftInThread = current?.threadTs && !place.threadTs ? current : undefined;
  const earlier = leftInThread ? undefined : current;

  const mentions = alertMentions(config, alert, earlier !== undefined);
  const message = renderAlert(alert, { ...(await extras.details()), mentions });
  const posted = await postOrEdit(client, checkpoint, earlier, place, message);

  const joined = newcomers(alert, checkpoint);
  if (posted === earlier && joined.length > 0 && announcesEachMember(alert.cause)) {
    const reply = renderNewcomers(alert, joined, alertMentions(config, alert, false));
    await post(await client(), { ...threadOf(posted), broadcast: true }, reply);
  }
  markAnnounced(alert, checkpoint, Date.now());
  if (leftInThread) await edit(await client(), leftInThread, renderMoved(await permalink(service, posted)));
}

/** Keeps the alert's one message up to date. What the first sweep found goes in its summary's thread, and waits for that. */
export async function sendAlertMessage(
  service: Service,
  alertChannel: string,
  alert: Alert,
  checkpoint: Checkpoint,
  extras: AlertExtras,
): Promise<number | undefined> {
  const { config } = service;
  async function sendTo(channel: string): Promise<number | undefined> {
    let place: MessagePlace = { channel };
    const current = checkpoint.told && checkpoint.posted;
    if (belongsInFirstSummary(alert) && current) {
      place = { channel, threadTs: current.threadTs };
    } else if (belongsInFirstSummary(alert)) {
      const summary = await extras.firstSummary(channel);
      // The end of a first sweep changes every alert's revision, which brings this one back.
      if (!summary) return undefined;
      if (summary.memo.posted) {
        place = threadOf(summary.memo.posted);
      } else if (isInUse(config, channel)) {
        if (summary.failing) throw new Error(summary.failing.problem);
        return Date.now() + SUMMARY_WAIT;
      }
    }
    await showAlert(service, place, alert, checkpoint, extras);
    return undefined;
  }

  if (isNote(alert.cause) && !checkpoint.told) return undefined;
  try {
    return await sendTo(alertChannel);
  } catch (error) {
    // The next sweep moves open instances to an alert in the new channel, which closes this one.
    if (!isAbandoned(config, alertChannel, error) || openMembers(alert).length > 0) throw error;
    const successor = presentChannel(config, alert.cause);
    const closedUnseen = !checkpoint.told && endingOf(alert) !== 'Superseded';
    if (successor && closedUnseen) return sendTo(successor);
    markAnnounced(alert, checkpoint, Date.now());
    return undefined;
  }
}
