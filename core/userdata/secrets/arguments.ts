import { anyOf } from '../text.ts';

/** Stands for the space between two arguments, also when they are items of a YAML or JSON list. */
const GAP = String.raw`(?:["']?,[ \t]{0,8}|(?:[ \t]|[\\\x60^]\r?\n){1,80})`;
const WORD = String.raw`(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[^\s"',]{1,200})`;

/** Compiles a pattern in which a space is a gap between arguments and `~` is any one argument. */
const compileLeadIn = ({ source, flags }: RegExp) =>
  new RegExp(source.replaceAll(' ', GAP).replaceAll('~', WORD), `${flags}g`);

/** Pairs of patterns: a command, and the lead-in that stands directly before its secret argument. */
export const ARGUMENTS: [command: RegExp, before: RegExp][] = [
  [/\b(?:mysql\w*|mariadb|7z[ar]?|sshpass|login)\b/, compileLeadIn(/[\s"',]-p(?=[^\s,])/)],
  [
    /\b(?:sshpass|login|mongo\w*|user(?:add|mod)|chpass|rabbitmqadmin|cqlsh|influx|certutil|conan|doveadm|veracrypt)\b/,
    compileLeadIn(/(?<!\b(?:mkdir|cp|ssh|scp))[\s"']-p /),
  ],
  [/\b(?:sqlcmd|bcp|osql|ipmitool|unzip|zip|mosquitto_\w+)\b/i, compileLeadIn(/[\s"']-P /)],
  [/\b(?:redis|valkey)-cli\b/, compileLeadIn(/[\s"'](?:-a|AUTH|auth|requirepass) |SETUSER\s[^>]{1,100}>/)],
  [/\b(?:ldap\w+|slappasswd|ipa-\w+-install)\b/, compileLeadIn(/\s-[ws] (?!sub|one|base)/)],
  [
    /\b(?:curl|wget|http(?!:)|etcdctl)\b/,
    compileLeadIn(
      /[\s"'](?:-[a-zA-Z]{0,6}[uU]|--user|--proxy-user|--auth)(?: |=)?(?=["']?[^\s:"'-][^\s:]{0,99}:(?!\/\/))/,
    ),
  ],
  [/\bcurl\b/, compileLeadIn(/\s-b /)],
  // The `user bob x` of an FTP session.
  [/^\s*user\s+\S+\s+\S+\s*$/, compileLeadIn(/^\s*user\s+\S+\s+(?=[^\s\d]*\d)(?![^\s;]*;)/)],
  [/\bprintf -v \w*(?:pass|secret|token)/i, compileLeadIn(/-v \w{1,60} (?:["']?%s["']? )?/)],
  // The fallback in `PASSWORD=$(cat file || echo x)`.
  [/(?:pass|secret|token)\w{0,60}="?\$\(/i, compileLeadIn(/\|\| echo (?!["']{2})/)],
  [/\blftp\b/, compileLeadIn(/\s-u [^\s,]{1,100},/)],
  [/\b(?:smbclient|net|samba-tool|cifs)\b/, compileLeadIn(/(?:\s-U ?|\buser(?:name)?=)[^\s%]{1,100}%/)],
  [/\bsamba-tool\b/, compileLeadIn(/\buser (?:add|create) ~ (?!-)/)],
  [/\bssh-keygen\b/, compileLeadIn(/\s-[NP] /)],
  [/snmp\w*/, compileLeadIn(/\s-[cAX] (?!\/)/)],
  [/\b(?:gitlab-runner|SUSEConnect)\b/, compileLeadIn(/\s-r /)],
  [/\b(?:cloudflared|mc)\b/, compileLeadIn(/\b(?:cloudflared service install|mc alias set ~ ~ ~) (?!-)/)],
  [
    /\b(?:secret generic|vault (?:kv put|write (?:secret|kv)))\b/,
    compileLeadIn(/\s(?:--from-literal(?: |=)["']?)?\w[\w.-]{0,60}=/),
  ],
  [/\bvault write\b/, compileLeadIn(/\s(?:secret_id|value)=/)],
  // Composer, Poetry and Bundler keep the credentials of a repository under its name.
  [
    /\b(?:composer|poetry)\b/,
    compileLeadIn(
      /\b(?:http-basic|bitbucket-oauth)\.[\w.-]{1,100} ~ |\b(?:github-oauth|gitlab-\w{1,8}|bearer|pypi-token)\.[\w.-]{1,100} /,
    ),
  ],
  [
    /\bbundle config\b/,
    compileLeadIn(/\s[\w@.-]{1,100}:(?!\/\/)|\s(?:[\w-]{1,60}\.){1,5}(?:com|io|net|org) (?=[^\s:]{1,200}$)/),
  ],
  [/\bmc config host add\b/, compileLeadIn(/\bhost add ~ ~ ~ (?!-)/)],
  [/\b(?:rclone|pihole)\b/, compileLeadIn(/\b(?:rclone obscure|pihole -a -p) (?!-)/)],
  [/\b(?:un)?rar\b/, compileLeadIn(/\s-h?p(?=[^\s-])/)],
  [/\bdb2\b/, compileLeadIn(/\buser ~ using /i)],
  [/\bcreate_(?:super)?user\(/, compileLeadIn(/_(?:super)?user\(~,\s?~,\s?(?=["'])/)],
  [/\bkeytool\b/, compileLeadIn(/\s-new /)],
  [/\b(?:consul|nomad|serf)\b/, compileLeadIn(/\s--?(?:encrypt(?: |=)|install )/)],
  [/\b(?:k3s|rke2) (?:agent|server)\b/, compileLeadIn(/\s-t /)],
  [/\bipa-\w+-install\b/, compileLeadIn(/\s-a |(?<=server-install.{0,200})\s-p /)],
  [/\biscsiadm\b/, compileLeadIn(/\.password(?:_in)? (?:-v |--value(?: |=))/)],
  [
    /\b(?:prosodyctl|ejabberdctl|cargo|radtest)\b/,
    compileLeadIn(/\b(?:register ~ ~|cargo login|radtest ~) (?!-)/),
  ],
  [/sonar\.login/, compileLeadIn(/sonar\.login=/)],
  // HAProxy's `stats auth bob:x`.
  [/\bstats\s+auth\b/, compileLeadIn(/\bauth /)],
  [/\bopenssl\b/, compileLeadIn(/\s-[kK] |\bpasswd (?:-salt (?!-)~ |-\w{1,6} ){0,4}(?!-)/)],
  [/\bmkpasswd\b/, compileLeadIn(/\bmkpasswd (?:-[mSR] (?!-)~ |-[^\s,"']{1,30} ){0,4}(?!-)/)],
  [/\bmysqladmin\b/, compileLeadIn(/\spassword /)],
  [/\bhtpasswd\b/, compileLeadIn(/\bhtpasswd (?:-\w{1,6} ){1,4}(?:[^\s,/.]{0,200}[/.][^\s,]{0,200} )?~ /)],
  [/\brabbitmqctl\b/, compileLeadIn(/\b(?:add_user|change_password|authenticate_user) ~ /)],
  [/\bvault\b/, compileLeadIn(/\bvault (?:login|(?:operator )?unseal) (?!-)/)],
  [/\b(?:pro|ua|wpa_passphrase)\b/, compileLeadIn(/\b(?:(?:pro|ua) attach|wpa_passphrase ~) (?!-)/)],
  [/\bamazon-ssm-agent\b/, compileLeadIn(/\s-code /)],
  [/\bput-parameter\b/, compileLeadIn(/--value(?: |=)/)],
  // Oracle's `bob/x`.
  [/\b(?:sqlplus|rman|expdp|impdp)\b/, compileLeadIn(/\s\w{1,30}\/(?=[^\s/]{1,99}(?:\s|$))/)],
  [/\bnet1?(?:\.exe)?\s/i, compileLeadIn(/\bnet1?(?:\.exe)? user (?:\/\w{1,12} ){0,2}(?!\/)~ (?!\/)/i)],
  [/\bnet(?:\.exe)?\s+use\b/i, compileLeadIn(/\s(?:["']?\\\\[^\s]{1,200}|\/\w{1,12}:~) (?![/\\])/i)],
  [/\b(?:netdom|nssm|slmgr)\b/i, compileLeadIn(/\s(?:\/p[do]:|ObjectName ~ |\/ipk )/i)],
  [/\b(?:schtasks|psexec)\b/i, compileLeadIn(/\s(?:\/r?p|-p) /i)],
  [
    /ConvertTo-SecureString/i,
    compileLeadIn(/ConvertTo-SecureString (?:-(?:String|AsPlainText|Force) ){0,3}(?!-)/i),
  ],
  // A call that takes a user and then a password.
  [
    /(?:Credential|Password|auth)=?\(/i,
    compileLeadIn(/(?:Credential|Password|auth)=?\(\s?(?!\d{1,3},)~,\s?/i),
  ],
  [/\bset\s+password\b/i, compileLeadIn(/\bpassword for \S{1,200} = (?=\\{0,3}')/i)],
  [/\bjdbc:oracle\b/, compileLeadIn(/:thin:\w{1,30}\/(?=[^\s@]{1,99}@)/)],
  [/\bidentified\b/i, compileLeadIn(/\bidentified (?:with ~ )?(?:by|as) (?:password )?/i)],
  [/\b(?:user|role|login)\b/i, compileLeadIn(/\bpassword (?=\\{0,3}')/i)],
  // A line of debconf answers: `package question/name password x`.
  [/debconf|\spassword\s/, compileLeadIn(/\/[\w/-]{1,80} password (?=\S)/)],
  [
    /\b(?:bearer|basic)\s/i,
    compileLeadIn(/\b[Bb]earer (?=\S{0,80}[\d_.-]\S|\S{16})|\bBasic (?=[\w+/]{6,200}=)/),
  ],
  // A key file made on the spot: `--key <(echo x)`.
  [/(?:key|pass|secret|token)[\w-]{0,20}[ =]<\(/i, compileLeadIn(/<\((?:echo|printf) (?:-n )?/)],
  // An `expect` script.
  [/^\s*send\s/, compileLeadIn(/\bsend (?:-- )?/)],
];

export const ANY_COMMAND = anyOf(
  ARGUMENTS.map(([command]) => command),
  'i',
);
