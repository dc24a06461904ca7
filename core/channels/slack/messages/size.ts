import type { KnownBlock } from '@slack/types';
import type { Message } from '../blocks.ts';

/** How much of each list and quotation a message shows. */
export interface Size {
  items: number;
  /** Characters for one sentence of users' text. */
  line: number;
  /** Characters for the inside of a code fence. */
  fence: number;
}

/** Slack documents no total, but has been seen to answer `msg_blocks_too_long` near 13,000 characters. */
export const MAX_BLOCKS_LENGTH = 12_000;

const SMALLEST: Size = { items: 1, line: 60, fence: 200 };
const SIZES: Size[] = [
  { items: 5, line: 240, fence: 2400 },
  { items: 3, line: 160, fence: 1200 },
  { items: 2, line: 100, fence: 500 },
];

/** The fullest rendering that Slack will take. Each size keeps single blocks within their own limits. */
export function fitted(text: string, render: (size: Size) => KnownBlock[]): Message {
  for (const size of SIZES) {
    const blocks = render(size);
    if (JSON.stringify(blocks).length <= MAX_BLOCKS_LENGTH) return { text, blocks };
  }
  return { text, blocks: render(SMALLEST) };
}
