import type { Header } from './mime-headers.ts';

/** Content with its packaging removed, before a handler has seen it. */
export interface UnwrappedPart {
  type: string;
  bytes: Buffer;
  headers: Header[];
  filename?: string;
  firstLine?: number;
  /** Passed through Python's mail classes as plain text, which is safe only for ASCII. */
  unencoded?: boolean;
  retyped?: boolean;
}
