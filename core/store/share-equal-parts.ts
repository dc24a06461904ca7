/**
 * Makes the equal strings, objects and arrays within freshly read records one and the same, in place. A fleet's rows
 * repeat their hashes, reasons and desired versions, so this more than halves their memory. No record may be mutated afterwards.
 */
export function shareEqualParts<T extends object>(records: T[]): T[] {
  const strings = new Map<string, string>();
  /** By the numbers of their keys and values. */
  const containers = new Map<string, object>();
  const numbers = new Map<unknown, number>();
  const numberOf = (value: unknown): number => kept(numbers, value, numbers.size);

  function share(value: unknown): unknown {
    if (typeof value === 'string') return kept(strings, value, value);
    if (typeof value !== 'object' || value === null) return value;
    const fields = value as Record<string, unknown>;
    let signature = Array.isArray(value) ? '[' : '{';
    for (const key of Object.keys(fields)) {
      fields[key] = share(fields[key]);
      signature += `${numberOf(key)}:${numberOf(fields[key])},`;
    }
    return kept(containers, signature, value);
  }
  return records.map((record) => share(record) as T);
}

/** What the map has under the key, which is `value` if it had nothing. */
function kept<Key, Value>(map: Map<Key, Value>, key: Key, value: Value): Value {
  if (!map.has(key)) map.set(key, value);
  return map.get(key) ?? value;
}
