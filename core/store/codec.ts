import type * as z from 'zod';
import { UserError } from '../model/errors.ts';
import { findUnknownFields, type UnknownFields, withUnknownFields } from './unknown-fields.ts';

/** Every item carries this. A record gains fields within a format: its schema gives older items their defaults. */
export const FORMAT = 1;

export type Key = { pk: string; sk: string };
type Item = Record<string, unknown>;

/** An item that this release cannot read. The message quotes none of its values. */
export class UnreadableRecord extends UserError {
  override name = 'UnreadableRecord';
  readonly key: Key;

  constructor(key: Key, problem: string) {
    super(
      `The record ${key.pk} / ${key.sk} cannot be read: ${problem}. It is left as it is. ` +
        'Upgrade userdata-drift if a newer release wrote it; otherwise restore the item or delete it.',
    );
    this.key = key;
  }
}

/** For `catch`, where the record has been reported and the work can do without it. */
export function ignoreUnreadable(error: unknown): undefined {
  if (!(error instanceof UnreadableRecord)) throw error;
  return undefined;
}

export const idOf = ({ pk, sk }: Item): string => `${pk} ${sk}`;

/**
 * Turns items into records and back. It remembers, of the items that it has read, those that were unreadable
 * and those that had unknown fields. For any other item it keeps nothing, which is what lets a sweep read every row.
 */
export function createCodec(report: (unreadable: UnreadableRecord) => void) {
  const unreadable = new Map<string, UnreadableRecord>();
  const unknownFields = new Map<string, UnknownFields>();

  function reject(item: Item, problem: string): UnreadableRecord {
    const error = new UnreadableRecord({ pk: String(item.pk), sk: String(item.sk) }, problem);
    if (!unreadable.has(idOf(item))) report(error);
    unreadable.set(idOf(item), error);
    return error;
  }

  return {
    unreadable: unreadable as ReadonlyMap<string, UnreadableRecord>,

    /** `schema` must describe the whole record, since whatever it drops is written back with the item. */
    decode<T>(schema: z.ZodType<T>, item: Item): T | UnreadableRecord {
      if (item.format !== FORMAT) return reject(item, `its format is ${Number(item.format)}, not ${FORMAT}`);
      const { data, error } = schema.safeParse(item);
      if (error) return reject(item, `${error.issues[0]?.path.join('.')} is missing or has an unknown value`);
      const { pk: _pk, sk: _sk, format: _format, expiresAt: _expiresAt, ...fields } = item;
      // History is never rewritten, and there is a lot of it.
      const found = 'timeline' in item ? undefined : findUnknownFields(fields, data);
      unreadable.delete(idOf(item));
      if (found) unknownFields.set(idOf(item), found);
      else unknownFields.delete(idOf(item));
      return data;
    },

    /** The item to write, with the unknown fields that it was last read with. */
    encode(item: Item): Item {
      const found = unknownFields.get(idOf(item));
      return found ? withUnknownFields(item, found) : item;
    },

    /** Call this for a key that was read and has no item. */
    forget(key: Item): void {
      unreadable.delete(idOf(key));
      unknownFields.delete(idOf(key));
    },
  };
}

export type Codec = ReturnType<typeof createCodec>;
