// No remedy that ships ignores user data. So `store` is redefined as one in this process, which then plays dispatch.
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { approve, cancelApproval } from '../../core/approvals/approve.ts';
import { openGate } from '../../core/approvals/gate.ts';
import { holdReader } from '../../core/approvals/holds.ts';
import { saveOwnManifest } from '../../core/approvals/manifests.ts';
import { offersFor } from '../../core/approvals/offers.ts';
import { autoApprove } from '../../core/approvals/rules/apply.ts';
import { isSetAsideFor } from '../../core/approvals/rules/match.ts';
import { readChoices } from '../../core/dispatch/choices.ts';
import { reportedVerdicts } from '../../core/findings/verdicts.ts';
import { stopped } from '../../core/model/approval-state.ts';
import { configSchema } from '../../core/model/config.ts';
import { DEFINITIONS } from '../../core/remedies/definitions.ts';
import { targetOf } from '../../core/remedies/targets.ts';
import { readApprovals, updateApproval } from '../../core/store/approvals.ts';
import { connect } from '../../core/store/service.ts';
import { ACCOUNT } from '../../sandbox/index.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({ config: { mode: 'remediate', grace: { instanceMinutes: 0 } } });
const t = remedyHelpers(sb);
const alice = { kind: 'iam', id: 'alice' } as const;
const { store } = DEFINITIONS;
let service;

beforeAll(async () => {
  vi.stubEnv('AWS_PROFILE', undefined);
  for (const [name, value] of Object.entries(sb.env())) vi.stubEnv(name, value);
  service = await connect({ region: sb.region }, console);
  DEFINITIONS.store = { ...store, ignoresUserData: true, alsoFixes: ['disk-full'], helps: () => true };
  await sb.sweep();
  sb.paused.add('dispatch');
});
afterAll(() => {
  DEFINITIONS.store = store;
  vi.unstubAllEnvs();
});

async function approved(id: string, action = 'store') {
  const row = await t.row(id);
  const approvalId = await saveOwnManifest(service, { action, rows: [row] });
  expect(await approve(service, approvalId, alice)).toMatchObject({ outcome: 'approved' });
  const effect = { remedy: action, target: targetOf(service.config, row), stage: 'starting' };
  const askGate = async () => openGate(service)(approvalId, { ...effect, rows: [await t.row(id)] });
  return { approvalId, askGate };
}

const alertOf = ({ findings: { drift } }) => ({ id: drift.alert.groupId, cause: drift.cause });

it.each([
  ['store', 'cancelled', false],
  ['store', 'halted', false],
  ['run', 'cancelled', true],
])('holds a version only for a remedy that applies it: %s, %s', async (action, as, holds) => {
  const { approvalId } = await approved((await t.outdated()).id, action);
  await updateApproval(service.table, approvalId, (approval, now) =>
    stopped(approval, { as, why: 'A test.', by: as === 'cancelled' ? alice : undefined }, now),
  );
  expect((await holdReader(service)()).some((hold) => hold.approvalId === approvalId)).toBe(holds);
});

it('goes on after a Cancel of the user data and after a newer version, but not after its own Cancel', async () => {
  const { id, name } = await t.outdated();
  const { approvalId, askGate } = await approved(id);
  await cancelApproval(service, (await approved(id, 'run')).approvalId, alice);
  expect(await askGate()).toBeUndefined();
  await t.publish(name, script('v3'));
  expect(await askGate()).toBeUndefined();
  await cancelApproval(service, approvalId, alice);
  expect(await askGate()).toEqual({ why: 'The rollout was cancelled.' });
});

it('needs no user data, but does need the allow tag', async () => {
  const [id, untagged] = [
    await sb.ec2.launch({ tags: { 'userdata-drift:allow': 'run' } }),
    await sb.ec2.launch({}),
  ];
  await sb.settle();
  const { offers, missing } = await offersFor(service, [await t.row(id), await t.row(untagged)], 'disk-full');
  expect(offers).toMatchObject([{ remedy: 'store', affects: 1 }]);
  expect(missing).toMatchObject([{ why: expect.stringContaining('needs the tag') }]);
  expect(await (await approved(id)).askGate()).toBeUndefined();
});

it('has no button on an alert about user data', async () => {
  const row = await t.row((await t.outdated()).id);
  const reported = [{ row, verdict: reportedVerdicts(row)[0] }];
  const { offered } = await readChoices(service, { alert: alertOf(row), rows: [row], reported });
  const actions = offered.map(({ action }) => action);
  expect([actions.includes('run'), actions.includes('store')]).toEqual([true, false]);
});

it.each([
  ['store', 0],
  ['run', 1],
])('is applied by no rule: %s', async (remedy, count) => {
  const attributes = { IamInstanceProfile: { Arn: `arn:aws:iam::${ACCOUNT}:instance-profile/web` } };
  const { id, name } = await t.outdated({ attributes });
  const rule = {
    name,
    remedy,
    sources: [name],
    tags: { 'userdata-drift:allow': 'run' },
    instanceProfiles: ['web'],
  };
  const config = configSchema.parse({ mode: 'remediate', autoRemediate: [rule] });
  const row = await t.row(id);
  await autoApprove({ ...service, config }, alertOf(row), [row]);
  const approvals = await readApprovals(service.table);
  expect(approvals.filter(({ approvers }) => approvers[0]?.id === name)).toHaveLength(count);
});

it('is set aside by an Accept of its own finding, and of no other', async () => {
  const row = await t.row((await t.outdated()).id);
  const own = { ...row, otherFindings: [{ cause: { topic: 'disk-full' }, quiet: 'accepted' }] };
  const other = { ...row, assessment: { ...row.assessment, accepted: true } };
  expect([own, other].map((each) => isSetAsideFor('store', each))).toEqual([true, false]);
  expect([own, other].map((each) => isSetAsideFor('run', each))).toEqual([false, true]);
});
