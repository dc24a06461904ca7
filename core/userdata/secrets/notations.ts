import { anyOf, indexOrEnd, inSequence, matchAt } from '../text.ts';
import type { Secrecy } from './names.ts';
import { BY_NAME } from './span.ts';
import { isPowerShellCode, readValue } from './values.ts';
import { type Extent, readQuoted, readWord } from './words.ts';

/** A name that suggests a secret, where it stands in a text. */
interface SecretName {
  text: string;
  name: string;
  end: number;
  /** The last hundred characters before it. */
  before: string;
  level: Secrecy;
  quoteAt: (offset: number) => string | undefined;
}

/** The value that a notation gives to a name. It has no extent if there is no literal to hide. */
interface NamedValue {
  extent?: Extent;
  /** Set if the notation leaves no doubt, so that lint may report it. */
  kind?: string;
  level?: Secrecy;
}

/** Tries each notation in turn. The last three match too easily, so they apply only to names that surely mean a secret. */
export function findValue(name: SecretName): NamedValue | undefined {
  const found = element(name) ?? assignment(name) ?? flag(name);
  if (found || name.level !== 'secret') return found;
  return valueField(name) ?? parameter(name) ?? directive(name);
}

/** The offset at which `gap` ends, if it matches directly after the name. */
function after({ text, end }: SecretName, gap: RegExp): number | undefined {
  const match = matchAt(gap, text, end);
  return match ? end + match[0].length : undefined;
}

const valueAt = ({ text, quoteAt }: SecretName, at: number, extent: 'word' | 'line') =>
  readValue(text, at, quoteAt(at), extent === 'line');

const TO_CONTENT = /(?: [^<>\n]{0,200})?>(?:\s{0,200}<(?:Value>|!\[CDATA\[))?/y;

/** `<password>x</password>` */
function element(name: SecretName): NamedValue | undefined {
  const { text, before, level } = name;
  const start = before.endsWith('<') && level !== 'unlikely' && after(name, TO_CONTENT);
  if (!start) return undefined;
  const end = indexOrEnd(text, '<', start);
  if (text.startsWith('</', end)) return { extent: { start, end } };
  // With no closing tag it may be a placeholder, as in `usage: login <password>`.
  const line = matchAt(/[^\n]{0,300}/y, text, start)?.[0] ?? '';
  return level === 'secret' && !/^[\s}\],]*$/.test(line)
    ? { extent: { start, end: start + line.length } }
    : {};
}

