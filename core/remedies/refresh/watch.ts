import type { AutoScalingGroup, InstanceRefresh } from '@aws-sdk/client-auto-scaling';
import { intersection, isEqual, uniqBy } from 'es-toolkit';
import { describeGroup, replaceableMembers } from '../../aws/groups.ts';
import {
  cancelRefresh,
  launchedVersion,
  readRefresh,
  rollBackRefresh,
  setGroupVersion,
  templateOf,
} from '../../aws/refreshes.ts';
import { imageFacts } from '../../checks/image/facts.ts';
import { type ImageSource, imageSourceName, parseImageSource, readImageId } from '../../desired/image.ts';
import { bootDeadline } from '../../model/config/detection.ts';
import type { Job, JobVerdict } from '../../model/job.ts';
import type { Row } from '../../model/row.ts';
import { TAGS } from '../../model/tags.ts';
import { MINUTE } from '../../model/time.ts';
import { updateApproval } from '../../store/approvals.ts';
import { recordFailure } from '../failures.ts';
import type { Objection } from '../job.ts';
import {
  conclude,
  done,
  failed,
  IMAGE_MOVED,
  type JobContext,
  move,
  refused,
  type Step,
  SUPERSEDED,
  timeInPhase,
} from '../job.ts';
import { readMemberRows, UnreadableMember } from '../members.ts';
import { goalOf } from '../targets.ts';
import { awaitsCanary, lookAtBoots, whyCanaryIsLate, whyCanaryIsUnseen } from './canary.ts';
import { describeAftermath } from './outcome.ts';

/** How a refresh ended if AWS found that it had failed. */
const FAILURES: Record<string, string> = {
  Failed: 'The refresh failed, and was not rolled back.',
  RollbackSuccessful: 'The refresh failed, and AWS rolled it back.',
  RollbackFailed: 'The refresh failed, and so did its rollback.',
};

/** How a refresh ended if it was told to stop. */
const STOPS: Record<string, string> = {
  Cancelled: 'The refresh was cancelled part-way.',
  RollbackSuccessful: 'The refresh was rolled back.',
  RollbackFailed: 'The refresh was stopped, and its rollback failed.',
};

/** How long Auto Scaling may take to list a new refresh. */
export const LISTING_DELAY = 2 * MINUTE;

/** What named the approved image: the template's setting and, where only the image changes, the members' tags. */
function imageSources({ target, refresh }: Job, members: Row[]): ImageSource[] {
  const wanting = members.filter(
    ({ knowledge }) => target.group?.imageOnly && imageFacts.read(knowledge)?.desired?.id === target.image,
  );
  const settings = [refresh?.imageSetting, ...wanting.map(({ instance }) => instance.tags[TAGS.image])];
  const sources = settings.flatMap((setting) => parseImageSource(setting ?? '') ?? []);
  return uniqBy(sources, imageSourceName);
}

/** Rows can lag behind a parameter: its event may be lost, and AWS's public ones change with none. */
async function hasImageMoved({ service }: JobContext, job: Job, members: Row[]): Promise<boolean> {
  const { target } = job;
  if (target.image === undefined) return false;
  const images = await Promise.all(
    imageSources(job, members).map((source) => readImageId(target, source, service.config.sources)),
  );
  return images.some((image) => image !== target.image);
}

/** AWS replaces members by itself, so the gate is asked at every poll about those that are left. It cannot pause a refresh. */
async function whyCancel(
  context: JobContext,
  job: Job,
  group: AutoScalingGroup | undefined,
): Promise<Objection | undefined> {
  const { service, remedy, askGate } = context;
  const { target, refresh } = job;
  const launches = group && (await launchedVersion(target, group));
  if (!group || (launches !== refresh?.launched && launches !== goalOf(job).version)) return SUPERSEDED;
  const members = intersection(replaceableMembers(group), refresh?.members ?? target.group?.members ?? []);
  const rows = await readMemberRows(service.table, target, members);
  // The gate comes first, so that a parameter that cannot be read hides no reason to keep a member.
  const objection = await askGate({ remedy, target, stage: 'outlasting', members, rows });
  return objection ?? ((await hasImageMoved(context, job, rows)) ? IMAGE_MOVED : undefined);
}

/** Saves what has been seen of the new members' boots. One that failed gives the job its verdict. */
async function watchBoots(context: JobContext, job: Job, group: AutoScalingGroup | undefined): Promise<Job> {
  const { refresh } = job;
  if (!refresh?.boots) return job;
  const { boots, failure } = await lookAtBoots(context.service, job, refresh.boots, group);
  if (!failure && isEqual(JSON.parse(JSON.stringify(boots)), refresh.boots)) return job;
  const verdict = failure === undefined ? undefined : failed(failure);
  return move(context, job, job.phase, { refresh: { ...refresh, boots }, verdict });
}

