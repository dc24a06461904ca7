import { expect, it } from 'vitest';
import { mask } from '../../../core/userdata/mask.ts';
import { LOOK_ALIKES, QUIET_PLACES } from './quiet-places.ts';
import { ORDINARY, SECRET_PLACES } from './secret-places.ts';

const PLACES = [...Object.values(SECRET_PLACES), ...Object.values(QUIET_PLACES)].flat();

it.each(PLACES)('masks the secret in %j, and not the next line', (place) => {
  for (const secret of ['hunter2', 'swordfish', 'Xy!z9#q']) {
    const masked = mask(`${place.replaceAll('§', secret)}\nnext: line`);
    expect(masked).not.toContain(secret.slice(-4));
    expect(masked).toMatch(/\nnext: line$/);
  }
});

it.each([
  `ghp_${'a'.repeat(36)}`,
  `AKIA${'A'.repeat(16)}`,
  'q8Zr/3kLw0+Tn5Yx2VbH7mJd4Fs9Gc1Pe6Ua',
  '9f8e7d6c'.repeat(4),
])('masks %s by its shape', (token) => expect(mask(`run ${token} now`)).toBe('run [masked] now'));

it.each([...ORDINARY, ...LOOK_ALIKES])('leaves %j readable', (line) => expect(mask(line)).toBe(line));

it('hides a word that meets a password policy, whatever command takes it', () => {
  expect(mask('./setup admin Tr0ub4dor!3 --quiet')).toBe('./setup admin [masked] --quiet');
});

it.each([
  ['./setup web Winter2024', './setup web [masked]'],
  ['appctl user add bob swordfish --role editor', 'appctl user add bob [masked] --role editor'],
  ['db: {password: two words, port: 5432}', 'db: {password: [masked], port: 5432}'],
  ['mount -o user=a,password=swordfish,vers=3', 'mount -o user=a,password=[masked],vers=3'],
  ['echo "The password is q7w8e9r0t"', 'echo "The password is [masked]"'],
  ['appctl join maple3creek', 'appctl join [masked]'],
  ['occ config:system:set dbpassword --value swordfish', 'occ config:system:set dbpassword --value [masked]'],
  ['nmcli con modify a wifi-sec.psk swordfish', 'nmcli con modify a wifi-sec.psk [masked]'],
  ['agent-auth -m a -P swordfish', 'agent-auth -m a -P [masked]'],
  ['domainjoin-cli join example.com admin swordfish', 'domainjoin-cli join example.com admin [masked]'],
  ['echo swordfish | app-keystore add -x a', 'echo [masked] | app-keystore add -x a'],
  ['unrar x -pswordfish a.rar', 'unrar x -p[masked] a.rar'],
  ['db2 connect to a user b using swordfish', 'db2 connect to a user b using [masked]'],
  ['bundle config gems.example.com swordfish', 'bundle config gems.example.com [masked]'],
  ["create_superuser('a', 'b', 'swordfish')", "create_superuser('a', 'b', '[masked]')"],
  ['# the root password is swordfish', '# the root password is [masked]'],
  ['CREDS="$USER:$PASS"', 'CREDS="$USER:$PASS"'],
  ['app --key=swordfish --port 8080', 'app --key=[masked] --port 8080'],
])('hides only the secret in %j', (line, shown) => expect(mask(line)).toBe(shown));

it.each(['Zk9fP2q.lmzx', '8f3K2p9Q.prod', '/k9fP2qLmzx', 'AcceptZk9fP2q', 'mplZk9fP2q'])(
  'hides %s under a weak name, though it is shaped like a file or a setting',
  (value) => {
    for (const name of ['KEY=', 'app --key ', 'license: '])
      expect(mask(name + value)).toBe(`${name}[masked]`);
  },
);

it.each([
  [`mkpasswd${',-m'.repeat(280)}`, 'mkpasswd'],
  [`openssl passwd${',-salt'.repeat(280)}`, 'openssl'],
])('gets through a command whose flags could each be the value of the one before', (line, start) => {
  expect(mask(`${line}\n`.repeat(100)).startsWith(start)).toBe(true);
});

it('hides an XML element whose attribute names a secret', () => {
  expect(mask('<entry key="db.password">swordfish</entry><entry key="db.user">bob</entry>')).toBe(
    '<entry key="db.password">[masked]</entry><entry key="db.user">bob</entry>',
  );
});
