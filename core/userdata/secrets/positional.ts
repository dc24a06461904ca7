import { anyOf, inSequence } from '../text.ts';
import { commandWords, type Word } from './command-words.ts';
import { spanToHide } from './harmless-values.ts';
import { CDK_NAME, NAMING_FLAG, secrecy, snakeCase } from './names.ts';
import type { Span } from './span.ts';

/** Everyday programs, whose arguments are packages, files, messages or the names of secrets kept elsewhere. */
const EVERYDAY = anyOf([
  /^(?:yum|dnf|apt|apt-get|apk|zypper|snap|pip3?|npm|gem|choco|conda|pyenv|getent|source|systemctl|service|journalctl)$/,
  /^(?:ch(?:mod|own|grp)|cp|mv|rm|ln|mkdir|touch|cat|tee|grep|sed|install|cd|tar|git|rsync|ssh|scp|for)$/,
  /^(?:echo|printf|log|logger|log_\w+|info|warn|error|die|Write-\w+|rem|REM)$/,
  /^(?:aws|kubectl|kubeadm|docker|g?passwd|chpasswd|htpasswd|user(?:add|mod)|adduser|mysql\w*|psql|openssl|cfn-[a-z-]+)$/,
]);

/** The first word of a sentence, a whole one in quotes, or a YAML key. */
const PROSE = /^[A-Z][a-z]+$|^[^/\\]*\s|:$/;

const VERB = /(?:re)?set|change|update|rotate|add|register|store|save/;
const NOUN = /pass(?:w(?:or)?d|phrase)?|pwd?|token|secret|licen[cs]e|(?:api)?key/;
/** The end of a command's name that says "a secret follows", such as `reset-admin-password` or `token set`. */
const TAKES_SECRET = anyOf([
  inSequence([/^|_/, VERB, /_?(?:[a-z]+_){0,2}/, NOUN, /$/]),
  inSequence([/^|_/, NOUN, /_/, VERB, /$/]),
  /(?:passwd|auth_?token|_activate)$/,
]);
/** The end of a command's name that says "a user follows, and then its password". */
const TAKES_ACCOUNT =
  /(?:^|_)(?:(?:add|create|new)_?(?:[a-z]+_)?(?:user|admin|account)|user_(?:add|create)|login|logon|signin|autologon|authenticate|basic_auth|^cf_auth|cred(?:ential)?s?_(?:set|add))$/;

/** How many words can name a command, as in `tool admin user add`. */
const NAME_LENGTH = 5;

const USER_FLAG = /^(?:-[uU]|--user(?:name)?)(?:$|[:=])/;
/** A flag whose value is plainly something else. */
const DESCRIBING_FLAG =
  /^--?(?:u|user(?:name)?|name|e?mail|role|groups?|host|port|region|profile|format|output|description|fullname)$/i;
const SCRIPT = /^\.[/\\]|^\/(?:opt|root|tmp)\/|\.(?:sh|py|ps1|bat|cmd)$/;
const ADMIN = /^(?:admin|administrator|root)$/i;
const SUBCOMMAND = /^(?:users?|auth|create|add|list|init|update|delete|config|status)$/;
/** Both cases and a digit, such as `Winter2024`. */
const PASSWORD_LIKE = /^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z\d]{8,64}$/;

/** Capitalised words around a service's name, such as `EC2Instance` or `WebRoute53Record`. */
const LOGICAL_NAME =
  /^(?:[A-Z][a-z]{1,12}){0,4}(?:EC2|Ec2|S3|Route53|K8s|IPv[46])(?:[A-Z]{1,4}[a-z]{0,12}){0,1}(?:[A-Z][a-z]{1,12}){0,4}\d?$/;

/** Finds secrets among the arguments of tools that no rule knows, by what the command calls itself. */
export function positionalSecrets(line: string): Span[] {
  return commandWords(line).flatMap((words) => {
    if (isOrdinary(words)) return [];
    const suspects = [
      ...afterSecretVerb(words),
      ...afterSecretSetting(words),
      ...besideUser(words),
      ...ofScript(words),
    ];
    return suspects.flatMap((word) => spanToHide(line, word, 'weak'));
  });
}

