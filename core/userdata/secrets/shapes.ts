import { anyOf, inSequence } from '../text.ts';
import { spanToHide } from './harmless-values.ts';
import type { Span } from './span.ts';

const VENDOR_TOKEN = anyOf([
  /(?:AKIA|ASIA)[A-Z\d]{16}/,
  /(?:gh[pousr]|github_pat|npm|hf|dckr_pat|do[opr]_v1|glsa|shpat|whsec|[sr]k_(?:live|test))_[A-Za-z\d]{12}/,
  /(?:xox[a-z]|xapp|glpat|glrt|gldt|tskey|NRAK|sk-(?:proj|ant)|pypi)-[\w-]{10}/,
  /(?:hv[sbr]|SG|ya29)\.[\w-]{16}|sk-[A-Za-z\d]{20}|AIza[\w-]{30}|GR1348941|SWMTKN-|AGE-SECRET-KEY-/,
  /eyJ[\w-]{8,400}\.eyJ/,
]);

/** Both cases, a digit and a symbol: what a password policy asks for, and a name never has. */
const POLICY_PASSWORD = inSequence(
  [
    /(?<![^\s"'=:,(])/, // the start of a word
    /(?=\S{0,63}[a-z])(?=[\w!@#%^*.+-]{0,63}[A-Z])(?=[\w!@#%^*.+-]{0,63}\d)/,
    /(?![\w.-]{1,64}@[\w-]{1,64}\.)/, // no e-mail address
    /([A-Za-z\d][\w.-]{0,40}[!@#%^*][\w!@#%^*.+-]{0,40})/,
    /(?<=[^\s"'=:,(]{8})(?![^\s"',;)|])/, // the end of a word of eight or more
  ],
  'dg',
);

/** The first group of each match is hidden. */
const SHAPES: [kind: string | undefined, pattern: RegExp][] = [
  ['an access token', new RegExp(`(?<![A-Za-z\\d])((?:${VENDOR_TOKEN.source})[\\w.+/=-]*)`, 'dg')],
  ['a password hash', /(\$(?:[156y]|2[aby]|apr1|argon2id?)\$[\w$./=,+-]{8,})/dg],
  ['a password in a URL', /:\/\/[^\s:/]{0,200}:(?!\d{1,5}\/)([^\s"]{1,300})@(?=[\w$[{%])/dg],
  // A token in place of a URL's user, an Azure function key, a Telegram bot token.
  [undefined, /(?:https?:\/\/(?=[^\s@/]{6})|:\/\/(?=[\w-]{16}))([^\s"'@/:]{1,300})@/dg],
  [undefined, /(?:[?&]code=|\/bot\d{1,12}:)([^\s"'&/]{6,})/dg],
  [undefined, POLICY_PASSWORD],
  // Two words joined by digits, as people make passwords up. Names such as `fail2ban` and `base64url` do not count.
  [
    undefined,
    /(?<![^\s"'=:])(?<!--(?:stack|resource|cluster)[ =])([A-Za-z][a-z]{3,11}(?!(?:2|4|3[02]|53|64|256|512)[A-Za-z])(?<!ython|ite|ttp)\d{1,4}[A-Za-z][a-z]{3,11})(?![^\s"',;)])/dg,
  ],
  // `user:password`, in a list of accounts, or on its way to one or into a Basic header.
  [undefined, /(?:users|logins?|accounts)["']?(?:=|: )["']?[\w.@-]{1,60}:(?!\/\/)([^\s"']+)/dgi],
  [undefined, /[\s"'][\w.@-]{1,60}:([^\s"'>]{1,200})["']? ?(?:\| ?base64|>>? ?\S{0,200}users\b)/dg],
  // An XML element that is named by an attribute, as in Java's properties.
  [undefined, / (?:key|name)="[\w.-]{0,80}(?:password|secret|token)">([^<\n]{1,200})<\//dgi],
  // A MySQL address as Go writes it.
  [undefined, /\b\w{1,60}:([^\s:]{1,200})@tcp\(/dg],
  [
    'a webhook address',
    /(?:hooks\.slack\.com\/\w{1,20}|discord(?:app)?\.com\/api\/webhooks|office\.com\/webhook\w{0,2})\/([^\s"']+)/dg,
  ],
  // A kubeadm join token, and a line of a .pgpass file.
  [undefined, /\b((?=[a-z.]{0,22}\d)[a-z\d]{6}\.[a-z\d]{16})(?![\w.-])/dg],
  [undefined, /[\w*]:(?:\d{4,5}|\*):[\w*-]{1,63}:[\w*-]{1,63}:([^\s"':]+)(?!:)/dg],
  // Encoded content: PowerShell's -EncodedCommand, base64 in its usual frames, a data URL.
  [undefined, /(?<!\b(?:ba|da)?sh )-e(?:nc(?:odedcommand)?|c) +["']?([\w+/]{8,}=*)/dgi],
  [undefined, /(?:FromBase64String\(["']|;base64,|!!binary +["']?(?=\w))([^\s"']+)/dg],
  [undefined, /\bdata:[\w/;=-]{0,60},(?=[^\s"'%]{0,300}%)([^\s"]+)/dg],
  // Text with a NUL is in an encoding that the other rules cannot read.
  [undefined, /(?<![^\n])([^\n\0]*\0[^\n]*)/dg],
];

/** Finds secrets by their own look, wherever they stand. */
export function shapedSecrets(text: string): Span[] {
  return SHAPES.flatMap(([kind, pattern]) =>
    [...text.matchAll(pattern)].flatMap((match) => {
      const [start = 0, end = 0] = match.indices?.[1] ?? [];
      return kind === 'a password hash'
        ? { start, end, kind }
        : spanToHide(text, { start, end }, 'secret', kind);
    }),
  );
}
