import { STAND_IN } from '../formats/jinja.ts';
import type { CloudConfig, Value } from '../types.ts';
import { isMapping } from '../values.ts';

/** What a YAML value may be. A shape with none of these fields takes anything. */
export interface Shape {
  text?: true | RegExp;
  /** What a message calls the text that the pattern takes. */
  textIs?: string;
  boolean?: true;
  number?: true;
  list?: Shape;
  /** The keys of a mapping. Any other is unknown, unless `values` gives its shape. */
  keys?: Record<string, Shape>;
  values?: Shape;
  /** A mapping must have one of these keys. */
  needs?: string[];
}

export const ANY: Shape = {};
export const TEXT: Shape = { text: true };
export const BOOLEAN: Shape = { boolean: true };
export const MAPPING: Shape = { values: ANY };
export const TEXTS: Shape = { list: TEXT };

/** Gives each of the space-separated keys the same shape. */
export const each = (names: string, shape = ANY): Record<string, Shape> =>
  Object.fromEntries(names.split(' ').map((name) => [name, shape]));

/** A value that does not have its shape, or else a key that is not among the `known` ones. */
export type Mismatch = { path: string[] } & ({ expected: string } | { known: string[] });

function describe({ text, textIs, boolean, number, list, keys, values }: Shape): string {
  const words = textIs ?? (text instanceof RegExp ? 'one of the documented values' : 'text');
  return [
    list && 'a list',
    (keys || values) && 'a mapping',
    text && words,
    boolean && 'true or false',
    number && 'a number',
  ]
    .filter(Boolean)
    .join(' or ');
}

export function mismatches(value: Value | undefined, shape: Shape, path: string[] = []): Mismatch[] {
  const isUnknown = typeof value === 'string' && value.includes(STAND_IN);
  if (value === undefined || value === null || isUnknown || Object.keys(shape).length === 0) return [];
  const { list, keys = {}, values, needs } = shape;
  if (Array.isArray(value) && list)
    return value.flatMap((item, index) => mismatches(item, list, [...path, String(index)]));
  if (isMapping(value) && (shape.keys || values)) {
    const inside = Object.entries(value).flatMap(([key, child]): Mismatch | Mismatch[] => {
      const childShape = Object.hasOwn(keys, key) ? keys[key] : values;
      if (childShape) return mismatches(child, childShape, [...path, key]);
      return key.includes(STAND_IN) ? [] : { path: [...path, key], known: Object.keys(keys) };
    });
    // A misspelt key is reported as such, and not also as a missing one.
    const isComplete =
      !needs ||
      inside.length > 0 ||
      Object.keys(value).some((key) => needs.includes(key) || key.includes(STAND_IN));
    return isComplete ? inside : [{ path, expected: `a mapping with ${needs[0]}` }];
  }
  const fits =
    typeof value === 'string'
      ? shape.text === true || shape.text?.test(value)
      : (typeof value === 'boolean' && shape.boolean) ||
        ((typeof value === 'bigint' || typeof value === 'number') && shape.number) ||
        (value instanceof Uint8Array && shape.text);
  return fits ? [] : [{ path, expected: describe(shape) }];
}

/** The line of the key at this path, or of the nearest one around it whose position is kept. */
export function lineAt(positions: CloudConfig['positions'], path: string[]): number | undefined {
  const position = positions?.get(path.join('.'));
  return position || path.length === 0
    ? (position?.keyLine ?? position?.line)
    : lineAt(positions, path.slice(0, -1));
}

/** The known key that this one spells differently: in case, dashes, a plural or one letter. */
export function meantKey(key: string, known: string[]): string | undefined {
  const stem = (name: string) => name.toLowerCase().replace(/[-_]|s$/g, '');
  const written = stem(key.slice(0, 60));
  const differsByOne = (name: string) => {
    const at = [...name].findIndex((letter, index) => letter !== written[index]);
    const [left, right] = [name.slice(at), written.slice(at)];
    return (
      name.length > 5 &&
      at >= 0 &&
      (left.slice(1) === right.slice(1) || left.slice(1) === right || left === right.slice(1))
    );
  };
  return known.find((name) => stem(name) === written) ?? known.find((name) => differsByOne(stem(name)));
}
