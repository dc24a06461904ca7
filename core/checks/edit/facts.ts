import * as z from 'zod';
import { actorSchema } from '../../model/actor.ts';
import { type Change, hashSchema, type Knowledge } from '../../model/knowledge.ts';
import { factsOf } from '../check.ts';

/** A write of user data that nobody wanted. */
const editSchema = z.object({
  at: z.number(),
  actor: actorSchema.optional(),
  /** What was written. Absent when it was overwritten before we looked. */
  hash: hashSchema.optional(),
  /** What it replaced, if we saw that. */
  from: hashSchema.optional(),
  hasRun: z.boolean().optional(),
});
export type Edit = z.infer<typeof editSchema>;

/** What `knowledge.changes` has no field for, about a change that is neither wanted nor accepted. */
const openChangeSchema = z.object({
  /** The source that the instance had when the change was made. No other can make it wanted. */
  source: z.string(),
  /** That source has been read since the change. */
  compared: z.boolean(),
  /** The instance has booted with content that runs at every boot. */
  hasRun: z.boolean().optional(),
});
export type OpenChange = z.infer<typeof openChangeSchema>;

const editFactsSchema = z.object({
  /** By `changeKey`. */
  open: z.record(z.string(), openChangeSchema),
  /** Stands for the critical edits that were dropped to keep the row small, until a person accepts them. */
  dropped: z.object({ count: z.number(), latest: editSchema, anyHasRun: z.boolean() }).optional(),
  /** The oldest change in the row replaced an open edit. `before` is what was stored before that one. */
  olderEdit: z.object({ before: hashSchema.optional() }).optional(),
});
export type EditFacts = z.infer<typeof editFactsSchema>;

const stored = factsOf('edit', editFactsSchema);

export const changeKey = ({ seenAt, to }: Change): string => `${seenAt} ${to.slice(0, 12)}`;

export const readFacts = (knowledge: Knowledge): EditFacts => stored.read(knowledge) ?? { open: {} };

/** Keeps only the facts of changes that are still open, so that most instances have none. */
export function writeFacts(knowledge: Knowledge, facts: EditFacts): Knowledge {
  const openChanges = knowledge.changes.filter(({ wanted, accepted }) => wanted === false && !accepted);
  const open = Object.entries(facts.open).filter(([key]) => openChanges.map(changeKey).includes(key));
  const olderEdit = openChanges.length === knowledge.changes.length ? facts.olderEdit : undefined;
  const isEmpty = open.length === 0 && !facts.dropped && !olderEdit;
  return stored.write(
    knowledge,
    isEmpty ? undefined : { ...facts, open: Object.fromEntries(open), olderEdit },
  );
}
