// Fields that a newer release wrote, and that a schema therefore drops. They are kept aside when an item is read,
// and put back when it is rewritten, so that the rest of the code never sees them.
import { isEqual, isPlainObject } from 'es-toolkit';

/** The unknown fields in one object or array, and in the values nested in it. */
export interface UnknownFields {
  own: Record<string, unknown>;
  nested: { key: string; known: unknown; inside: UnknownFields }[];
}

const isContainer = (value: unknown): value is Record<string, unknown> =>
  isPlainObject(value) || Array.isArray(value);

/** What `stored` has and `known`, its parsed form, lacks. Undefined if nothing, as for nearly every item. */
export function findUnknownFields(stored: unknown, known: unknown): UnknownFields | undefined {
  if (!isContainer(stored) || !isContainer(known)) return undefined;
  let found: UnknownFields | undefined;
  for (const key in stored) {
    const isKnown = Object.hasOwn(known, key);
    const inside = isKnown ? findUnknownFields(stored[key], known[key]) : undefined;
    if (isKnown && !inside) continue;
    found ??= { own: {}, nested: [] };
    if (inside) found.nested.push({ key, known: known[key], inside });
    else found.own[key] = stored[key];
  }
  return found;
}

/** Whether `after` is `before` with at most some fields added. */
const extendsElement = (before: unknown, after: unknown): boolean =>
  isContainer(before) &&
  isContainer(after) &&
  Object.entries(before).every(([key, value]) => isEqual(value, after[key]));

/**
 * A copy of `value` with the unknown fields put back. They go with the object that held them: they are dropped
 * if it has been removed, and in an array they follow their element wherever it has moved.
 */
export function withUnknownFields<T>(value: T, { own, nested }: UnknownFields): T {
  if (Array.isArray(value)) {
    const unclaimed = [...nested];
    return value.map((element) => {
      const position = unclaimed.findIndex(({ known }) => extendsElement(known, element));
      const [match] = position < 0 ? [] : unclaimed.splice(position, 1);
      return match ? withUnknownFields(element, match.inside) : element;
    }) as T;
  }
  if (!isContainer(value)) return value;
  const merged: Record<string, unknown> = { ...own, ...value };
  for (const { key, inside } of nested) merged[key] = withUnknownFields(merged[key], inside);
  return merged as T;
}
