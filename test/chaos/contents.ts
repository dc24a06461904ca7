import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';

/** In every script. It must turn up nowhere else. */
export const SECRET = 'Xk29fLq7vTz41mPw';

/** `boothook` runs at every boot, `invalid` is text that the boot agent would not run, and `noise` does not decode. */
export type Kind = 'script' | 'failing' | 'boothook' | 'empty' | 'invalid' | 'noise';
export type Platform = 'linux' | 'windows';

/** User data whose meaning is known from how it was made, so the model needs no parser. */
export interface Content {
  /** Equivalent contents share a name. A script logs it when it runs. */
  name: string;
  kind: Kind;
  base64: string;
  hash: string;
}

export const hashOf = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');
export const bytesOf = ({ base64 }: Content) => Buffer.from(base64, 'base64');

const encoded = (bytes: Buffer) => ({ base64: bytes.toString('base64'), hash: hashOf(bytes) });

function textOf(kind: Exclude<Kind, 'noise'>, name: string, platform: Platform) {
  const shell = `#!/bin/sh\nexport DB_PASSWORD=${SECRET}-${name}\necho ${name} >> "$GUEST_ROOT/ran"\n`;
  const powershell = `<powershell>\n$DB_PASSWORD = "${SECRET}-${name}"\nWrite-Host ${name}\n</powershell>\n`;
  const texts = {
    linux: {
      script: shell,
      failing: `${shell}exit 3\n`,
      boothook: `#cloud-boothook\n${shell}`,
      invalid: shell.replace('#!/bin/sh\n', ''),
    },
    windows: {
      script: powershell,
      failing: powershell.replace('</', 'exit 3\n</'),
      boothook: `${powershell}<persist>true</persist>\n`,
      invalid: shell,
    },
  };
  return kind === 'empty' ? '' : texts[platform][kind];
}

export function createContent(kind: Kind, name: string, platform: Platform): Content {
  // Noise is a gzip header followed by anything but gzip.
  const noise = Buffer.concat([Buffer.from([0x1f, 0x8b, 8]), createHash('sha512').update(name).digest()]);
  const bytes = kind === 'noise' ? noise : Buffer.from(textOf(kind, name, platform));
  return { name: kind === 'empty' ? kind : name, kind, ...encoded(bytes) };
}

export const isValid = (content?: Content) =>
  content?.kind === 'script' || content?.kind === 'failing' || content?.kind === 'boothook';

/** Linux content in other bytes with the same meaning. As in a build, gzip's header holds a `timestamp`. */
export function gzipped(content: Content, timestamp: number): Content {
  if (!isValid(content)) return content;
  const bytes = gzipSync(bytesOf(createContent(content.kind, content.name, 'linux')));
  bytes.writeUInt32LE(timestamp, 4);
  return { ...content, ...encoded(bytes) };
}
