import { contentSignature, nameMatters } from './behaviour.ts';
import { changedKeys } from './changed-keys.ts';
import { innermost } from './decode.ts';
import { isExecutable } from './formats/part-types.ts';
import { invisibleCauses } from './invisible.ts';
import { hasSeveralParts, KIND_NAMES, partLabel, shownName } from './labels.ts';
import { type Pair, pairParts } from './pairing.ts';
import { utf16Order } from './text.ts';
import type { Part, UserData } from './types.ts';

const MAX_KEYS = 10;
const MAX_REASONS = 20;

/** Why two user data are not provably the same. */
export function whyDifferent(desired: UserData, live: UserData): string[] {
  const named = hasSeveralParts(desired, live);
  const reasons = [...sideReasons('Live', live, named), ...sideReasons('Desired', desired, named)];
  if (desired.fallback || live.fallback) {
    reasons.push(bytesReason(innermost(desired), innermost(live)));
  } else if (desired.format !== 'empty' && live.format !== 'empty') {
    const changes = pairParts(desired.parts, live.parts).flatMap((pair) => pairReasons(pair, named));
    reasons.push(...changes);
    if (reasons.length === 0) reasons.push(packagingReason(desired, live));
  }
  const unique = [...new Set(reasons)];
  const more = unique.length - MAX_REASONS;
  return more > 0 ? [...unique.slice(0, MAX_REASONS), `There are ${more} more differences.`] : unique;
}

function bytesReason(desired: UserData, live: UserData): string {
  if (desired.text && desired.text === live.text) return 'The text is the same: only its encoding differs.';
  const causes = desired.text && live.text && invisibleCauses(desired.text, live.text);
  if (!causes) return 'They were compared as bytes, which differ.';
  const encoding = utf16Order(desired.bytes) === utf16Order(live.bytes) ? '' : 'their encoding and ';
  return `They differ only in ${encoding}${causes}.`;
}

function sideReasons(side: string, data: UserData, named: boolean): string[] {
  if (data.format === 'empty') return [`${side} has no user data.`];
  if (data.fallback) return [`${side}: ${data.fallback.message}`];
  if (utf16Order(data.bytes)) return [`${side} is saved as UTF-16.`];
  return data.parts.flatMap((part) => {
    const subject = named ? `${side} ${partLabel(part, true)}` : side;
    return part.fault ? `${subject}: ${part.fault.message}` : [];
  });
}

function pairReasons({ desired, live }: Pair, named: boolean): string[] {
  if (!desired) return live ? [`Only live has the ${partLabel(live, named)}.`] : [];
  const label = partLabel(desired, named);
  if (!live) return [`Only desired has the ${label}.`];
  if (desired.kind !== live.kind)
    return [`Desired has the ${label} where live has the ${partLabel(live, named)}.`];

  const reasons =
    contentSignature(desired) === contentSignature(live) ? [] : contentReasons(desired, live, label);
  if (nameMatters(desired) && desired.filename !== live.filename) {
    reasons.push(
      `The ${label} is saved as ${shownName(live)} in live and ${shownName(desired)} in desired. Scripts run in name order.`,
    );
  }
  if (desired.mergeType !== live.mergeType) reasons.push(`The Merge-Type of the ${label} differs.`);
  if (desired.launchIndex !== live.launchIndex) reasons.push(`The Launch-Index of the ${label} differs.`);
  if (desired.contentType !== live.contentType || Boolean(desired.retyped) !== Boolean(live.retyped)) {
    reasons.push(`The declared content type of the ${label} differs.`);
  }
  return reasons;
}

function contentReasons(desired: Part, live: Part, label: string): string[] {
  const keys = changedKeys({ desired, live });
  const more = keys.length > MAX_KEYS ? ` and ${keys.length - MAX_KEYS} more` : '';
  const inKeys = keys.length > 0 && `differs in ${keys.slice(0, MAX_KEYS).join(', ')}${more}`;
  const changes = [inKeys, textChange(desired, live, keys.length > 0)];
  return changes.flatMap((change) => (change ? `The ${label} ${change}.` : []));
}

/** What there is to say about the text, beyond any keys that changed. */
function textChange(desired: Part, live: Part, keysChanged: boolean): string | undefined {
  if (desired.text === live.text) return undefined;
  const causes = invisibleCauses(desired.text, live.text);
  if (causes) return `differs only in ${causes}, which can change what it does`;
  if (desired.text.includes('\r\n') !== live.text.includes('\r\n')) {
    return 'has changed, and its line endings (CRLF and LF) differ too';
  }
  // The keys of a Windows script are the tags around it, and say nothing of the script.
  if (desired.kind === 'powershell' || desired.kind === 'batch') return 'has changed';
  if (keysChanged) return undefined;
  const parsed = [desired, live].every(
    ({ kind, value, fault }) => kind === 'cloud-config' && value && !fault,
  );
  return parsed ? 'is written differently, and not provably the same' : 'has changed';
}

function packagingReason(desired: UserData, live: UserData): string {
  const order = ({ parts }: UserData) => parts.map(contentSignature).join();
  if (hasSeveralParts(desired, live) && order(desired) !== order(live)) {
    return 'The same parts are in another order, which decides what runs first and which keys win.';
  }
  const causes = invisibleCauses(desired.text, live.text);
  if (causes) return `They differ only in ${causes}, which the boot agent is not known to ignore.`;
  return 'They are packaged differently, in a way that the boot agent is not known to ignore.';
}

/** What differs between two user data that do the same. */
export function whyEquivalent(desired: UserData, live: UserData): string[] {
  if (desired.parts.length + live.parts.length === 0) return ['Both are empty.'];
  const reasons: string[] = [];
  if (desired.gzip !== live.gzip)
    reasons.push(`Only ${live.gzip ? 'live' : 'desired'} is compressed with gzip.`);
  if (desired.text === live.text)
    return reasons.length > 0 ? reasons : ['Only the gzip compression differs.'];
  const named = hasSeveralParts(desired, live);
  for (const pair of pairParts(desired.parts, live.parts)) {
    const part = pair.desired ?? pair.live;
    if (!part || pair.desired?.text === pair.live?.text) continue;
    const label = partLabel(part, named);
    const causes = pair.desired && pair.live && invisibleCauses(pair.desired.text, pair.live.text);
    if (causes) reasons.push(`The ${label} differs only in ${causes}, to no effect.`);
    else if (isExecutable(part.kind)) reasons.push('The same scripts end up on disk.');
    else reasons.push(`The ${KIND_NAMES[part.kind]} is written differently, but gives the same values.`);
  }
  const packaged = [desired, live].some(({ format }) => format === 'mime' || format === 'archive');
  if (packaged || reasons.length === 0) reasons.push('The parts do the same, however they are packaged.');
  return [...new Set(reasons)].slice(0, MAX_REASONS);
}