const ASSIGNS = inSequence(
  [
    /(?:\\{0,3}["'])?(?:\]|\[[\w"'-]{1,60}\])?[ \t]{0,80}/, // a closing quote or a subscript
    /=>|:=|\+=|\?=|:-|={1,3}|:(?!:|\/\/)/,
    /[ \t]*/,
    /(?:\\\r?\n[ \t]*|\r?\n[ \t]{0,80}(?="[^"\n]{0,200}"[ \t]{0,8}[,}]))?/, // a value on the next line
  ],
  'y',
);
const STARTS_STATEMENT = /(?:^|\n)[ \t]*(?:[#;-][ \t]*|(?:export|set|SET)[ \t]+)?$/;
/** What tells `PGPASSWORD=x psql -h db` from `PASSWORD=two words` in an environment file. */
const COMMAND_FOLLOWS = /[ \t](?:[-/$.|&>]|[A-Z_]+=|[a-z]+_[a-z_]+=)|; /;

/** A comment that explains a key, as `# password: the one for the admin user` does: plain words, and then more. */
const EXPLANATION = /^(?:[Tt]he|[Aa]n?|[a-z]+ (?:a|an|the|[a-z]+ed to)) [a-z]+ [A-Za-z-]/;

/** `PASSWORD=x`, `password: x`, `"password" => "x"` and their kin. */
function assignment(name: SecretName): NamedValue | undefined {
  const { text, end, before } = name;
  const hasColon = text[end] === ':';
  // In `/etc/passwd:` and `arn:...:secret:name`, the word is part of an address.
  const inAddress =
    hasColon && /\w[/:]$/.test(before) && !/env:$/i.test(before) && !name.name.startsWith('_');
  const at = !inAddress && after(name, ASSIGNS);
  if (!at) return undefined;
  const isShellStyle = text[end] === '=' && text[at - 1] === '=' && !/set[ \t]+$/i.test(before);
  const rest = matchAt(/[^\n]{0,300}/y, text, at)?.[0] ?? '';
  const takesLine = !isShellStyle || (STARTS_STATEMENT.test(before) && !COMMAND_FOLLOWS.test(rest));
  if (isUserSection(name, at) || (before.endsWith('$') && isPowerShellCode(text, end, at))) return {};
  if (text[at - 1] === ' ' && /(?:^|\n)[ \t]*#[^\n]*$/.test(before) && EXPLANATION.test(rest)) return {};
  if (name.name === 'chpasswd' && /^\{.*\}\s*$/.test(rest)) return passwordList(name, at, rest);
  const isProse = hasColon && /\w[ \t]$/.test(before);
  return {
    extent: withinField(name, valueAt(name, at, takesLine && name.level === 'secret' ? 'line' : 'word')),
    kind: isProse ? undefined : BY_NAME,
  };
}

/** Ignition's `"passwd": {"users": …}`. */
const isUserSection = ({ name, text }: SecretName, at: number) =>
  name === 'passwd' && matchAt(/\{\s*"?(?:users|groups)\b/y, text, at) !== null;

/** Ends an unquoted value at the next field, where its name is itself a field of `{a: 1, b: 2}` or `a=1;b=2`. */
function withinField({ text, before }: SecretName, extent: Extent | undefined): Extent | undefined {
  if (!extent || extent.quote) return extent;
  const value = text.slice(extent.start, Math.min(extent.end, extent.start + 400));
  // Without the mappings that are already closed, and with a line that ends in a comma joined to the next.
  const open = before.replace(/\{[^{}]*\}/g, '').replace(/,\r?\n[ \t]*/g, ', ');
  const inBraces = /\{[^{}\n]*$/.test(open) && /[{,;] ?["']?$/.test(open) && !open.endsWith('${');
  const separator = /\w[;,&]$|["' ][a-z]{1,20}=\w{1,60} $/.test(before) ? before.at(-1) : undefined;
  const ends = value.matchAll(
    separator === ' ' ? / [a-z_]{2,40}=/g : /[;,&] ?["']?[A-Za-z][\w-]{0,40}["']?(?: ?=|: )|\}(?=[,\]])/g,
  );
  const next = [...ends].find(
    ({ 0: field, index }) =>
      (inBraces || (field[0] === separator && field.length > 3)) && isBalanced(value.slice(0, index)),
  );
  return next ? { start: extent.start, end: extent.start + next.index } : extent;
}

/** In `chpasswd: {expire: false, list: …}` only `list` holds passwords that no name of their own gives away. */
function passwordList(name: SecretName, at: number, rest: string): NamedValue {
  const list = /\blist: */.exec(rest);
  if (!list) return {};
  const before = rest.slice(0, list.index);
  return {
    extent: withinField({ ...name, before }, valueAt(name, at + list.index + list[0].length, 'line')),
    kind: BY_NAME,
  };
}

const isBalanced = (text: string) => text.split(/[[{]/).length === text.split(/[\]}]/).length;

const TO_ARGUMENT = inSequence(
  [
    /["']?/,
    anyOf([
      /,\s{0,200}/, // the next item of a flow list
      /[ \t]{0,80}\r?\n(?:[ \t]{0,80}- +| +(?![ $#}-]|(?:if|for|foreach|while|do|try|else|return)\b|[A-Z][a-z]{1,12}-[A-Z]))/, // of a block list, or folded text
      /[ \t]{0,80}[\\`^]\r?\n[ \t]*/, // a continued line
      /[ \t]+/,
    ]),
    /(?!--?[a-z]|[|<>&;])/,
  ],
  'y',
);

/** `--password x` */
function flag(name: SecretName): NamedValue | undefined {
  const at = name.name.startsWith('-') && after(name, TO_ARGUMENT);
  if (!at) return undefined;
  const extent = valueAt(name, at, 'word');
  // In a command that stands in quotes, the value would run on to the closing one.
  const nextFlag =
    extent && !extent.quote ? name.text.slice(extent.start, extent.end).search(/ (?:--?[a-z]|[|>&])/) : -1;
  return {
    extent: extent && nextFlag > 0 ? { ...extent, end: extent.start + nextFlag } : extent,
    kind: BY_NAME,
  };
}

const INTRODUCES_NAME = /(?:(?:name|key)["']?(?:[ \t]*[:=][ \t]*| [ \t]*)|\/v [ \t]*)["']?[\w/${}-]*$/i;
const TO_VALUE_FIELD = inSequence(
  [
    /[^\n]{0,80}?(?:\n[^\n]{0,40}?)??/, // on this line or the next
    /(?:\b|Parameter)[Vv]alue["']?[ \t]{0,8}[:=>]|-[Vv]alue |\/d /,
    /[ \t]*/,
  ],
  'y',
);

/** `name: DB_PASSWORD` then `value: x`, as in Kubernetes, ECS, XML and `aws ssm put-parameter`. */
function valueField(name: SecretName): NamedValue | undefined {
  const at = INTRODUCES_NAME.test(name.before) && after(name, TO_VALUE_FIELD);
  if (!at) return undefined;
  return { extent: valueAt(name, at, name.text.endsWith(': ', at) ? 'line' : 'word'), kind: BY_NAME };
}

const TO_PARAMETER = /(?:["'][ \t]{0,8},|(?<!Credential)\(|["']? -Value| <<<)[ \t]{0,8}(?=["'])/y;

/** `define('DB_PASSWORD', 'x')` and `SetPassword("x")` */
function parameter(name: SecretName): NamedValue | undefined {
  const inListOfNames =
    /^['"],/.test(name.text.slice(name.end, name.end + 2)) && /\n[ \t]*#[^\n(]*$/.test(name.before);
  const at = !inListOfNames && after(name, TO_PARAMETER);
  return at ? { extent: valueAt(name, at, 'word') } : undefined;
}

const SETTER =
  /\b(?:echo|set|SET|setx|setenv|put|config|ENV|login \S+|Set-Variable|Set-ItemProperty \S+)[ \t]+/;
const INTRODUCES_DIRECTIVE = anyOf([
  /(?:^|\n)[ \t#]*$/,
  inSequence([SETTER, /(?:(?:--?|\/)\w+ )?["']?(?:[\w./]*\/:?)?$/]),
]);
const PROGRAM = /^(?:(?:ch|ht|smb|vnc|g|mk)?passwd|sshpass|auth)$/;

/** The end of a message that gives a secret away: `… password is x"` or `… password for admin: x"`. */
const ANNOUNCES_VALUE =
  /(?:is(?: now| set to)?:?|for [\w.@-]{1,40}(?::| is)) ([^\s"']{4,100})(?=["']|\r?$)/my;
/** What else such a message says about a secret. */
const STATE_OF_SECRET =
  /(?:ed|ing|able|ible|[.!])$|^(?:un|in)?(?:set|valid|correct|known|empty|blank|null|ready|wrong|weak|strong|present|absent|mandatory|optional|done|good|fine)$/i;

/** `requirepass x`, with only a space between the two. */
function directive(name: SecretName): NamedValue | undefined {
  const { text, before, quoteAt } = name;
  const at = !PROGRAM.test(name.name) && after(name, /[ \t]+(?=[^\s|<>&;-])/y);
  if (!at) return undefined;
  const isPamRule = matchAt(/(?:requi(?:red|site)|sufficient|optional|include|substack)[ \t]/y, text, at);
  if (isPamRule) return undefined;
  const isSentence = /^[A-Za-z][a-z]+$/.test(name.name) && matchAt(/[a-z]{1,12} [a-z]{1,12}\b/y, text, at);
  if (INTRODUCES_DIRECTIVE.test(before) && !isSentence) return { extent: valueAt(name, at, 'line') };
  const quoted = quoteAt(at) ? undefined : readQuoted(text, at);
  // In a sentence, only the look of the next word tells.
  const verb = matchAt(/(?:is(?: now| set to)?|was|to):? +/y, text, at)?.[0] ?? '';
  if (quoted) return { extent: quoted };
  const [announced, value = ''] = matchAt(ANNOUNCES_VALUE, text, at) ?? [];
  if (announced && !STATE_OF_SECRET.test(value)) {
    return { extent: { start: at + announced.length - value.length, end: at + announced.length } };
  }
  return { extent: readWord(text, at + verb.length), level: 'unlikely' };
}
