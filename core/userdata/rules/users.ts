import { STAND_IN } from '../formats/jinja.ts';
import type { CloudConfig, Mapping, Value } from '../types.ts';
import { asList, asMapping, isMapping } from '../values.ts';
import { writtenFiles } from './files.ts';
import { type Problem, warning } from './problem.ts';
import { toShell } from './runcmd.ts';
import { lineAt } from './shape.ts';

/** The login users that cloud-init itself makes at first boot. */
const DEFAULT_USERS = ['ec2-user', 'ubuntu', 'admin', 'debian', 'centos', 'fedora', 'rocky', 'cloud-user'];
/** Users and groups that images come with. */
const STOCK_ACCOUNTS =
  'root sudo adm wheel users staff www-data syslog systemd-journal nobody nogroup daemon mail'.split(' ');
const GIVES_LOGIN =
  /^(?:ssh[-_]authorized[-_]keys|ssh[-_]import[-_]id|(?:hashed[-_]|plain[-_]text[-_])?passwd|snapuser)$/;

/** The names in `users` or `groups`, in any of the forms that cloud-init takes. */
function namesIn(value: Value | undefined): string[] {
  if (typeof value === 'string') return value.split(',').map((name) => name.trim());
  if (!isMapping(value)) return asList(value).flatMap(namesIn);
  return typeof value.name === 'string' ? [value.name] : Object.keys(value);
}

/** The user that a package would make, which mostly has its name: `redis` for `redis-server`. */
function userOfPackage(name: string): string {
  const [stem = ''] = name.split(/[-.\d]/);
  return (
    new Map([
      ['postgresql', 'postgres'],
      ['mariadb', 'mysql'],
      ['httpd', 'apache'],
    ]).get(stem) ?? stem
  );
}

/** The words of the commands under `key` that make users or groups. */
const madeBy = (config: Mapping, key: string) =>
  asList(config[key])
    .flatMap((command) => (toShell(command) ?? '').split('\n'))
    .flatMap((line) =>
      /\b(?:useradd|adduser|groupadd|addgroup)\b/.test(line) ? line.split(/[\s"';]+/) : [],
    );

export const userProblems = (config: CloudConfig): Problem[] => [
  ...ownersBeforeUsers(config),
  ...droppedDefaultUser(config),
];

function ownersBeforeUsers(config: CloudConfig): Problem[] {
  const settings = asMapping(config.value);
  const madeLater = new Set([
    ...DEFAULT_USERS,
    ...[settings.users, settings.user, settings.groups, asMapping(settings.system_info).default_user].flatMap(
      namesIn,
    ),
    ...asList(settings.users).flatMap((user) =>
      [asMapping(user).groups, asMapping(user).primary_group].flatMap(namesIn),
    ),
    ...asList(settings.packages).flatMap((name) => (typeof name === 'string' ? userOfPackage(name) : [])),
    ...madeBy(settings, 'runcmd'),
  ]);
  for (const existing of [...STOCK_ACCOUNTS, ...madeBy(settings, 'bootcmd')]) madeLater.delete(existing);
  const message =
    'write_files runs before users and groups are made, so this owner does not exist yet, and the module fails.';
  const fix = 'Add defer: true to the file. For a user that runcmd makes, use chown there.';
  const inHome =
    'write_files runs before users are made, so it creates this home folder for root, and the user cannot write to it.';
  const givesHomeBack = asList(settings.runcmd).some((command) => /\bchown\b/.test(toShell(command) ?? ''));
  return writtenFiles(config).flatMap(({ fields: { owner, defer, path }, at }) => {
    if (defer) return [];
    if (typeof owner === 'string' && owner.split(':').some((name) => madeLater.has(name)))
      return warning('owner-before-user', message, fix, at('owner')?.line);
    const user = /^\/home\/([^/]+)\//.exec(String(path))?.[1] ?? '';
    return madeLater.has(user) && !givesHomeBack
      ? warning('owner-before-user', inHome, fix, at('path')?.line)
      : [];
  });
}

function droppedDefaultUser({ value, positions }: CloudConfig): Problem[] {
  const { users, user, chpasswd } = asMapping(value);
  const names = namesIn(users);
  const accounts = isMapping(users) ? [users, ...Object.values(users)] : asList(users);
  const hasLogin =
    chpasswd ||
    accounts.some((account) =>
      Object.entries(asMapping(account)).some(
        ([key, given]) =>
          GIVES_LOGIN.test(key) && given !== null && !(Array.isArray(given) && given.length === 0),
      ),
    );
  // `users: []` asks for no user on purpose, and `user` stands for the default one.
  if (names.length === 0 || user || hasLogin || names.includes('default') || asList(users).includes(STAND_IN))
    return [];
  const message = 'Without "- default" the EC2 key pair reaches no login user, and no other key is given.';
  return [
    warning(
      'users-drops-default',
      message,
      'Make "- default" the first item of users.',
      lineAt(positions, ['users']),
    ),
  ];
}
