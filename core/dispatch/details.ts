import { upperFirst } from 'es-toolkit';
import type { Alert, Difference } from '../channels/alert-view.ts';
import type { AlertDetails } from '../channels/slack/messages/alert.ts';
import { mentionsFor } from '../channels/slack/rights.ts';
import { errorMessage } from '../model/errors.ts';
import { HOUR, MINUTE } from '../model/time.ts';
import { loadContent } from '../store/contents.ts';
import type { Service } from '../store/service.ts';
import { decode } from '../userdata/decode.ts';
import { diff } from '../userdata/diff.ts';
import { describeTiming } from '../userdata/timing.ts';
import { readChoices } from './choices.ts';
import type { Snapshot } from './snapshot.ts';

const RETRY_MISSING_PARTS = MINUTE;

async function readDifference(
  { deployment, config }: Service,
  alert: Alert,
): Promise<Difference | undefined> {
  const { desired, actual, subject } = alert.evidence ?? {};
  if (!desired || !actual || actual.hash === desired.hash) return undefined;
  const read = async (hash: string) => decode(await loadContent(deployment, hash));
  const [wanted, found] = await Promise.all([read(desired.hash), read(actual.hash)]);
  const result = diff(wanted, found);
  if (result.verdict !== 'different') return undefined;
  const { secretsOnly, reasons, changedKeys } = result;
  // People read an edit as what it added, and anything else as what a remedy would add.
  const shown = alert.cause.topic === 'modified' ? diff(found, wanted) : result;
  // The reason for an edit already says when its content runs.
  const needsTiming = subject === 'userData' && alert.cause.topic !== 'modified';
  return {
    added: shown.added,
    removed: shown.removed,
    secretsOnly,
    timing: needsTiming ? upperFirst(describeTiming(wanted).replace(/\bit\b/i, 'the desired version')) : '',
    content: config.slack.content === 'diff' ? { reasons, changedKeys, diff: shown.diff } : undefined,
  };
}

/** The diff and the choices. If either cannot be had the alert goes out without, and is drawn again later. */
export async function readDetails(
  service: Service,
  snapshot: Snapshot,
): Promise<{ details: AlertDetails; staleAt: number | undefined }> {
  const { config, log } = service;
  const { id, cause } = snapshot.alert;
  const unavailable: string[] = [];
  const without = (part: string) => (error: unknown) => {
    log.warn('Could not prepare part of an alert', { id, part, problem: errorMessage(error) });
    unavailable.push(part);
    return undefined;
  };
  const [difference, choices] = await Promise.all([
    readDifference(service, snapshot.alert).catch(without('diff')),
    readChoices(service, snapshot).catch(without('remedies')),
  ]);
  const mentions = mentionsFor(config, { critical: cause.critical, teams: [cause.team ?? null] });
  const details = { difference, choices, mentions, unavailable: unavailable.sort() };
  if (unavailable.length > 0) return { details, staleAt: Date.now() + RETRY_MISSING_PARTS };
  // A manifest has at least half of its life ahead when it is put on a button.
  const renewAt = Date.now() + (config.expiry.buttonHours * HOUR) / 3;
  return { details, staleAt: choices?.offered.some(({ manifestId }) => manifestId) ? renewAt : undefined };
}
