/** Calls `read` once for each key, so that one call to AWS can serve many instances. */
export type SharedReads = <Value>(key: string, read: () => Promise<Value>) => Promise<Value>;

export function createSharedReads(): SharedReads {
  const reads = new Map<string, Promise<unknown>>();
  return <Value>(key: string, read: () => Promise<Value>) => {
    if (!reads.has(key)) reads.set(key, read());
    return reads.get(key) as Promise<Value>;
  };
}
