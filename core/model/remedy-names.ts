// The CLI's help loads this at every start, so it imports nothing.

/** The remedies, in the order in which they are offered. Each is the folder of that name in core/remedies. */
export const REMEDIES = ['run-and-store', 'run', 'store', 'restart', 'refresh'] as const;
