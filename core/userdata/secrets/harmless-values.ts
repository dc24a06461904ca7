import { anyOf } from '../text.ts';
import type { Secrecy } from './names.ts';
import type { Span } from './span.ts';
import type { Extent } from './words.ts';

/** Past this length, no value is taken for a word or an address. It bounds the time of the patterns. */
const LONG = 300;

/** A variable with a name that a person would choose, unlike the `$x7Kq` in a password. */
const VARIABLE = /\$(?:\d|[A-Z_][A-Z\d_]*|[a-z_]+\d?|[A-Za-z][a-z]+(?:[A-Z][a-z]+)*|env:\w+|\{[\w.:[\]]+\})/;
/** A variable, alone or as the value of a header. */
const REFERENCE = new RegExp(
  `^(?:[\\w-]{1,60}: )?(?:(?:Bearer|Basic|token) )?(?:\\\\?\\$?${VARIABLE.source}|%\\w+%)$`,
);

/** `$USER:$PASSWORD`, or the flags of a client that hand variables on: `-H X-Token:$TOKEN`. */
const PASSES_VARIABLES =
  /^(?:--?[A-Za-z]{1,12} (?:[A-Z][\w-]{1,40}: ?)?)?\$\{?[A-Z_]{1,60}\}?(?::\$\{?[A-Z_]{1,60}\}?)?$/;