const baseName = ({ text }: Word) => text.replace(/^.*[/\\]|\.(?:sh|py|ps1|bat|cmd|exe)$/g, '');
const isFlag = ({ text }: Word) => text.startsWith('-');

function isOrdinary([program, next]: Word[]): boolean {
  if (!program || PROSE.test(program.text) || program.text === '/etc/eks/bootstrap.sh') return true;
  // `docker exec` runs another command.
  return EVERYDAY.test(baseName(program)) && next?.text !== 'exec';
}

/** `tool set-password x`, `tool user add bob x` */
function afterSecretVerb(words: Word[]): Word[] {
  const operands = words.filter(
    (word, index) => !isFlag(word) && !DESCRIBING_FLAG.test(words[index - 1]?.text ?? ''),
  );
  let name = '';
  for (const [index, word] of operands.slice(0, NAME_LENGTH).entries()) {
    if (!/^[\w:.-]+$/.test(baseName(word))) break;
    // A later word may be a file that the program works on.
    const isFile =
      index > 0 && (word.text === 'passwd' || (word.text.includes('/') && !SCRIPT.test(word.text)));
    if (isFile) continue;
    name = snakeCase(`${name} ${baseName(word)}`);
    if (TAKES_SECRET.test(name)) return operands.slice(index + 1);
    if (TAKES_ACCOUNT.test(name)) return operands.slice(index + 2);
  }
  // `tool connect office password x`
  const isLabelled = words.length > 3 && /^(?:password|passphrase)$/.test(words.at(-2)?.text ?? '');
  return isLabelled ? words.slice(-1) : [];
}

/** `tool set db.password x`, also with `--value` or `-v` before the value. */
function afterSecretSetting(words: Word[]): Word[] {
  const verb = words.findIndex(({ text }) => /(?:^|:)(?:set|put|modify|mod|ed|edit)$/.test(text));
  if (verb < 1) return [];
  const namesSecret = ({ text }: Word) => /^[\w/][\w./:-]*$/.test(text) && secrecy(text) === 'secret';
  const name = words.findIndex((word, index) => index > verb && namesSecret(word));
  const value = words[name + (/^(?:--value|-v)$/.test(words[name + 1]?.text ?? '') ? 2 : 1)];
  return name > 0 && value && !isFlag(value) ? [value] : [];
}

/** `tool -u bob -p x` and `tool auth -P x`, where the value is not a port. */
function besideUser(words: Word[]): Word[] {
  const signsIn = words.slice(0, 3).some(({ text }) => /(?:^|[-_/])(?:auth|enroll|kdb5_util)$/.test(text));
  if (!signsIn && !words.some(({ text }) => USER_FLAG.test(text))) return [];
  const values = words.flatMap((word, index) => {
    if (/^-p[:=]/.test(word.text)) return { ...word, start: word.start + 3 };
    return (signsIn ? /^-[pPwtk]$/ : /^-[pPw]$/).test(words[index - 1]?.text ?? '') ? word : [];
  });
  return values.filter(({ text }) => !/^-\w+$|^--|^\d{1,5}$/.test(text));
}

/** `./setup admin x`, `./setup Winter2024` */
function ofScript(words: Word[]): Word[] {
  if (!SCRIPT.test(words[0]?.text ?? '')) {
    // `tool join example.com admin x`
    const setsUp = words.slice(0, 2).some(({ text }) => /(?:join|[.-]install|setup)$/.test(text));
    return setsUp && words.length > 2 && ADMIN.test(words.at(-2)?.text ?? '')
      ? words.slice(-1).filter((word) => !isFlag(word))
      : [];
  }
  return words.filter((word, index) => {
    const previous = words[index - 1];
    if (!previous || isFlag(word)) return false;
    return (
      (ADMIN.test(previous.text) && !SUBCOMMAND.test(word.text)) ||
      (PASSWORD_LIKE.test(word.text) &&
        !NAMING_FLAG.test(previous.text) &&
        !LOGICAL_NAME.test(word.text) &&
        !CDK_NAME.test(word.text))
    );
  });
}
