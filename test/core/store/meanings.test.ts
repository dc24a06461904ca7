import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { meaningOfBytes } from '../../../core/store/meanings.ts';

// Rules' ledgers are stored under these values. If one changes, every rule forgets its cap for such content.
it.each([
  ['#!/bin/sh\necho one\n', 'a765571e0738153647b5ef40'],
  ['#cloud-config\npackages: [nginx]\nruncmd: [echo one]\n', '026ccc0ab927b802c40756f5'],
  ['#cloud-boothook\n#!/bin/sh\necho one\n', '52d6539f0e9819a4bf969449'],
  ['<powershell>\nWrite-Host one\n</powershell>\n', 'caab1da2c4587fca264ef616'],
])('keeps the meaning of %j from release to release', async (content, meaning) => {
  expect(await meaningOfBytes(Buffer.from(content))).toBe(meaning);
});

it('gives equivalent content one meaning, and other content another', async () => {
  const script = Buffer.from('#!/bin/sh\necho one\n');
  expect(await meaningOfBytes(gzipSync(script))).toBe(await meaningOfBytes(script));
  expect(await meaningOfBytes(Buffer.from('#!/bin/sh\necho two\n'))).not.toBe(await meaningOfBytes(script));
});