/** Values that say where a secret comes from, or that there is none. */
const HARMLESS = anyOf(
  [
    /^(?:true|false|yes|no|on|off|null|none|~|random|system|required|optional|[01]|\$true|\$false|\$null|-|\[\]|\{\})$/,
    // The name of a method, as in `password_hash = bcrypt`.
    /^(?:md5|sha-?(?:1|256|512)|scram-sha-256|bcrypt|yescrypt|argon2(?:id)?|iam|kerberos|ldap|oidc|saml|(?:en|dis)abled)$/,
    /^(?:instance[-_]?(?:profile|role)|iam[-_]?role|oauth2?|pam_\w{2,12})$/,
    // Where a secret is kept: in Parameter Store, Secrets Manager, Vault or 1Password.
    /^(?:(?:ssm|ssm-secure|secretsmanager|vault):[\w.-]{0,40}|op:)\/[\w/.${}#-]+$|^rds!(?:db|cluster)-[\w-]+$/,
    /^\{\{[^{}"']+\}\}$/,
    /^\$\{[\w.]+\}$/,
    /^arn:aws[\w:/.*${}-]+$/,
    /^file:\/\/[\w/.${}-]+$/,
    /^\/(?:etc|home|var|run|opt|root|usr|tmp|mnt)\/[\w./-]+;?$/,
    /^[\w./${}-]+\.(?:t?gz|zip|[jw]ar|rpm|deb|json|ya?ml|sh|pem|key);?$/,
    /^HK(?:LM|CU):\\[\w\\ .-]+$/,
    /^\{ ?expire: \w+ ?\}$/,
    // A placeholder for the reader to fill in, or a redirection.
    /^<[a-z_ -]+>\}?$|^(?:your_)?(?:password|secret|token|key)_here$|^\d?>[&/]/,
  ],
  'i',
);

/** The name of a parameter, such as `/shop/${STAGE}/db_password`. */
const PARAMETER_PATH = /^(?:\/(?:[a-z][a-z_-]{1,40}|\$\{\w{1,40}\}|\$[A-Z_]{1,40})){2,8}$/;

const PUBLIC_PEM = /^-{4,6}BEGIN (?:PUBLIC KEY|CERTIFICATE|PGP PUBLIC)/;

/** Where something is: a URL, a path, a file or host name, an e-mail address, or a variable's value. */
const LOCATION = anyOf([
  /^(?:[a-z]\w*:\/\/|\$\{?\w+\}?\/|~?\.{0,2}[/\\]|[A-Z]:\\|\$\$?[({a-z])/,
  /^[\w.-]*[a-z]{3}\/[\w./-]+$/,
  /^[\w.@-]+\.[a-z]{2,8}$/,
]);

/** What a weak name holds when it is a setting, such as `--license accept` or `auth: basic`. */
const SETTING = anyOf(
  [
    /^(?:accept[\w-]*|(?:en|dis)abled?|default|auto|always|never|release|version|origin|key\d)$/,
    /^(?:basic|digest|ldap|oauth2?|oidc|saml|kerberos|aws|password|token|(?:apache|[al]?gpl|bsd|mpl)[\w.-]*)$/,
    /^\d+(?:[.,:]\d+)+$/,
  ],
  'i',
);

/** A word, number or name: nothing that a machine made up. */
const PLAIN = anyOf([
  LOCATION,
  /^\{?[A-Za-z_.:-]*\d{0,5}$/,
  /^[\d.]+[a-z]?$/,
  /^[a-z-]+\d{1,4}-[a-z-]+\d{0,4}$/,
  /^(?=[\w.-]*[a-z]{3}\.[\w./-])[\w./-]+$/,
]);

/** What is hidden to be safe, but is too doubtful for lint to report. */
const NOT_LITERAL = anyOf([
  // A path, a placeholder, or YAML syntax.
  /^[/~<%[{(@&*!]|^\.\//,
  // Built from variables.
  /\$[{(]|\{\{|^\$[A-Za-z_]/,
  // A small number, a sentence, or a call.
  /^[\d.]{1,5}$|^\S+ \S+ \S+ \S+ |^\w+(?:\.\w+)*[([]/,
]);

/** Such as `shop-$STAGE-db-key` or `prod/EC2KeyPair`: several fields, each a variable, words or a small number. */
function isNameOfWords(value: string): boolean {
  const fields = value.replace(/\$\{[^{}]*\}|\$\w+|\{\{[^{}]*\}\}/g, '/').split(/[-_/.:@ ?*)]/);
  return (
    fields.length > 1 &&
    fields.every((field) =>
      /^(?:[A-Za-z]{1,3}\d{1,2})?(?:[A-Z]?[a-z]{0,20}|[A-Z]{2,20}|(?:[A-Z][a-z]{2,12}){2,6})\d{0,2}$|^\d{1,12}$/.test(
        field,
      ),
    )
  );
}

const isPlain = (value: string) =>
  PLAIN.test(value) || isNameOfWords(value) || value.split(/[,=[\]]/).every((field) => PLAIN.test(field));

/** Has a word of both cases and digits, which names and settings seldom do. */
const looksMadeUp = (value: string) =>
  value.split(/[^A-Za-z\d]/).some((word) => [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(word)));

const isOrdinary = (value: string) =>
  HARMLESS.test(value) || ((LOCATION.test(value) || SETTING.test(value)) && !looksMadeUp(value));

/** Without the punctuation of the code around it. */
const stripped = (value: string) =>
  value.replace(/^["']+|(?<!["',;)])["',;)]+$/g, '').replace(/^(\$\w+)\}$/, '$1');

/** Whether a line is only variables, with at most a label or a host before them, as `$USER:$PASSWORD` and `Password: $PW` are. */
export const holdsOnlyVariables = (line: string): boolean =>
  /^(?:[A-Za-z][\w ]{0,60}[:=] ?|\[[\w.\0-]{1,100}\](?::\d{1,5})? )?(?:\0[:= ]?)+$/.test(
    line.trim().replace(/\$?\$\{\w+\}|\$(?:[A-Z_][A-Z\d_]+|[a-z_]{2,})\b/g, '\0'),
  );

/** The span of a value that stands in a secret's place, or none if it is empty or only says where the secret comes from. */
export function spanToHide(
  text: string,
  { start, end, quote }: Extent,
  secrecy: Secrecy,
  kind?: string,
): Span[] {
  const value = text.slice(start, end).trim();
  const isShort = value.length < LONG;
  const bare = isShort ? stripped(value) : value;
  if (!/[^\s"'\\]/.test(value) || (isShort && (HARMLESS.test(value) || PARAMETER_PATH.test(value))))
    return [];
  if (quote !== "'" && (REFERENCE.test(bare) || (isShort && PASSES_VARIABLES.test(bare)))) return [];
  if (secrecy !== 'secret' && PUBLIC_PEM.test(value) && !value.includes('PRIVATE')) return [];
  if (secrecy === 'unlikely') return value.length < 8 || (isShort && isPlain(bare)) ? [] : [{ start, end }];
  if (secrecy === 'weak') return bare.length < 4 || (isShort && isOrdinary(bare)) ? [] : [{ start, end }];
  const holdsVariable = quote !== "'" && /[\s:=/-]\$[A-Za-z_]{2}/.test(bare);
  const isLiteral = value.length >= 4 && !NOT_LITERAL.test(bare) && !holdsVariable;
  return [{ start, end, kind: isLiteral ? kind : undefined }];
}
