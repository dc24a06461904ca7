import { anyOf } from '../text.ts';
import { CDK_NAME, NAMING_FLAG } from './names.ts';
import type { Span } from './span.ts';

const TOKEN = /(?<!:(?=\/\/))(?<!:\/)[\w+/-]{6,}={0,2}/g;
const RESOURCE_ID = /\b[a-z]{1,12}-(?:[\da-f]{17}|[\da-f]{8})\b(?!-[\da-f]{4}-)/g;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;

/** What stands before a long string that is public: a digest, a commit, a disk, a public key. */
const PUBLIC_BEFORE = anyOf(
  [
    /(?:ssh-(?:rsa|dss|ed25519)|nistp\d+|openssh\.com)(?: |\r?\n {1,20})$|\brds!$/,
    /(?:sha-?\d*(?:sum)?|md5(?:sum)?|checksum|digest|commit|revision|fingerprint|uuid|keyid|recv(?:-keys?)?|image_?tag|version)["']?[ =:]{1,3}["']?$/,
    /(?:checkout|reset --hard|boundary=)[ "]?$|arn:aws[\w:-]{0,60}:$/,
    // A certificate, or a hashed line of known_hosts.
    /(?:certificate(?:[-_]?authority)?(?:[-_]data)?|cluster[-_]?ca|ca[-_](?:bundle|cert)|public[-_]?key)["']?[ =:]{1,3}["']?$/,
    /\|1\|(?:[\w+/]{27}=\|)?$/,
    // The tag of a container image.
    /[\w}]\/[\w.-]+:$/,
  ],
  'i',
);

/** A certificate or a public key, up to its end marker. */
const PUBLIC_BLOCK =
  /BEGIN (?:CERTIFICATE|PUBLIC KEY|PGP PUBLIC KEY BLOCK)-{4,7}[^-]*(?:(?<= )- [^-]*){0,4}(?:-{4,6}END )?/g;
/** A YAML list of identifiers: fingerprints, subscription pools, or the types of partitions. */
const PUBLIC_LIST =
  /(?:_fp_\w{1,40}|fingerprints|_pool|layout|_ids):\r?\n(?: {0,40}- [^\n:]{1,100}(?:\n|$)){1,100}/g;
const PUBLIC_FOLDER = /(?:by-uuid|commit|archive|blob|raw)\/$/;
const PIPED_TO_CHECKSUM = /^ [ *]\S+["']? ?\| ?(?:sha\d*|md5)sum/;
const BASE64_LINE = /^\r?\n[ \t]*(?![A-Z]{1,8}\r?$)[A-Za-z\d+/]+={0,2}(?=["']?\r?$)/m;

/** How often the text switches between digits, lower case and upper case. Words seldom do. */
function switchRate(text: string): number {
  const switches = text.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d|[A-Z][a-z])|\d(?=[A-Za-z])/g);
  return (switches?.length ?? 0) / text.length;
}

/** Such as `IncludeManagementTools`. Random letters change case far more often. */
const isCapitalisedWords = (text: string) =>
  /^[A-Z]?(?:[A-Z][a-z]+)+$/.test(text) && text.length >= 3.2 * text.replace(/[a-z]/g, '').length;

function looksRandom(text: string): boolean {
  if (text.length < 16 || isCapitalisedWords(text)) return false;
  if (/^[\da-f]{24,}$/i.test(text) || UUID.test(text)) return true;
  if (text.length >= 32 && /^[A-Za-z\d]+$/.test(text) && /\d/.test(text)) return true;
  if (text.length >= 40 && !/[_-]/.test(text)) return switchRate(text) > 0.1;
  return switchRate(text) >= (text.length < 20 ? 0.3 : 0.22);
}

/** Finds long strings that a machine made up, unless what stands around them says that they are public. */
export function randomStrings(text: string): Span[] {
  const withoutPublicBlocks = text
    .replace(PUBLIC_BLOCK, (block) => (block.endsWith('END ') ? ' '.repeat(block.length) : block))
    .replace(PUBLIC_LIST, (list) => ' '.repeat(list.length));
  return [...withoutPublicBlocks.matchAll(TOKEN)].flatMap(({ 0: token, index: start }) => {
    const end = start + token.length;
    const padded = isPaddedBase64(token, text.charAt(end));
    if ((token.length < 16 && !padded) || isPublic(text, { start, end })) return [];
    const anonymous = token.replace(RESOURCE_ID, (id) => '-'.repeat(id.length));
    const isPath = /(?:^|\/)[a-z-]{3,}\/[a-z-]{3,}(?:\/|$)/.test(token);
    if (padded || (!isPath && looksRandom(anonymous)))
      return { start, end: end + base64Tail(text, token, end) };
    return randomSegments(anonymous, start);
  });
}

function isPaddedBase64(token: string, next: string): boolean {
  const wellFormed = token.endsWith('=') && token.length % 4 === 0 && !token.includes('_');
  return wellFormed && /^[\s"',]?$/.test(next) && switchRate(token) > 0.1;
}

function isPublic(text: string, { start, end }: Span): boolean {
  const before = text.slice(Math.max(0, start - 60), start);
  const isHostName = before.endsWith('://') && text[end] === '.';
  if (before.endsWith('gist.github.')) return true;
  // A bundle may hold its key beside its certificate.
  if (text.startsWith('LS0t', start) && Buffer.from(text.slice(start, end), 'base64').includes('PRIVATE'))
    return false;
  const label = /([\w-]{0,30})["']?(?: ?= ?|: | )["']?$/.exec(before)?.[1] ?? '';
  const isNamed =
    before.endsWith('s3://') ||
    CDK_NAME.test(text.slice(Math.max(start, end - 200), end)) ||
    (NAMING_FLAG.test(label) && !before.endsWith(` ${label.replace(/^-+/, '')} `));
  return (
    isHostName || isNamed || PUBLIC_BEFORE.test(before) || PIPED_TO_CHECKSUM.test(text.slice(end, end + 200))
  );
}

/** The random parts of a path that stands at `offset`. */
function randomSegments(path: string, offset: number): Span[] {
  return [...path.matchAll(/[^/]{16,}/g)].flatMap(({ 0: segment, index }) => {
    if (PUBLIC_FOLDER.test(path.slice(Math.max(0, index - 10), index))) return [];
    const random = looksRandom(segment) || segment.split(/[_-]/).some(looksRandom);
    return random ? { start: offset + index, end: offset + index + segment.length } : [];
  });
}

/** The length of the line after a full line of wrapped base64, however short or regular it is. */
function base64Tail(text: string, token: string, end: number): number {
  const rest = text.slice(end, end + 200);
  if (token.length < 60 || token.endsWith('=') || !/^\r?\n/.test(rest)) return 0;
  return BASE64_LINE.exec(rest)?.[0].length ?? 0;
}
