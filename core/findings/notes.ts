import { difference, isEqual } from 'es-toolkit';
import { isNote, type Judgement, opensFinding } from '../checks/assess.ts';
import type { Verdict } from '../checks/check.ts';
import { topicOf } from '../checks/index.ts';
import { shortHash } from '../checks/words.ts';
import { type Actor, describeActor } from '../model/actor.ts';
import { movesFindings, type Note } from '../model/history.ts';
import { boundSourceOf, subjectSchema, type Track } from '../model/knowledge.ts';
import type { Row } from '../model/row.ts';
import { ourTags } from '../model/tags.ts';
import { isoTime } from '../model/time.ts';
import { currentFindings, verdictsOf } from './verdicts.ts';

function storedNotes(before: Row | undefined, { knowledge: { stored } }: Row): Note[] {
  const earlier = before?.knowledge.stored?.hash;
  if (!stored || stored.hash === earlier) return [];
  const now = shortHash(stored.hash);
  const summary = earlier
    ? `Stored user data changed from ${shortHash(earlier)} to ${now}.`
    : `First seen, storing ${now}.`;
  return [{ type: earlier ? 'stored' : 'seen', summary, storedHash: stored.hash }];
}

function writeNotes(before: Row | undefined, { knowledge }: Row): Note[] {
  const known = new Set(before?.knowledge.writes.map(({ id }) => id));
  return knowledge.writes
    .filter(({ id }) => !known.has(id))
    .map(({ at, actor }) => ({
      type: 'write',
      summary: `User data was written at ${isoTime(at)}.`,
      actor: describeActor(actor),
    }));
}

function bindingNotes(before: Row | undefined, { knowledge: { userData } }: Row): Note[] {
  const heldBy = (track: Track | undefined) =>
    !track || track.sourceLost ? undefined : boundSourceOf(track);
  const [was, is] = [heldBy(before?.knowledge.userData), heldBy(userData)];
  if (was === is) return [];
  if (!is) return [{ type: 'desired', summary: `It has stopped following the binding ${was}.` }];
  const summary = `Bound to ${is}${was ? `, in place of ${was}` : ''}.`;
  return [{ type: 'desired', summary, actor: userData.problem ? undefined : userData.desired?.publishedBy }];
}

function desiredNotes(before: Row | undefined, { knowledge }: Row): Note[] {
  return subjectSchema.options.flatMap((subject): Note[] => {
    const desired = knowledge[subject]?.desired;
    const earlier = before?.knowledge[subject]?.desired;
    if (!desired || (desired.hash === earlier?.hash && desired.source === earlier.source)) return [];
    if (!earlier && desired.kind === 'baseline') return [];
    const release = desired.release ? `, release ${desired.release}` : '';
    const what = subject === 'script' ? 'script' : 'user data';
    const summary = `Desired ${what} is ${shortHash(desired.hash)}, from ${desired.source}${release}.`;
    return [{ type: 'desired', summary, actor: desired.publishedBy, desiredHash: desired.hash }];
  });
}

/** A tag event that names its author is always noted, even if another event showed us the change first. */
function tagNotes(before: Row | undefined, { instance }: Row, taggedBy?: Actor): Note[] {
  const tags = ourTags(instance.tags);
  if (!before || (!taggedBy && isEqual(ourTags(before.instance.tags), tags))) return [];
  const listed = Object.entries(tags).map(([key, value]) => `${key}=${value}`);
  const summary = `Our tags changed, and are now: ${listed.join(', ') || 'none'}.`;
  return [{ type: 'tags', summary, actor: taggedBy && describeActor(taggedBy) }];
}

function verdictNote(
  verdict: Pick<Judgement, 'status' | 'reason' | 'subject' | 'change'>,
  { knowledge }: Row,
): Note {
  const { status, reason, subject, change } = verdict;
  return {
    type: 'status',
    summary: `${status}: ${reason}`,
    status,
    actor: change?.actor && describeActor(change.actor),
    storedHash: knowledge.stored?.hash,
    desiredHash: subject && knowledge[subject]?.desired?.hash,
  };
}

/** A change of the instance's status, and whatever else a check has begun to report. */
function statusNotes(before: Row | undefined, row: Row, whyEnded?: string): Note[] {
  const { assessment, ended } = row;
  const isSame = (a: Verdict, b: Verdict | undefined) =>
    a.status === b?.status && !a.critical === !b.critical;
  const earlier = before ? verdictsOf(before) : [];
  const others = verdictsOf(row).filter(
    (verdict) =>
      (ended ? verdict.outlivesUntil !== undefined : opensFinding(verdict) || isNote(verdict)) &&
      verdict.fingerprint !== assessment.fingerprint &&
      !earlier.some((each) => each.check === verdict.check && isSame(verdict, each)),
  );
  const changed = ended || isSame(assessment, before?.assessment) ? [] : [assessment];
  const notes = [...changed, ...others].map((verdict) => verdictNote(verdict, row));
  if (!ended || ended.as === before?.ended?.as) return notes;
  return [...notes, { type: 'ended', summary: `No longer watched: ${whyEnded ?? ended.as}.` }];
}

/** The topics of the findings that someone should act on, whether or not they alert yet. */
function openTopics(row: Row | undefined): string[] {
  return (row ? currentFindings(row) : [])
    .filter(({ quiet }) => quiet !== 'accepted' && quiet !== 'snoozed' && quiet !== 'owned')
    .filter(({ cause }) => topicOf(cause).alerts !== 'never')
    .map(({ cause }) => cause.topic);
}

/** For findings that open or close while the status stays, as when an image is current again or a snooze ends. */
function openingNotes(before: Row | undefined, after: Row): Note[] {
  const [was, is] = [openTopics(before), openTopics(after)];
  if (was.length === is.length) return [];
  const [words, more, fewer] = is.length > was.length ? ['Now open', is, was] : ['No longer open', was, is];
  // Two checks can have one topic, which then is on both sides.
  const changed = difference(more, fewer);
  return [
    { type: 'status', summary: `${words}: ${(changed.length > 0 ? changed : more.slice(-1)).join(', ')}.` },
  ];
}

/** Adds the counts from which a report draws the open findings over time. */
export function withOpenCounts(notes: Note[], before: Row | undefined, after: Row): Note[] {
  const open = { before: openTopics(before).length, after: openTopics(after).length };
  return notes.map((note) => (movesFindings(note) ? { ...note, open } : note));
}

/** What the writer of a row knows, and the row does not show. */
interface WriterKnows {
  taggedBy?: Actor;
  /** Its own notes, which go first. */
  said?: Note[];
  /** Why the row has ended, where that has nothing to do with the instance. */
  whyEnded?: string;
}

/** What the history should say about a change to a row. */
export function notesOn(
  before: Row | undefined,
  after: Row,
  { taggedBy, said = [], whyEnded }: WriterKnows,
): Note[] {
  const notes = [
    ...said,
    ...tagNotes(before, after, taggedBy),
    ...writeNotes(before, after),
    ...storedNotes(before, after),
    ...bindingNotes(before, after),
    ...desiredNotes(before, after),
    ...statusNotes(before, after, whyEnded),
  ];
  const unsaid = notes.some(movesFindings) ? [] : openingNotes(before, after);
  return withOpenCounts([...notes, ...unsaid], before, after);
}
