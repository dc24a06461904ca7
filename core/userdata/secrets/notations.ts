import { anyOf, indexOrEnd, inSequence, matchAt } from '../text.ts';
import type { Secrecy } from './names.ts';
import { BY_NAME } from './span.ts';
import { readValue } from './values.ts';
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
  return level === 'secret' ? { extent: { start, end: start + line.length } } : {};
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
const COMMAND_FOLLOWS = /[ \t](?:[-/$.|&>]|[A-Z_]+=)|; /;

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
  const isProse = hasColon && /\w[ \t]$/.test(before);
  return {
    extent: valueAt(name, at, takesLine && name.level === 'secret' ? 'line' : 'word'),
    kind: isProse ? undefined : BY_NAME,
  };
}

const TO_ARGUMENT = inSequence(
  [
    /["']?/,
    anyOf([
      /,\s{0,200}/, // the next item of a flow list
      /[ \t]{0,80}\r?\n(?:[ \t]{0,80}- +| +(?![ -]))/, // of a block list, or folded text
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
  return at ? { extent: valueAt(name, at, 'word'), kind: BY_NAME } : undefined;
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
  const at = after(name, TO_PARAMETER);
  return at ? { extent: valueAt(name, at, 'word') } : undefined;
}

const SETTER = /\b(?:echo|set|setx|setenv|put|config|ENV|login \S+|Set-Variable|Set-ItemProperty \S+)[ \t]+/;
const INTRODUCES_DIRECTIVE = anyOf([
  /(?:^|\n)[ \t#]*$/,
  inSequence([SETTER, /(?:(?:--?|\/)\w+ )?["']?(?:[\w./]*\/:?)?$/]),
]);
const PROGRAM = /^(?:(?:ch|ht|smb|vnc|g|mk)?passwd|sshpass|auth)$/;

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
  return quoted ? { extent: quoted } : { extent: readWord(text, at), level: 'unlikely' };
}
