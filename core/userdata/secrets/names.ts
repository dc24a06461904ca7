import { anyOf, inSequence } from '../text.ts';

/**
 * How much a name says about its value.
 * - `secret`: hide any literal, as under `password`.
 * - `weak`: hide all but a path, an address or a setting, as under `key`.
 * - `unlikely`: hide only what a machine made up, as under `key_name`.
 */
export type Secrecy = 'secret' | 'weak' | 'unlikely';

/** Every secret name contains one of these. Most words fail this quick test, and skip the slower ones below. */
const HINT =
  /pas|pw|secr|_private|tok|key|auth|cred|psk|salt|pepper|cookie|sig|licen|activat|pin|pat|sas|dsn|webhook|bearer|communit|jwt|seed|otp|regcode|assertion|cid|cert|stringdata|api|code/i;

const SECRET = anyOf([
  /pass(?:w(?:or|o|r)?d|phrase|code)|secret|credential|token(?!iz)/,
  /(?:^|_)(?:db|my|root|admin|user|require|master|key|store|keystore|bind|smtp|ssh|pg|sql|mysql|ftp|vnc)?(?:pass|pwd?)(?:_|$)/,
  /(?:api|access|private|priv|license|licence|auth|master|app|account|shared|activation|encryption|session|signing)_?key/,
  /(?:^|_)(?:psk|pepper|creds?|cookie|authorization|masterauth|jwt|totp|otp|r[ow]community)(?:_|$)/,
  /_(?:keys?|auth|pin|pat|salt)$|^(?:auth|salt)$|activation_?code|(?:rsa|dsa|ecdsa|ed25519)_private|client_key_data/,
  // Words run together, as in keytool's `-srcstorepass` and LDAP's `bindpw`.
  /[a-z]{2}(?<!by|com|sur|over|under|tres|ssh|ask|one|multi|first|second|last)(?:pass|pw)$|^pass(?:in|out)$/,
  /(?:pwd|authtok|regcode|_bearer|client_assertion)$|^(?:validation_cert|string_data)$|^x_\w+_api$/,
]);

const WEAK_WORD =
  /(?:^|_)(?:keys?|auth|sig|signature|licen[cs]e|pin|pat|sas|dsn|webhook|bearer|community|seed|cid)(?![a-z\d])/;
const JOIN_CODE = /(?:enroll?(?:ment)?|join|registration|invite|access)_code$/;
/** The last word says what a name holds. `KEY_PROD` is a key, and `KEY_ROTATION` is not. */
const WEAK = inSequence([
  WEAK_WORD,
  /(?:_(?:prod|production|staging|test|dev|old|new|value|data|string|code|hex|b64|base64))?$/,
]);

/** Names that are about a secret, such as where it is kept, or about a key that is no secret. */
const ABOUT = anyOf([
  /_(?:file(?:name)?|path|dir|url|uri|name|id|arn|ref|type|ttl|len(?:gth)?|size|user(?:name)?|host|port|region|version)s?$/,
  /_(?:policy|method|mode|source|provider|helper|store|param(?:eter)?|endpoint|timeout|enabled?|required|days|seconds|stdin|prefix|age)$|cert_hash$/,
  /_(?:lifetime|expiry|expiration|interval|algorithm|encryption|plugin|count|limit|location|bucket|folder|header|format|field|label|role|engine|backend|mount|status|complexity|history|maps?)$/,
  /_(?:policies|audience|issuer|scopes?|realm|process|command|rounds|iterations|cost|duration|attempts|retries)$/,
  /(?:^|_)(?:public|pub|ssm|authorized|gpg|tag|s3|kms|object|partition|sort|hash|range|primary|foreign|cache|host|apt|reg|registry|parameter)_keys?$|^ssh_keys$/,
]);

/** Switches, directives and commands that only sound like secrets. */
const NOT_SECRET = anyOf([
  /^(?:no|lock|use|enable|disable|skip|ask|permit|without|get|generate|describe|max|min|num)_/,
  /^(?:proxy|fastcgi|uwsgi|grpc)_pass$|^(?:http|server)_tokens$/,
  /(?:^|_)pass_?(?:thru|through)|^(?:allow|require|force|prompt|show|change|rotate|reset)_\w*(?:change|reset|prompt|rotation)$|_authentication$/,
  /^(?:authkey_hash|secretsmanager|nopasswd|oldpwd|password_authentication|recv_keys?)$/,
]);