/** Tells AWS to stop, and again at each poll until it has. Only a failed boot is a reason to undo what was done. */
async function stopRefresh(job: Job): Promise<Job> {
  const { name } = goalOf(job);
  const rollsBack = job.verdict?.result === 'failed' && job.refresh?.canRollBack;
  if (!rollsBack || !(await rollBackRefresh(job.target, name))) await cancelRefresh(job.target, name);
  return job;
}

async function report({ service }: JobContext, job: Job, refresh: InstanceRefresh): Promise<void> {
  const doing = refresh.Status?.startsWith('Rollback') ? 'Rolling back' : 'Refreshing';
  const boots = job.refresh?.boots;
  const waiting =
    !job.verdict && awaitsCanary(boots) && boots.canary ? ` Waiting for ${boots.canary.ids[0]} to boot.` : '';
  const detail = `${doing} ${goalOf(job).name}: ${refresh.PercentageComplete ?? 0}% replaced.${waiting}`;
  await updateApproval(service.table, job.approvalId, (approval) =>
    approval.detail === detail ? undefined : { ...approval, detail },
  );
}

async function concludeStopped(
  context: JobContext,
  job: Job,
  cause: JobVerdict,
  ending: string,
): Promise<Job> {
  const aftermath = await describeAftermath(job, { bootFailed: job.verdict?.result === 'failed' });
  return conclude(context, job, { ...cause, why: `${ending} ${cause.why} ${aftermath}` });
}

const pollRefresh: Step = async (context, job) => {
  const { name } = goalOf(job);
  const refresh = await readRefresh(job.target, name, job.refresh?.id);
  if (!refresh)
    return timeInPhase(job) < LISTING_DELAY
      ? job
      : conclude(context, job, failed('The refresh is no longer listed.'));
  const { Status = '', StatusReason = '' } = refresh;
  if (Status === 'Successful') return move(context, job, 'unpinning');
  if (STOPS[Status] && (Status === 'Cancelled' || job.verdict?.result === 'failed'))
    return concludeStopped(context, job, job.verdict ?? failed('Someone else did that.'), STOPS[Status]);
  if (FAILURES[Status]) {
    const sentences = [FAILURES[Status], StatusReason.slice(0, 300), await describeAftermath(job)];
    const verdict = failed(sentences.filter(Boolean).join(' '));
    const alongside = [await recordFailure(context.service, job.target, job.approvalId)];
    return move(context, job, 'closing', { verdict }, { alongside });
  }
  await report(context, job, refresh);
  if (Status === 'Cancelling' || Status === 'RollbackInProgress') return job;
  if (job.verdict) return stopRefresh(job);

  const group = await describeGroup(job.target, name);
  const watched = await watchBoots(context, job, group);
  if (watched.verdict) return stopRefresh(watched);
  const objection = await whyCancel(context, watched, group);
  if (!objection) return watched;
  return stopRefresh(await move(context, watched, 'refreshing', { verdict: refused(objection) }));
};

/** AWS goes on whether or not we can read, so a failed poll must not hide a Cancel, a pause or the canary's deadline. */
async function whyStopUnread(
  { service, remedy, askGate }: JobContext,
  job: Job,
  error: unknown,
): Promise<JobVerdict | undefined> {
  const now = Date.now();
  const late =
    whyCanaryIsLate(job.refresh?.boots, now) ?? whyCanaryIsUnseen(job, bootDeadline(service.config), now);
  if (late) return failed(late);
  if (error instanceof UnreadableMember) return refused({ why: error.message });
  const objection = await askGate({ remedy, target: job.target, stage: 'outlasting', members: [], rows: [] });
  return objection && refused(objection);
}

export const awaitRefresh: Step = async (context, job) => {
  try {
    return await pollRefresh(context, job);
  } catch (error) {
    const verdict = job.verdict ? undefined : await whyStopUnread(context, job, error);
    if (verdict) return stopRefresh(await move(context, job, 'refreshing', { verdict }));
    if (job.verdict) await stopRefresh(job);
    throw error;
  }
};

/** A refresh to a numbered version overwrites `$Latest`, and the group would never see a new version again. */
export const unpin: Step = async (context, job) => {
  const { name, version } = goalOf(job);
  const alias = job.refresh?.alias;
  const group = alias ? await describeGroup(job.target, name) : undefined;
  if (alias && group && templateOf(group)?.Version === version)
    await setGroupVersion(job.target, group, alias);
  return move(context, job, 'confirming');
};

/** A small group can be through its refresh before the canary has booted. The next group must still wait for that. */
export const confirmBoot: Step = async (context, before) => {
  const { name, version } = goalOf(before);
  const isOpen = (job: Job): boolean => job.verdict?.result !== 'failed' && awaitsCanary(job.refresh?.boots);
  const job = isOpen(before)
    ? await watchBoots(context, before, await describeGroup(before.target, name))
    : before;
  if (isOpen(job) && job.refresh?.boots?.canary) return job;
  if (job.verdict?.result === 'failed')
    return concludeStopped(context, job, job.verdict, 'The refresh had ended by then.');
  return conclude(context, job, done(`The group was refreshed to template version ${version}.`));
};
