// The longer runs are in test/stories.
import { expect, it } from 'vitest';
import { leftBySelftests } from '../../sandbox/demo/selftest-leftovers.ts';
import { SLACK_CONFIG } from '../../sandbox/index.ts';
import { useSandbox } from '../support/sandbox.ts';
import { selftest } from '../support/selftest.ts';

const sandbox = useSandbox({ config: { mode: 'remediate', slack: SLACK_CONFIG } });

const writes = () =>
  sandbox.calls.filter(({ caller, action }) => caller === 'cli' && !/^(Describe|Get|List)/.test(action));

it('says what it would create and what that costs, and creates nothing unasked', async () => {
  const { code, stdout, stderr } = await sandbox.cli(['selftest']);
  expect(stdout).toMatch(/one t3\.micro instance of Amazon Linux 2023.*no ingress.*costs about US\$0\.\d\d/s);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('--yes') });
  expect(writes()).toEqual([]);
});

it.each([
  ['--only lanch-time', 'is not an assumption'],
  ['--only button', 'button cannot be tried'],
  ['--tag userdata-drift:desired=web', 'cannot set'],
  ['--cleanup *', "a run's id"],
  ['--cleanup --group', 'Leave out'],
  ['--in eu-west-1', 'does not watch'],
  ['--subnet subnet-0123456789abcdef0', 'Check --subnet'],
  ['--kms-key arn:aws:kms:eu-west-1:123456789012:key/1234', 'Pass a --kms-key in us-east-1'],
  ['--instance-type t2.micro', 'Nitro'],
])('refuses %s', async (args, says) => {
  const { code, stderr } = await sandbox.cli(['selftest', ...args.split(' '), '--yes']);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(says) });
  expect(writes()).toEqual([]);
});

it('tries an edit and a remedy, and removes what it created', async () => {
  const { code, failed, notTried } = await selftest(sandbox, ['--only', 'edit-alert,run']);
  expect({ code, failed, notTried }).toEqual({ code: 0, failed: [], notTried: [] });
  expect(await leftBySelftests(sandbox)).toEqual([]);
});