/** The end of a flag or variable that takes the name of a resource, which a tool may have generated. */
export const NAMING_FLAG =
  /(?:name|stack|resource|cluster|bucket|role|profile|queue|table|group|config-?sets?|service|target|asg|env(?:ironment)?|stage|(?:logical|resource)[-_]?id)$/i;

/** A name that the CDK made: words, its hash of eight hex digits, and any suffix that CloudFormation added. */
export const CDK_NAME =
  /(?:^|[/-])(?:[A-Z]{1,4}[a-z]{2,14}){1,8}(?=\d{0,7}[A-F])(?=[A-F]{0,7}\d)[\dA-F]{8}(?:-[A-Za-z\d]{12,32})?$/;

/** `dbPassword2` and `--db-password` are both `db_password`. */
export function snakeCase(name: string): string {
  return name
    .slice(-120)
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '_')
    .replace(/^_|_?\d{0,3}_?$/g, '');
}

export function secrecy(name: string): Secrecy | undefined {
  if (!HINT.test(name)) return undefined;
  const words = snakeCase(name);
  if (NOT_SECRET.test(words)) return undefined;
  if (SECRET.test(words)) return ABOUT.test(words) ? 'unlikely' : 'secret';
  if (WEAK.test(words) || JOIN_CODE.test(words)) return 'weak';
  return WEAK_WORD.test(words) ? 'unlikely' : undefined;
}

/** Whether a key under a secret one, such as `name` under `credentials`, says which secret it is or how it is used. */
export const describesSecret = (key: string): boolean =>
  /^(?:name|type|groups|shell|mode|optional|enabled|expire|namespace|\w+_public|\w+_certificate)$/.test(
    key,
  ) ||
  (key !== '' &&
    /_(?:file|path|dir|name|arn|ttl|region|provider|method|timeout|version)$/.test(`_${snakeCase(key)}`));

const SECRET_FILE = anyOf(
  [
    /(?<!com|by)pass(?!enger|ive)|secret|token|cred(?:ential|s)|private|cookie|licen[cs]e/,
    /(?:^|[._-])auth(?:\.txt)?$|[._-]pwd?$|key$|\.(?:p12|pfx|jks|keytab)$/,
    /^(?:id_[a-z0-9]+|\.?netrc|shadow)$/,
  ],
  'i',
);

const SETTINGS_FILE = /\.(?:conf|cfg|cnf|ini|hcl|json|ya?ml|toml|xml|rules|repo|properties)$/;
const SECRET_SETTINGS_FILE =
  /(?:pass(?:w(?:or)?ds?)?|secrets?|tokens?|cred(?:ential)?s?|private|cookies?|licen[cs]e|key|auth)\.\w+$/i;
/** Such as `/etc/default/secrets-agent`: the settings of a program that handles secrets. */
const NAMES_PROGRAM = /-(?:agent|helper|manager|sync|refresh|rotation|policy|driver)$/;
const PROGRAM_OR_POLICY_FOLDER = anyOf([
  /\/(?:s?bin|cron\.\w{1,8}|sites-(?:available|enabled))\//,
  /\/(?:ssh\w{0,8}|sudoers|sysctl|limits|pam|apt\.conf|yum\.repos|logrotate|motd|jail|cloud\.cfg|modprobe|rules|tmpfiles|profile)\.d\//,
  /^\/etc\/(?:security|nginx|httpd|apache2|dovecot)\/.{0,200}\.conf$/,
]);

/** Whether all that a file of this path holds is likely to be secret. */
export function isSecretFile(path: string): boolean {
  const name = path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
  if (/\.(?:sh|py|ps1|pub|service|timer|log)$|^\/etc\/passwd$/.test(path)) return false;
  if (/\/\.?secrets?\//.test(path)) return true;
  if (PROGRAM_OR_POLICY_FOLDER.test(path) || NAMES_PROGRAM.test(name)) return false;
  // A file of settings is judged line by line, unless its name ends in the secret, as `db-credentials.json` does.
  return (SETTINGS_FILE.test(name) ? SECRET_SETTINGS_FILE : SECRET_FILE).test(name);
}
